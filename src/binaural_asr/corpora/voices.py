"""The demos' synthetic talkers."""

from collections.abc import Iterator

import numpy as np

from binaural_asr.arrays import Real, seeded_rng
from binaural_asr.corpora.espeak import Request, speak
from binaural_asr.corpora.layouts import PARTS, Part
from binaural_asr.corpora.sentences import Sentence
from binaural_asr.grammar import Grammar
from binaural_asr.scenes.endpoints import MARGIN

TALKERS = (
    "en+m3", "en+f2", "en-gb-x-rp+m1", "en-gb-x-rp+f4", "en+m7", "en+f3",
    "en-us+m2", "en-us+f1", "en+m4", "en+f5", "en-gb-x-rp+m6", "en+linda",
)  # fmt: skip
OTHER_PEOPLE = ("m5", "Annie", "m8", "steph", "david", "belinda", "john", "Andrea", "paul", "aunty", "max", "anika")
SPELLINGS = {"a": "[['eI]]", "i": "[['aI]]"}  # letters, not the article and the pronoun
SMALL_TALK = (
    ("I think", "she said", "perhaps", "you know", "it seems", "last night", "on Sunday", "after breakfast"),
    ("the children", "my brother", "our neighbours", "the old cat", "somebody", "your friends", "the teacher"),
    ("opened", "forgot", "cleaned", "dropped", "borrowed", "was looking for", "never found", "painted"),
    ("the kitchen window", "a box of toys", "those letters", "every cupboard", "the big kettle", "his jacket"),
    ("this morning", "before dinner", "in the garden", "by mistake", "on the way home", "very quickly"),
)
ROOM_TONE_DB = -50


def genders(voices: int) -> dict[str, str]:
    return {f"v{index + 1:02d}": "mf"[index % 2] for index in range(voices)}


def say_sentences(grammar: Grammar, part: Part, counts: list[int], seed: int) -> list[Sentence]:
    """So many single sentences for each voice, in which every word of a slot is about equally frequent."""
    sentences = []
    for speaker, voice, count in zip(genders(len(counts)), TALKERS, counts, strict=False):
        rng = seeded_rng("sentences", seed, part, speaker)
        texts = list(zip(*(_evenly(rng, list(slot.words), count) for slot in grammar.slots), strict=True))
        sounds = speak([_vary(rng, " ".join(SPELLINGS.get(word, word) for word in words), voice) for words in texts])
        for index, (words, sound) in enumerate(zip(texts, sounds, strict=True)):
            sentences.append(Sentence(f"{speaker}-{part}{index:05d}", speaker, " ".join(words), _recorded(rng, sound)))
    return sentences


def say_small_talk(part: Part, seed: int, sentences_per_voice: int = 8) -> list[Real]:
    """Competing speech, in voices that are heard in no other part."""
    rng = seeded_rng("small talk", seed, part)
    return speak(
        _vary(rng, " ".join(rng.choice(phrases) for phrases in SMALL_TALK), f"en+{variant}")
        for variant in OTHER_PEOPLE[PARTS.index(part) :: len(PARTS)]
        for _ in range(sentences_per_voice)
    )


def _evenly(rng: np.random.Generator, words: list[str], count: int) -> Iterator[str]:
    return (words[index] for index in rng.permutation(np.resize(rng.permutation(len(words)), count)))


def _vary(rng: np.random.Generator, text: str, voice: str) -> Request:
    words_per_minute, pitch, pitch_range = rng.integers((150, 35, 30), (215, 65, 80)).tolist()
    return Request(text, voice, words_per_minute, pitch, pitch_range, stretch=rng.uniform(0.94, 1.04))


def _recorded(rng: np.random.Generator, sound: Real) -> Real:
    """With a pause on either side, and a little noise: digital silence would give features that no microphone does."""
    padded = np.pad(np.trim_zeros(sound), MARGIN)
    return padded + rng.standard_normal(len(padded), np.float32) * (float(sound.std()) * 10 ** (ROOM_TONE_DB / 20))
