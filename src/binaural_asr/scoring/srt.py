"""The speech recognition threshold: the SNR at which half the keywords are right (Spille and Meyer, 3.1)."""

from dataclasses import dataclass

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.scoring.bootstrap import Tally

THRESHOLD_PERCENT = 50.0
MAX_EXTRAPOLATION_DB = 5.0


@dataclass(frozen=True, eq=False)
class Srt:
    draws_db: Real  # see bootstrap.py and srt_db
    extrapolated: bool

    def __sub__(self, other: Srt) -> Srt:
        with np.errstate(invalid="ignore"):
            return Srt(self.draws_db - other.draws_db, self.extrapolated or other.extrapolated)


def srt_db(snrs_db: Real, accuracy: Real) -> Real:
    """(curves,) thresholds of (curves, snrs) accuracies in percent, over ascending SNRs.

    The last rise through 50 % is interpolated. With none, the line through the two points at the nearer end is extended
    by up to MAX_EXTRAPOLATION_DB. Otherwise the result is inf (above the range), -inf (below it) or NaN (no curve).
    """
    if len(snrs_db) < 2:
        return np.full(len(accuracy), np.nan)
    below = accuracy < THRESHOLD_PERCENT
    rises = below[:, :-1] & ~below[:, 1:]
    last = len(snrs_db) - 2
    left = np.where(rises.any(axis=1), last - rises[:, ::-1].argmax(axis=1), np.where(below[:, -1], last, 0))
    curves = np.arange(len(accuracy))
    slope = (accuracy[curves, left + 1] - accuracy[curves, left]) / np.diff(snrs_db)[left]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = snrs_db[left] + (THRESHOLD_PERCENT - accuracy[curves, left]) / slope
    near = (crossing >= snrs_db[0] - MAX_EXTRAPOLATION_DB) & (crossing <= snrs_db[-1] + MAX_EXTRAPOLATION_DB)
    crossing = np.where((slope > 0) & near, crossing, np.where(below[:, -1], np.inf, -np.inf))
    return np.where(np.isnan(accuracy).any(axis=1), np.nan, crossing)


def find_srt(tally: Tally) -> Srt:
    measured = np.isfinite(tally.snrs_db) & tally.keywords.any(axis=0)
    snrs_db = tally.snrs_db[measured]
    draws_db = srt_db(snrs_db, tally.accuracy[:, measured])
    return Srt(draws_db, bool(np.isfinite(draws_db[0]) and not snrs_db[0] - 1e-9 <= draws_db[0] <= snrs_db[-1] + 1e-9))
