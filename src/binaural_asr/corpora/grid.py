"""The GRID corpus: s<N>/<code>.wav at any depth and rate, with or without <code>.align files."""

import re
from pathlib import Path

from binaural_asr.arrays import RATE
from binaural_asr.corpora.sentences import Sentence, checked_text
from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import find_audio
from binaural_asr.io.text import parse_number, read_text

ALIGNMENT_RATE = 25_000
MAX_ALIGNMENT_MISFIT_S = 0.1

_TALKER_FOLDER = re.compile(r"(?:s|id)(\d{1,2})(?:_\w+)?", re.IGNORECASE)
_WORDS_BY_CHARACTER = (
    {"b": "bin", "l": "lay", "p": "place", "s": "set"},
    {"b": "blue", "g": "green", "r": "red", "w": "white"},
    {"a": "at", "b": "by", "i": "in", "w": "with"},
    {letter: letter for letter in "abcdefghijklmnopqrstuvxyz"},
    dict(
        zip("z123456789", ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"), strict=True)
    ),
    {"a": "again", "n": "now", "p": "please", "s": "soon"},
)


def grid_sentence(path: Path, talker: int, code: str, grammar: Grammar, alignment: Path | None = None) -> Sentence:
    """A code has one character for each word: bgaa9a is "bin green at a nine again"."""
    try:
        words = [slot[character] for slot, character in zip(_WORDS_BY_CHARACTER, code.lower(), strict=True)]
    except KeyError, ValueError:
        raise UserError(f"{path}: '{code}' is not a GRID sentence code such as bgaa9a") from None
    speaker = f"s{talker:02d}"
    return Sentence(f"{speaker}-{code.lower()}", speaker, checked_text(path, words, grammar, "grid"), path, alignment)


def talker_of(path: Path, top: Path) -> int | None:
    """The number of the nearest talker's folder above the file, up to and including `top`."""
    folders = path.parts[len(top.parts) - 1 : -1]
    return next((int(match[1]) for name in folders[::-1] if (match := _TALKER_FOLDER.fullmatch(name))), None)


def find_grid(corpus: Path, grammar: Grammar) -> list[Sentence]:
    alignments = {(talker_of(path, corpus), path.stem.lower()): path for path in sorted(corpus.rglob("*.align"))}
    sentences: dict[str, Sentence] = {}
    for path in sorted(find_audio(corpus), key=lambda path: "50k" in str(path.relative_to(corpus)).lower()):
        if (talker := talker_of(path, corpus)) is not None:
            sentence = grid_sentence(path, talker, path.stem, grammar, alignments.get((talker, path.stem.lower())))
            sentences.setdefault(sentence.name, sentence)
    if not sentences:
        raise UserError(
            f"{corpus}: no GRID sentences; expected s1/bgaa9a.wav and the like "
            "(the Coordinate Response Measure needs the setting 'speech: crm' and its own grammar)"
        )
    return list(sentences.values())


def aligned_span(alignment: Path, samples: int) -> tuple[int, int] | None:
    """The first and last sample of speech; None if the times are those of a longer or shorter cut of the recording."""
    spoken, end = [], 0
    for number, line in enumerate(read_text(alignment).split("\n"), start=1):
        if fields := line.split():
            if len(fields) != 3:
                raise UserError(f"{alignment}:{number}: expected a start, an end and a word")
            start, stop = (round(parse_number(t, f"{alignment}:{number}") * RATE / ALIGNMENT_RATE) for t in fields[:2])
            if not 0 <= start <= stop:
                raise UserError(f"{alignment}:{number}: the start must lie between 0 and the end")
            end = max(end, stop)
            if fields[2].lower() not in ("sil", "sp"):
                spoken += [start, stop]
    fits = abs(end - samples) <= MAX_ALIGNMENT_MISFIT_S * RATE
    return (min(spoken), max(spoken)) if spoken and fits else None
