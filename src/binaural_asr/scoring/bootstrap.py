"""Accuracy with 95 % intervals. Whole scenes are resampled, since a scene's SNRs share its words and talkers.

A statistic is an array of *draws* along its first axis: draw 0 is from the data itself, the others from resamples.
Tallies with the same scenes share their resamples, so a difference or ratio of draws is a paired statistic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from binaural_asr.arrays import Integers, Real, seeded_rng

RESAMPLES = 2000
TAIL = RESAMPLES // 40  # resamples beyond each end of a 95 % interval


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval. What cannot be had is not finite."""

    value: float
    low: float
    high: float


def estimate(draws: Real) -> Estimate:
    """The percentile interval of (1 + RESAMPLES,) draws. A resample with no value counts against both ends."""
    resampled = draws[1:]
    low, high = -np.sort(-resampled)[-TAIL - 1], np.sort(resampled)[-TAIL - 1]  # NaN sorts last
    return Estimate(float(draws[0]), float(low), float(high))


@lru_cache(maxsize=2)
def _scene_counts(scenes: int) -> Real:
    """(1 + RESAMPLES, scenes): how often each draw holds each scene."""
    counts = np.ones((1 + RESAMPLES, scenes), np.float32)
    rng = seeded_rng("bootstrap", scenes)
    for draw in counts[1:]:
        draw[:] = np.bincount(rng.integers(scenes, size=scenes), minlength=scenes)
    return counts


@dataclass(frozen=True, eq=False)
class Tally:
    """Keywords, and right keywords, of each scene at each SNR."""

    snrs_db: Real  # (snrs,), ascending; NaN is a condition of its own
    keywords: Real  # (scenes, snrs)
    correct: Real  # (scenes, snrs)

    @cached_property
    def accuracy(self) -> Real:
        """(draws, snrs) in percent; NaN where a draw has no keywords."""
        counts = _scene_counts(len(self.keywords))
        with np.errstate(invalid="ignore"):
            draws = 100 * (counts @ self.correct).astype(float) / (counts @ self.keywords)
        if np.count_nonzero(self.keywords.any(axis=1)) < 2:
            draws[1:] = np.nan  # one scene says nothing about the spread
        return draws

    @cached_property
    def mean_accuracy(self) -> Real:
        """(draws,): the plain mean over the SNRs."""
        with np.errstate(invalid="ignore"):
            return np.nansum(self.accuracy, axis=1) / np.isfinite(self.accuracy).sum(axis=1)


class Conditions:
    """The scene and SNR of each utterance of a set."""

    def __init__(self, scenes: Sequence[str], snrs_db: Sequence[float]) -> None:
        names, scene_index = np.unique(scenes, return_inverse=True)
        self.snrs_db, self.snr_index = np.unique(np.array(snrs_db, float), return_inverse=True)
        self.scenes = len(names)
        self._cells = scene_index * len(self.snrs_db) + self.snr_index

    def tally(self, keywords: Integers, correct: Integers) -> Tally:
        """Sum (utterances,) counts. To score a part of the set, pass zeros for the rest."""
        return Tally(self.snrs_db, self._sum(keywords), self._sum(correct))

    def _sum(self, counts: Integers) -> Real:
        sums = np.bincount(self._cells, counts, self.scenes * len(self.snrs_db))
        return sums.reshape(self.scenes, -1).astype(np.float32)


def error_reduction(system: Tally, reference: Tally) -> Real:
    """(draws,): the share of the reference's mean error that the system removes, in percent."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 100 * (system.mean_accuracy - reference.mean_accuracy) / (100 - reference.mean_accuracy)
