"""How talkers move."""

from typing import NamedTuple

import numpy as np

from binaural_asr.arrays import Real

SEAT_DEG = 2.9  # CHiME-2: within 10 cm of a point 2 m away,
MAX_SHIFT_DEG = 1.4  # one move of at most 5 cm,
MAX_SHIFT_DEG_S = 4.3  # at up to 15 cm/s


class Walk(NamedTuple):
    """A steady walk on the frontal half circle that turns at its ends."""

    start_deg: float
    speed_deg_s: float  # positive to the left

    def at(self, times_s: Real) -> Real:
        return np.abs((self.start_deg + self.speed_deg_s * times_s + 270) % 360 - 180) - 90


def draw_walk(rng: np.random.Generator, speeds_deg_s: tuple[float, float]) -> Walk:
    speed_deg_s = rng.uniform(*speeds_deg_s) * (1 if rng.random() < 0.5 else -1)
    return Walk(round(rng.uniform(-90, 90), 2), round(speed_deg_s, 2))


def draw_two_walks(rng: np.random.Generator, speeds_deg_s: tuple[float, float], times_s: Real, crossing: bool) -> Real:
    """(2, times) azimuths of two talkers who do, or do not, pass each other."""
    while True:
        azimuths_deg = np.stack([draw_walk(rng, speeds_deg_s).at(times_s) for _ in range(2)]).round(3)
        if crosses(azimuths_deg) == crossing:
            return azimuths_deg


def crosses(azimuths_deg: Real) -> bool:
    """Whether two talkers, (2, times), are ever at the same azimuth."""
    apart_deg = azimuths_deg[0] - azimuths_deg[1]
    return bool(apart_deg.min() <= 0 <= apart_deg.max())


def draw_seated_shift(rng: np.random.Generator, times_s: Real) -> Real:
    """(times,) degrees from the seat's centre: still, one small straight move, still again."""
    start_deg = rng.uniform(-SEAT_DEG, SEAT_DEG)
    end_deg = np.clip(start_deg + rng.uniform(-MAX_SHIFT_DEG, MAX_SHIFT_DEG), -SEAT_DEG, SEAT_DEG)
    duration_s = abs(end_deg - start_deg) / (rng.uniform(0.25, 1) * MAX_SHIFT_DEG_S)
    start_s = rng.uniform(0, max(times_s[-1] - duration_s, 0))
    return np.interp(times_s, [start_s, start_s + duration_s], [start_deg, end_deg])
