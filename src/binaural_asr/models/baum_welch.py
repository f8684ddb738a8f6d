"""The E-step of Baum-Welch training on transcribed utterances.

A node is one state's place in one utterance. Each node has a window of frames in which it is considered: at first
all that it can reach, and from then on those where it was probable in the last pass, plus a margin. Frames are scored
state by state, which makes the work a few large matrix products.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import njit

from binaural_asr.arrays import Integers, Real
from binaural_asr.models.gaussians import Mixtures, log_sum
from binaural_asr.models.topology import staying_probabilities

MIN_POSTERIOR = 1e-4
MARGIN_FRAMES = 2
PAIRS_AT_ONCE = 1_500_000  # of node and frame; bounds the memory


@dataclass(frozen=True, eq=False)
class Counts:
    """What one pass found."""

    sums: Real  # (states, components, dimensions + 1, dimensions + 1): posterior-weighted sums of z z'
    visits: Real  # (states,)
    log_likelihood: float

    @property
    def occupancy(self) -> Real:
        return self.sums[..., -1, -1].sum(axis=1)

    def self_loops(self) -> Real:
        return staying_probabilities(self.occupancy, self.visits)


class Trellises:
    """The utterances of a training set, which remember their windows from pass to pass."""

    def __init__(self, frames: Real, spans: Integers, chains: Sequence[Integers]) -> None:
        """frames: extended features of all utterances; spans: (utterances, 2) rows of each; chains: their states."""
        self.frames = frames
        sizes = np.array([len(chain) for chain in chains])
        self.first_nodes = np.r_[0, np.cumsum(sizes)]
        self.states = np.concatenate(chains)
        self.place = np.arange(len(self.states)) - np.repeat(self.first_nodes[:-1], sizes)
        self.size = np.repeat(sizes, sizes)
        self.start, self.end = np.repeat(spans, sizes, axis=0).T
        self.earliest, self.latest = self.start + self.place, self.end - (self.size - 1 - self.place)
        self.low, self.high = self.earliest.copy(), self.latest.copy()

    def equal_shares(self, model: Mixtures) -> Counts:
        """Counts from sharing each utterance's frames equally among its states."""
        low, high = (self.start + (self.end - self.start) * (self.place + end) // self.size for end in (0, 1))
        return self._count(model, np.full(len(model.weights), 0.5), low, high)

    def expect(self, model: Mixtures, self_loops: Real, acoustic_weight: float = 1) -> Counts:
        """One forward-backward pass, which also moves the windows."""
        counts = self._count(model, self_loops, self.low, self.high, acoustic_weight)
        self.low = np.maximum(self.low - MARGIN_FRAMES, self.earliest)
        self.high = np.minimum(self.high + MARGIN_FRAMES, self.latest)
        return counts

    def _count(
        self, model: Mixtures, self_loops: Real, low: Integers, high: Integers, acoustic_weight: float = 1
    ) -> Counts:
        """Shrinks `low` and `high` to the probable frames."""
        size = self.frames.shape[1]
        sums, total = np.zeros((*model.weights.shape, size, size)), 0.0
        for first_nodes in self._batches(high - low):
            nodes = slice(first_nodes[0], first_nodes[-1])
            states, widths = self.states[nodes], high[nodes] - low[nodes]
            order = np.argsort(states, kind="stable")
            offsets = np.empty_like(order)
            offsets[order] = np.cumsum(widths[order]) - widths[order]
            rows = np.repeat((low[nodes] - offsets)[order], widths[order]) + np.arange(widths.sum())
            edges = np.r_[0, np.cumsum(np.bincount(states, widths, len(sums)))].astype(int)

            densities = np.empty((model.weights.shape[1], len(rows)), np.float32)
            for state, pairs in _by_state(edges):
                densities[:, pairs] = model.log_densities(state, self.frames, rows[pairs])
            scores = log_sum(densities)
            posteriors = np.empty_like(scores)
            total += _forward_backward(
                np.float32(acoustic_weight) * scores,
                offsets,
                first_nodes - nodes.start,
                self_loops[states],
                low[nodes],
                high[nodes],
                posteriors,
            )
            kept = np.flatnonzero(posteriors > 0)
            shares = np.exp(np.maximum(densities.take(kept, axis=1) - scores[kept], -50)) * posteriors[kept]
            rows = rows[kept]
            for state, pairs in _by_state(kept.searchsorted(edges)):
                model.count(self.frames, rows[pairs], shares[:, pairs], sums[state])
        return Counts(sums, np.bincount(self.states, minlength=len(sums)).astype(float), total)

    def _batches(self, widths: Integers) -> Iterator[Integers]:
        batch = np.cumsum(np.add.reduceat(widths, self.first_nodes[:-1])) // PAIRS_AT_ONCE
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(batch)) + 1), len(batch)]):
            yield self.first_nodes[first : last + 1]


