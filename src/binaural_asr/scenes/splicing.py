"""New sentences from old ones: follow a recording, and now and then go on from the same HMM state of another.

Joins fall inside words as well as between them, so the transitions between words stay natural, while no word can be
told by the neighbours that it happened to be recorded with.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from binaural_asr.arrays import RATE, Audio, Integers, Real

HOP = RATE // 100
FIRST_SAMPLE = 120
"""An MFCC frame of 400 samples stands for the hop at its middle."""
RISE = (np.arange(HOP, dtype=np.float32) + 0.5) / HOP


class Piece(NamedTuple):
    sentence: str
    first: int  # frames
    end: int


class Splicer:
    def __init__(
        self,
        load: Callable[[str], Audio],
        talkers: Mapping[str, str],
        alignments: Mapping[str, Integers],
        silence: Integers,
        interest: Real,
    ) -> None:
        """`alignments` hold each frame's state. `interest` is each state's weight when an excerpt's centre is drawn."""
        self.load, self.talkers, self.alignments = load, talkers, alignments
        self.sentences = sorted(alignments)
        self._interest, self._is_speech = interest, ~np.isin(np.arange(len(interest)), silence)
        self._onsets: dict[tuple[str, int], list[tuple[str, int]]] = defaultdict(list)
        for sentence in self.sentences:
            for frame in self._changes(sentence).tolist():
                self._onsets[talkers[sentence], int(alignments[sentence][frame])].append((sentence, frame))

    def draw_sentence(self, rng: np.random.Generator) -> str:
        return self.sentences[rng.integers(len(self.sentences))]

    def walk(self, rng: np.random.Generator, sentence: str, splice_probability: float) -> list[Piece]:
        """From the start of this sentence to the end of any."""
        pieces: list[Piece] = []
        first = 0
        while True:
            changes = self._changes(sentence)
            jumps = changes[(changes > first) & (rng.random(len(changes)) < splice_probability)]
            if not len(jumps):
                return [*pieces, Piece(sentence, first, len(self.alignments[sentence]))]
            pieces.append(Piece(sentence, first, int(jumps[0])))
            onsets = self._onsets[self.talkers[sentence], int(self.alignments[sentence][jumps[0]])]
            sentence, first = onsets[rng.integers(len(onsets))]

    def states(self, pieces: list[Piece]) -> Integers:
        return np.concatenate([self.alignments[sentence][first:end] for sentence, first, end in pieces])

    def draw_centre(self, rng: np.random.Generator, states: Integers, frames: int, keyword_share: float) -> int:
        """The middle frame of an excerpt that lies within the sentence, if it fits."""
        weights = self._interest[states].cumsum()
        is_centred = weights[-1] and rng.random() < keyword_share
        centre = weights.searchsorted(rng.random() * weights[-1]) if is_centred else rng.integers(len(states))
        return int(max(min(centre, len(states) - frames // 2), min(frames, len(states)) // 2))

    def audio(self, pieces: list[Piece], start: int, samples: int) -> Audio:
        """(channels, samples) from sample `start` of the joined pieces on, with silence outside them."""
        joined = np.zeros((len(self.load(pieces[0].sentence)), samples), np.float32)
        place = -start
        for sentence, first, end in pieces:
            length = (end - first) * HOP
            if -length - HOP < place < samples:
                sound = self.load(sentence)[:, FIRST_SAMPLE + first * HOP :][:, : length + HOP].copy()
                sound[:, :HOP] *= RISE
                sound[:, length:] *= 1 - RISE[: sound.shape[1] - length]
                sound = sound[:, max(-place, 0) : samples - place]
                joined[:, max(place, 0) :][:, : sound.shape[1]] += sound
            place += length
        return joined

    def _changes(self, sentence: str) -> Integers:
        """The frames at which a word's state begins."""
        states = self.alignments[sentence]
        return 1 + np.flatnonzero((states[1:] != states[:-1]) & self._is_speech[states[1:]])
