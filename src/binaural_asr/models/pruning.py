"""Exact pruning before a lattice search.

A beam search judges a path by its past alone, so at low SNRs it needs a wide, slow beam and can still lose the end
of the sentence. A slot grammar is small enough to find, for each state and frame, the best whole path through it.
"""

import numpy as np
from numba import njit

from binaural_asr.arrays import Integers, Real
from binaural_asr.models.topology import Topology

PRUNED = np.float32(-1e9)


class Pruner:
    """A node is a state's place in the grammar; nodes run slot by slot and word by word."""

    def __init__(self, topology: Topology, self_loops: Real) -> None:
        words = [topology.states[word] for slot in topology.slots for word in slot]
        self.states = np.concatenate(words)
        self.word_edges = np.cumsum([0, *map(len, words)])
        self.slot_edges = np.cumsum([0, *map(len, topology.slots)])
        self.stay = np.log(self_loops[self.states], dtype=np.float32)
        self.leave = np.log(1 - self_loops[self.states], dtype=np.float32)

    def prune(self, log_likelihoods: Real, beam: float) -> Real:
        """(frames, states) likelihoods, PRUNED wherever no whole path within `beam` of the best one passes."""
        scores = log_likelihoods.take(self.states, axis=1)
        # Relative to each frame's best, the sums stay small enough for float32.
        scores -= scores.max(axis=1, keepdims=True)
        nodes, words = len(self.states), len(self.word_edges) - 1
        no_cost = np.zeros_like(self.leave)
        past = _best_scores(scores, self.stay, no_cost, self.leave, self.word_edges, self.slot_edges)
        reverse = (np.ascontiguousarray(np.flip(array)) for array in (scores, self.stay, self.leave, no_cost))
        future = _best_scores(*reverse, nodes - self.word_edges[::-1], words - self.slot_edges[::-1])
        through = past + np.flip(future) - scores
        frames, kept = np.divmod(np.flatnonzero(through >= through[0].max() - beam), nodes)
        pruned = np.full_like(log_likelihoods, PRUNED)
        pruned[frames, self.states[kept]] = log_likelihoods[frames, self.states[kept]]
        return pruned


@njit(cache=True, fastmath=True)
def _best_scores(
    scores: Real, stay: Real, enter: Real, leave: Real, word_edges: Integers, slot_edges: Integers
) -> Real:
    """The Viterbi recursion: the best score of a path from the start that is in each node at each frame."""
    frames, nodes = scores.shape
    best = np.empty_like(scores)
    impossible = np.float32(-1e30)
    previous, arriving = np.full(nodes, impossible), np.empty(nodes, np.float32)
    for t in range(frames):
        for n in range(nodes - 1):
            arriving[n + 1] = previous[n] + leave[n]
        slot_entry = impossible if t else np.float32(0)
        for slot in range(len(slot_edges) - 1):
            slot_exit = impossible
            for word in range(slot_edges[slot], slot_edges[slot + 1]):
                last = word_edges[word + 1] - 1
                arriving[word_edges[word]] = slot_entry
                slot_exit = max(slot_exit, previous[last] + leave[last])
            slot_entry = slot_exit
        current, frame = best[t], scores[t]
        for n in range(nodes):
            current[n] = max(previous[n] + stay[n], arriving[n] + enter[n]) + frame[n]
        previous = current
    return best