def _by_state(edges: Integers) -> Iterator[tuple[int, slice]]:
    return ((state, slice(*edge)) for state, edge in enumerate(pairwise(edges.tolist())) if edge[0] < edge[1])


_IMPOSSIBLE = -1e30
_MAX_GAP, _STEPS = 14, 128
_GAPS = np.arange(_MAX_GAP * _STEPS + 1) / _STEPS
_GAINS, _SHARES = np.log1p(np.exp(-_GAPS)), 1 / (1 + np.exp(_GAPS))


@njit(inline="always")
def _log_add(a: float, b: float) -> tuple[float, float]:
    """log(e^a + e^b), and b's share of the sum. Tables give both to 2e-6, several times faster than exp and log."""
    gap = abs(a - b)
    if not gap < _MAX_GAP:
        return (a, 0.0) if a > b else (b, 1.0)
    step = np.uint64(gap * _STEPS)
    after, rest = step + np.uint64(1), gap * _STEPS - step
    gain = _GAINS[step] + rest * (_GAINS[after] - _GAINS[step])
    share = _SHARES[step] + rest * (_SHARES[after] - _SHARES[step])
    return max(a, b) + gain, share if a > b else 1 - share


@njit(cache=True)
def _forward_backward(
    scores: Real,
    offsets: Integers,
    first_nodes: Integers,
    self_loops: Real,
    low: Integers,
    high: Integers,
    posteriors: Real,
) -> float:
    """Node n scores frame t in scores[offsets[n] + t - low[n]]. Fills posteriors alike and returns log p(frames).

    The way forward notes what share of each alpha has just entered its node. The way back then only has to divide
    each posterior between the two places that it came from, which needs no logarithms.
    """
    stay, leave = np.log(self_loops), np.log(1 - self_loops)
    total = 0.0
    for utterance in range(len(first_nodes) - 1):
        first, last = first_nodes[utterance], first_nodes[utterance + 1] - 1
        start, end = low[first], high[last]
        # By frame: what passes from one node into the next just before it; a logarithm forward, a posterior back.
        passing, passed = np.full(end - start + 1, _IMPOSSIBLE), np.empty(end - start + 1)
        passing[0] = 0
        for n in range(first, last + 1):
            pairs, frames = slice(offsets[n], offsets[n] + high[n] - low[n]), slice(low[n] - start, None)
            own_scores, entered, arriving, leaving = scores[pairs], posteriors[pairs], passing[frames], passed[frames]
            passed[:] = alpha = _IMPOSSIBLE
            for t in range(len(own_scores)):
                alpha, entered[t] = _log_add(alpha + stay[n], arriving[t])
                alpha += own_scores[t]
                leaving[t + 1] = alpha + leave[n]
            passing, passed = passed, passing
        total += passing[-1]
        passing[:-1], passing[-1] = 0, 1
        for n in range(last, first - 1, -1):
            pairs, frames = slice(offsets[n], offsets[n] + high[n] - low[n]), slice(low[n] - start, None)
            own, leaving, arriving, earliest = posteriors[pairs], passing[frames], passed[frames], low[n]
            passed[:] = staying = 0.0
            low[n], high[n] = high[n], low[n]
            for t in range(len(own) - 1, -1, -1):
                posterior = staying + leaving[t + 1]
                arriving[t], staying = posterior * own[t], posterior * (1 - own[t])
                own[t] = posterior if posterior > MIN_POSTERIOR else 0
                if posterior > MIN_POSTERIOR:
                    low[n], high[n] = earliest + t, max(high[n], earliest + t + 1)
            passing, passed = passed, passing
    return total
