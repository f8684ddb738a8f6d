"""Dry sentences, and their division into train, devel and test."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from binaural_asr.arrays import Real, seeded_rng
from binaural_asr.corpora.layouts import Part
from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import read_audio


@dataclass(frozen=True, eq=False)
class Sentence:
    name: str  # begins with the speaker
    speaker: str
    text: str
    audio: Path | Real  # a mono recording, or (samples,) made on the spot
    alignment: Path | None = None

    def load(self) -> Real:
        return read_audio(self.audio, 1)[0] if isinstance(self.audio, Path) else self.audio


def checked_text(path: Path, words: Sequence[str], grammar: Grammar, shipped_grammar: str) -> str:
    """The words that a file's name stands for, if the experiment's grammar has them."""
    if fault := grammar.fault(words):
        raise UserError(f"{path}: {fault}; these sentences need a grammar like conf/grammars/{shipped_grammar}.yaml")
    return " ".join(words)


def one_sentence(grammar: Grammar) -> Grammar:
    return grammar.model_copy(update={"sentences": 1})


def by_speaker(sentences: Iterable[Sentence]) -> dict[str, list[Sentence]]:
    pools = defaultdict(list)
    for sentence in sorted(sentences, key=lambda sentence: (sentence.speaker, sentence.name)):
        pools[sentence.speaker].append(sentence)
    return dict(pools)


def divide(
    sentences: Iterable[Sentence], part: Part, seed: int, held_out: Callable[[int], int], fewest: int = 1
) -> dict[str, list[Sentence]]:
    """Each speaker's sentences for one part, in a seeded order. Of n, devel and test get `held_out(n)` each.

    The order goes by the words, so talkers who read the same list hold out the same sentences.
    """
    pools = by_speaker(sentences)
    for speaker, pool in pools.items():
        if len(pool) < 3 * fewest:
            raise UserError(f"talker {speaker} has {len(pool)} sentences; train, devel and test need {3 * fewest}")
        pool.sort(key=lambda sentence: seeded_rng("divide", seed, sentence.text).random())
        count = max(held_out(len(pool)), fewest)
        pools[speaker] = {"test": pool[:count], "devel": pool[count : 2 * count], "train": pool[2 * count :]}[part]
    return pools
