"""How far estimated tracks lie from the true ones."""

from dataclasses import dataclass

import numpy as np

from binaural_asr.spatial import Tracks

APART_DEG = 20.0
SWAPPED_SHARE = 0.2


@dataclass(frozen=True)
class TrackingError:
    mean_deg: float  # the target's mean absolute error
    swapped: bool


def tracking_error(estimated: Tracks, true: Tracks) -> TrackingError:
    """Compare at the true track's times.

    The talkers count as swapped if, for over a fifth of the time, they are more than 20 degrees apart and the
    target's estimate is within 10 degrees of the masker. A track that is merely lost is not a swap.
    """
    target_deg = estimated.at(true.times_s)[0]
    errors_deg = np.abs(target_deg - true.azimuths_deg)
    apart = np.ptp(true.azimuths_deg, axis=0) > APART_DEG
    on_masker = apart & (errors_deg[-1] < APART_DEG / 2)
    return TrackingError(float(errors_deg[0].mean()), bool(on_masker.mean() > SWAPPED_SHARE))
