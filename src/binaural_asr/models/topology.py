"""Whole-word, left-to-right HMMs without skips."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from binaural_asr.arrays import Integers, Real
from binaural_asr.grammar import SILENCE, Grammar
from binaural_asr.settings.models import HmmSettings


def staying_probabilities(frames: Real, visits: Real) -> Real:
    """Of each state's self-loop. A state that was never visited gets 0.5."""
    return np.clip(1 - (visits + 0.01) / (frames + 0.02), 0.01, 0.99)


class Topology:
    """States are numbered word by word, as Kaldi numbers its pdfs; silence, if any, comes last."""

    def __init__(self, grammar: Grammar, settings: HmmSettings) -> None:
        self.grammar = grammar
        self.lengths = {word: count * settings.states_per_phoneme for word, count in grammar.phonemes.items()}
        if settings.silence_states:
            self.lengths[SILENCE] = settings.silence_states
        self.size = sum(self.lengths.values())

    @cached_property
    def states(self) -> dict[str, Integers]:
        ends = np.cumsum(list(self.lengths.values()))
        return dict(zip(self.lengths, np.split(np.arange(self.size), ends[:-1]), strict=True))

    @cached_property
    def slots(self) -> list[list[str]]:
        """The words of each of an utterance's slots, with a slot of silence before, between and after its sentences."""
        silence = [[SILENCE]] if SILENCE in self.lengths else []
        return silence + [*(list(slot.words) for slot in self.grammar.slots), *silence] * self.grammar.sentences

    def with_silence(self, words: Sequence[str]) -> list[str]:
        said = iter(words)
        return [SILENCE if slot == [SILENCE] else next(said) for slot in self.slots]

    def chain(self, words: Sequence[str]) -> Integers:
        """The states that an utterance passes through; it needs at least as many frames."""
        return np.concatenate([self.states[unit] for unit in self.with_silence(words)])

    @cached_property
    def min_frames(self) -> int:
        """The length of the shortest utterance that can be decoded."""
        return sum(min(self.lengths[word] for word in slot) for slot in self.slots)
