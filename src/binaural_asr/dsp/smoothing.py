"""First-order recursive smoothing over frames."""

import numpy as np
from numba import njit

from binaural_asr.arrays import Real


@njit(cache=True, fastmath=True)
def smooth_in_place(values: Real, weights: Real, state: Real) -> None:
    """y[m] = weight y[m - 1] + (1 - weight) x[m] down each column of (frames, columns), all float32.

    `state` holds y[-1] and is left at the last frame, ready for the next block.
    """
    for frame in values:
        for column in range(len(state)):
            smoothed = frame[column] + weights[column] * (state[column] - frame[column])
            # Decaying through the denormal range is very slow.
            state[column] = frame[column] = smoothed if abs(smoothed) > np.float32(1e-30) else np.float32(0)
