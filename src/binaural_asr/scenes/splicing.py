"""New sentences from old ones: follow a recording, and now and then go on from a like place in another.

A network would otherwise tell a word by the neighbours that it happened to be recorded with. A join between words goes
to any word of the next slot. A join inside a word goes to the same HMM state of another example of that word.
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


class StateRoles(NamedTuple):
    """One value for each state."""

    groups: Integers  # a join goes to any state of the same group
    join_probabilities: Real  # of a join where the state begins
    interest: Real  # its weight when an excerpt's centre is drawn


class Splicer:
    def __init__(
        self,
        load: Callable[[str], Audio],
        talkers: Mapping[str, str],
        alignments: Mapping[str, Integers],
        roles: StateRoles,
    ) -> None:
        """`alignments` hold each frame's state."""
        self.load, self.talkers, self.alignments, self.roles = load, talkers, alignments, roles
        self.sentences = sorted(alignments)
        self._onsets: dict[tuple[str, int], list[tuple[str, int]]] = defaultdict(list)
        for sentence in self.sentences:
            for frame in self._changes(sentence).tolist():
                self._onsets[self._place(sentence, frame)].append((sentence, frame))

    def draw_sentence(self, rng: np.random.Generator) -> str:
        return self.sentences[rng.integers(len(self.sentences))]

    def walk(self, rng: np.random.Generator, sentence: str) -> list[Piece]:
        """From the start of this sentence to the end of any of its talker's."""
        pieces: list[Piece] = []
        first = 0
        while True:
            changes, states = self._changes(sentence), self.alignments[sentence]
            is_join = rng.random(len(changes)) < self.roles.join_probabilities[states[changes]]
            if not len(joins := changes[is_join & (changes > first)]):
                return [*pieces, Piece(sentence, first, len(states))]
            pieces.append(Piece(sentence, first, int(joins[0])))
            onsets = self._onsets[self._place(sentence, joins[0])]
            sentence, first = onsets[rng.integers(len(onsets))]

    def states(self, pieces: list[Piece]) -> Integers:
        return np.concatenate([self.alignments[sentence][first:end] for sentence, first, end in pieces])

    def draw_centre(self, rng: np.random.Generator, states: Integers, frames: int, keyword_share: float) -> int:
        """The middle frame of an excerpt that lies within the sentence, if it fits."""
        weights = self.roles.interest[states].cumsum()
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
        """The frames at which a state begins."""
        return 1 + np.flatnonzero(np.diff(self.alignments[sentence]))

    def _place(self, sentence: str, frame: int) -> tuple[str, int]:
        return self.talkers[sentence], int(self.roles.groups[self.alignments[sentence][frame]])
