"""Each state's posterior given the whole utterance, the grammar and the states' usual durations.

In loud noise a word's evidence is spread over many alignments, and the best one alone often squeezes a word into a few
lucky frames. Forward-backward sums over them all. A state is a row of nodes, so its duration is negative binomial
rather than geometric, and peaks near its mean.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from binaural_asr.arrays import Integers, Real
from binaural_asr.grammar import SILENCE
from binaural_asr.models.topology import Topology

NODES_PER_STATE = 3
MIN_NODE_FRAMES = 1.3
"""On average. A state too brief for this has fewer nodes."""
MAX_STRETCH = 2
"""Of all durations, for a slow talker."""
PAUSE_PROBABILITY, PAUSE_FRAMES = 0.001, 30
LEAK = 1e-100
"""Into every node at every frame, so that no input underflows, even one that is no sentence."""


class _Nodes(NamedTuple):
    """Nodes run slot by slot and word by word. The first four are probabilities of each node's arcs."""

    stay: Real
    from_previous: Real
    from_slot_start: Real
    to_slot_end: Real
    sounds: Integers  # columns of the emissions
    slot_edges: Integers

    def backward(self) -> _Nodes:
        arrays = self.stay, np.roll(self.from_previous, -1), self.to_slot_end, self.from_slot_start, self.sounds
        return _Nodes._make(np.flip(array).copy() for array in (*arrays, self.slot_edges[-1] - self.slot_edges))


class StatePosteriors:
    def __init__(self, topology: Topology, self_loops: Real, scale: float) -> None:
        """`scale` weighs the log likelihoods against the durations. It is small, since frames are not independent."""
        self._scale, self._silence, self._pause = scale, topology.states[SILENCE], topology.size
        frames = np.append(1 / (1 - self_loops), PAUSE_FRAMES)
        self._speech_frames = sum(
            np.mean([frames[topology.states[word]].sum() for word in slot])
            for slot in topology.slots
            if slot != [SILENCE]
        )
        # Any word may end in a pause. Kaldi's graph has none, so it counts toward the word's last state.
        slots = [np.concatenate([[*topology.states[word], self._pause] for word in slot]) for slot in topology.slots]
        self._sounds, self._slot_edges = np.concatenate(slots), np.cumsum([0, *map(len, slots)])
        self._states = np.where(self._sounds == self._pause, np.roll(self._sounds, 1), self._sounds)
        self._frames = frames[self._sounds]
        self._is_speech = ~np.isin(self._sounds, [*self._silence, self._pause])

    def __call__(self, log_likelihoods: Real) -> Real:
        """(frames, states) log likelihoods to log posteriors."""
        relative = log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)
        likelihoods = np.exp(np.maximum(relative, -80))
        speech_frames = (1 - likelihoods[:, self._silence].sum(axis=1) / likelihoods.sum(axis=1)).sum()
        nodes, states = self._nodes(min(speech_frames / self._speech_frames, MAX_STRETCH))
        emissions = np.exp(self._scale * np.c_[relative, relative[:, self._silence].max(axis=1)])
        past, future = _arrivals(emissions, *nodes), _arrivals(emissions[::-1].copy(), *nodes.backward())
        return np.log(_by_state(past, future, emissions, nodes.sounds, states), dtype=np.float32)

    def _nodes(self, stretch: float) -> tuple[_Nodes, Integers]:
        """The graph for speech that takes `stretch` times as long as usual, and each node's state."""
        frames = np.maximum(np.where(self._is_speech, stretch, 1) * self._frames, MIN_NODE_FRAMES)
        counts = np.where(self._is_speech, np.minimum(frames / MIN_NODE_FRAMES, NODES_PER_STATE), 1).astype(int)
        leave, sounds, states = (array.repeat(counts) for array in (counts / frames, self._sounds, self._states))
        is_pause = sounds == self._pause
        ending = np.roll(is_pause, -1) * (1 - PAUSE_PROBABILITY) + is_pause
        arcs = 1 - leave, np.roll(leave * (1 - ending), 1), np.roll(is_pause, 1).astype(float), leave * ending
        return _Nodes(*arcs, sounds, np.r_[0, counts.cumsum()][self._slot_edges]), states


@njit(cache=True, fastmath=True)
def _arrivals(
    emissions: Real,
    stay: Real,
    from_previous: Real,
    from_slot_start: Real,
    to_slot_end: Real,
    sounds: Integers,
    slot_edges: Integers,
) -> Real:
    """The forward recursion: each node's probability at each frame, given the frames before it, up to a factor."""
    arrivals, held = np.empty((len(emissions), len(stay))), np.zeros(len(stay) + 1)
    before, here = held[:-1], held[1:]
    for t in range(len(emissions)):
        arriving, emitted, starting = arrivals[t], emissions[t], 0.0 if t else 1.0
        for slot in range(len(slot_edges) - 1):
            ending = 0.0
            for n in range(np.uint64(slot_edges[slot]), np.uint64(slot_edges[slot + 1])):
                arriving[n] = here[n] * stay[n] + before[n] * from_previous[n] + starting * from_slot_start[n] + LEAK
                ending += here[n] * to_slot_end[n]
            starting = ending
        total = 0.0
        for n in range(len(here)):
            here[n] = arriving[n] * emitted[np.uint64(sounds[n])]
            total += here[n]
        here *= 1 / total
    return arrivals


@njit(cache=True, fastmath=True)
def _by_state(past: Real, future: Real, emissions: Real, sounds: Integers, states: Integers) -> Real:
    """(frames, states) posteriors, with a floor that float32 holds. `future` runs backward in time and in nodes."""
    posteriors = np.zeros((len(past), emissions.shape[1] - 1))
    for t in range(len(past)):
        frame, later = posteriors[t], future[-1 - t, ::-1]
        for n in range(len(states)):
            frame[np.uint64(states[n])] += past[t, n] * emissions[t, np.uint64(sounds[n])] * later[n]
        frame *= 1 / frame.sum()
        frame += 1e-30
    return posteriors
