"""What is done to features over time: deltas and normalisation. Arrays are (frames, dimensions)."""

import numpy as np

from binaural_asr.arrays import Real

_DELTA = np.arange(-2, 3) / 10
# As in Kaldi's add-deltas, the acceleration is one filter on the static features.
TAPS = np.stack([np.eye(9)[4], np.pad(_DELTA, 2), np.convolve(_DELTA, _DELTA)]).astype(np.float32)
_REACH = TAPS.shape[1] // 2
MIN_VARIANCE = 1e-8


def with_deltas(statics: Real, taps: Real = TAPS) -> Real:
    """Append deltas and accelerations, repeating the first and last frames."""
    frames, dimensions = statics.shape
    return (taps @ statics[_neighbours(frames)]).reshape(frames, len(TAPS) * dimensions)


def variances_with_deltas(variances: Real) -> Real:
    """The variances of with_deltas' output, for independent frames."""
    neighbours = _neighbours(len(variances))
    # A repeated edge frame is one variable: its taps add up before they are squared.
    same_frame = (neighbours[:, :, None] == neighbours[:, None, :]).astype(np.float32)
    return np.maximum(with_deltas(variances, TAPS * (TAPS @ same_frame)), 0)


def remove_mean(features: Real) -> Real:
    return features - features.sum(axis=0) / max(len(features), 1)


def variances_without_mean(variances: Real) -> Real:
    """The variances of remove_mean's output, for independent frames."""
    frames = max(len(variances), 1)
    return variances * (1 - 2 / frames) + variances.sum(axis=0) / frames**2


def deviation(centred: Real) -> Real:
    """Each dimension's root mean square, kept above zero."""
    return np.sqrt(np.maximum(np.einsum("td,td->d", centred, centred) / max(len(centred), 1), MIN_VARIANCE))


def _neighbours(frames: int) -> np.ndarray:
    return np.clip(np.arange(frames)[:, None] + np.arange(-_REACH, _REACH + 1), 0, frames - 1)
