"""Pruning with hindsight, before a lattice search.

A beam search judges a path by its past alone, so at low SNRs it needs a wide, slow beam and can still lose the end
of the sentence. A slot grammar is small enough to find the best whole path through every word exactly. Keeping only
those paths also spares Kaldi's determinisation the countless near-equal alignments of the same words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from binaural_asr.arrays import Booleans, Integers, Real

PRUNED = np.float32(-1e9)


class _Graph(NamedTuple):
    """A node is a state's place in the grammar; nodes run slot by slot and word by word. Weights are logarithms."""

    stay: Real
    enter: Real
    leave: Real
    word_edges: Integers  # of nodes
    slot_edges: Integers  # of words

    @classmethod
    def of(cls, self_loops: Real, word_edges: Integers, slot_edges: Integers) -> _Graph:
        stay, leave = (np.log(chance, dtype=np.float32) for chance in (self_loops, 1 - self_loops))
        return cls(stay, np.zeros_like(stay), leave, word_edges, slot_edges)

    def backward(self) -> _Graph:
        stay, enter, leave = (np.flip(array).copy() for array in (self.stay, self.leave, self.enter))
        word_edges, slot_edges = (edges[-1] - np.flip(edges) for edges in (self.word_edges, self.slot_edges))
        return _Graph(stay, enter, leave, word_edges, slot_edges)


class Pruner:
    def __init__(self, slots: Sequence[Sequence[Integers]], self_loops: Real) -> None:
        """slots: the states of each word of each slot."""
        words = [word for slot in slots for word in slot]
        self.states = np.concatenate(words)
        edges = np.cumsum([0, *map(len, words)]), np.cumsum([0, *map(len, slots)])
        self.forward = _Graph.of(self_loops[self.states], *edges)
        self.backward = self.forward.backward()

    def prune(self, log_likelihoods: Real, beam: float) -> Real:
        """(frames, states) likelihoods, PRUNED but on the best path of each word that is within `beam` of the best."""
        scores = _relative(log_likelihoods.take(self.states, axis=1))
        past, future = _best_scores(scores, *self.forward), _best_scores(np.flip(scores).copy(), *self.backward)
        nodes = self.forward.word_edges[:-1]
        through = past[:, nodes] + np.flip(future)[:, nodes] - scores[:, nodes]
        is_close = through.max(axis=0) >= through.max() - beam
        frames, nodes = through.argmax(axis=0)[is_close], nodes[is_close]
        kept = _paths_to(frames, nodes, past, *self.forward)
        kept |= np.flip(_paths_to(len(scores) - 1 - frames, len(self.states) - 1 - nodes, future, *self.backward))
        return self._keep(log_likelihoods, kept)

    def _keep(self, log_likelihoods: Real, kept: Booleans) -> Real:
        frames, nodes = np.divmod(np.flatnonzero(kept), len(self.states))
        pruned = np.full_like(log_likelihoods, PRUNED)
        pruned[frames, self.states[nodes]] = log_likelihoods[frames, self.states[nodes]]
        return pruned


def best_path(log_likelihoods: Real, self_loops: Real) -> Integers:
    """The node of each frame on the best way through a whole chain, from its (frames, nodes) likelihoods."""
    frames, nodes = log_likelihoods.shape
    chain = _Graph.of(self_loops, np.array([0, nodes]), np.array([0, 1]))
    past = _best_scores(_relative(log_likelihoods), *chain)
    return _paths_to(np.array([frames - 1]), np.array([nodes - 1]), past, *chain).argmax(axis=1)


def _relative(scores: Real) -> Real:
    """Relative to each frame's best, the sums stay small enough for float32."""
    return np.subtract(scores, scores.max(axis=1, keepdims=True), dtype=np.float32, order="C")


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


@njit(cache=True)
def _paths_to(
    frames: Integers,
    nodes: Integers,
    best: Real,
    stay: Real,
    enter: Real,
    leave: Real,
    word_edges: Integers,
    slot_edges: Integers,
) -> Booleans:
    """Mark the best path from the start to each of the nodes at its frame."""
    marked = np.zeros(best.shape, np.bool_)
    for index in range(len(nodes)):
        t, n, word, slot = frames[index], nodes[index], len(word_edges) - 2, len(slot_edges) - 2
        while t >= 0 and not marked[t, n]:
            marked[t, n] = True
            t -= 1
            while word_edges[word] > n:
                word -= 1
            while slot_edges[slot] > word:
                slot -= 1
            source, score = n, best[t, n] + stay[n] - enter[n]
            if n > word_edges[word]:
                source = n - 1 if best[t, n - 1] + leave[n - 1] > score else n
            elif slot:
                for before in range(slot_edges[slot - 1], slot_edges[slot]):
                    last = word_edges[before + 1] - 1
                    if best[t, last] + leave[last] > score:
                        source, score = last, best[t, last] + leave[last]
            n = source
    return marked
