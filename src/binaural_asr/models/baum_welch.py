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
        """A state that was never visited gets 0.5."""
        return np.clip(1 - (self.visits + 0.01) / (self.occupancy + 0.02), 0.01, 0.99)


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
            groups = [(state, slice(*edge)) for state, edge in enumerate(pairwise(edges)) if edge[0] < edge[1]]

            densities = np.empty((model.weights.shape[1], len(rows)), np.float32)
            for state, pairs in groups:
                densities[:, pairs] = model.log_densities(state, self.frames.take(rows[pairs], axis=0))
            scores = log_sum(densities)
            posteriors = np.zeros_like(scores)
            total += _forward_backward(
                np.float32(acoustic_weight) * scores,
                offsets,
                first_nodes - nodes.start,
                self_loops[states],
                low[nodes],
                high[nodes],
                posteriors,
            )
            for state, pairs in groups:
                kept = pairs.start + np.flatnonzero(posteriors[pairs])
                shares = np.exp(np.maximum(densities[:, kept] - scores[kept], -50)) * posteriors[kept]
                model.count(self.frames.take(rows[kept], axis=0), shares, sums[state])
        return Counts(sums, np.bincount(self.states, minlength=len(sums)).astype(float), total)

    def _batches(self, widths: Integers) -> Iterator[Integers]:
        batch = np.cumsum(np.add.reduceat(widths, self.first_nodes[:-1])) // PAIRS_AT_ONCE
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(batch)) + 1), len(batch)]):
            yield self.first_nodes[first : last + 1]


_IMPOSSIBLE = -1e30


@njit(inline="always")
def _log_add(a: float, b: float) -> float:
    larger, gap = max(a, b), abs(a - b)
    return larger if gap > 14 or larger < _IMPOSSIBLE / 2 else larger + np.log1p(np.exp(np.float32(-gap)))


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
    """Node n scores frame t in scores[offsets[n] + t - low[n]]. Fills posteriors alike and returns log p(frames)."""
    table = np.empty(len(scores))  # log alpha, each entry replaced by score + log beta on the way back
    bases, old_low, old_high = offsets - low, low.copy(), high.copy()
    stay, leave = np.log(self_loops), np.log(1 - self_loops)
    total, threshold = 0.0, np.log(MIN_POSTERIOR)
    for utterance in range(len(first_nodes) - 1):
        first, last = first_nodes[utterance], first_nodes[utterance + 1] - 1
        for n in range(first, last + 1):
            alpha = -stay[n] if n == first else _IMPOSSIBLE
            for t in range(old_low[n], old_high[n]):
                alpha += stay[n]
                if n > first and old_low[n - 1] < t <= old_high[n - 1]:
                    alpha = _log_add(alpha, table[bases[n - 1] + t - 1] + leave[n - 1])
                alpha += scores[bases[n] + t]
                table[bases[n] + t] = alpha
        likelihood = table[bases[last] + old_high[last] - 1] + leave[last]
        total += likelihood
        for n in range(last, first - 1, -1):
            beta = leave[n] - stay[n] if n == last else _IMPOSSIBLE
            low[n], high[n] = old_high[n], old_low[n]
            for t in range(old_high[n] - 1, old_low[n] - 1, -1):
                beta += stay[n]
                if n < last and old_low[n + 1] <= t + 1 < old_high[n + 1]:
                    beta = _log_add(beta, table[bases[n + 1] + t + 1] + leave[n])
                log_posterior = table[bases[n] + t] + beta - likelihood
                if log_posterior > threshold:
                    posteriors[bases[n] + t] = np.exp(log_posterior)
                    low[n], high[n] = t, max(high[n], t + 1)
                beta += scores[bases[n] + t]
                table[bases[n] + t] = beta
    return total
