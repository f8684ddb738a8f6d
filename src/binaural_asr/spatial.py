"""Directions over time, and the responses of a head. Azimuth is in degrees, positive to the left."""

from dataclasses import dataclass

import numpy as np

from binaural_asr.arrays import Real

SPEED_OF_SOUND_M_S = 343.0


@dataclass(frozen=True, eq=False)
class Responses:
    """Impulse responses at RATE from sources in the horizontal plane."""

    azimuths_deg: Real  # (directions,), ascending within [-180, 180)
    filters: Real  # (directions, channels, taps)


@dataclass(frozen=True, eq=False)
class Tracks:
    """Where the talkers are."""

    times_s: Real  # (points,), ascending
    azimuths_deg: Real  # (talkers, points): the target, then the masker if there is one

    def at(self, times_s: Real) -> Real:
        """(talkers, times) azimuths, held at their first and last values outside the track."""
        return np.stack([np.interp(times_s, self.times_s, track) for track in self.azimuths_deg])


@dataclass(frozen=True)
class Context:
    """All that a front end may know besides the audio."""

    start_azimuth_deg: float = 0.0
    tracks: Tracks | None = None  # a tracker's, or the true ones for oracle rows
