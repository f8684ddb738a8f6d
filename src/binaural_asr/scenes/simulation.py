"""Responses of a simulated head, alone or in a simulated room.

The head is a sphere: Woodworth's delay, and a one-pole, one-zero shadow as in Brown and Duda's model. The room is a
box: image sources for the early reflections, then random arrivals from all round that decay at its T60.
x is ahead, y to the left, z up.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import fft

from binaural_asr.arrays import RATE, Real
from binaural_asr.spatial import SPEED_OF_SOUND_M_S, Responses

LEAD_IN_TAPS = 40
ANECHOIC_TAPS = 128
EARLY_S = 0.04
LATE_ARRIVALS_PER_S = 8000
OVERSAMPLING = 8


@dataclass(frozen=True)
class Head:
    channels: Literal[2, 6] = 2
    """Two ears, or a hearing aid with three microphones on each."""
    radius_m: float = 0.0875
    ear_azimuth_deg: float = 97.0
    microphone_spacing_m: float = 0.0075
    shadow_gain: float = 0.1
    """The gain at high frequencies in the deepest shadow."""

    @property
    def microphones(self) -> Real:
        """(channels, 3) unit vectors: left before right, front to rear."""
        pairs = np.arange(self.channels // 2) - (self.channels // 2 - 1) / 2
        left = np.radians(self.ear_azimuth_deg) + pairs * self.microphone_spacing_m / self.radius_m
        return _horizontal(np.stack([left, -left], axis=1).ravel())


@dataclass(frozen=True)
class Room:
    size_m: tuple[float, float, float] = (5.6, 4.7, 2.6)
    head_m: tuple[float, float, float] = (2.4, 2.2, 1.2)
    source_distance_m: float = 1.5
    t60_s: float = 0.3

    @property
    def volume_m3(self) -> float:
        return float(np.prod(self.size_m))

    @property
    def reflection(self) -> float:
        """The walls' amplitude gain, from Eyring's formula."""
        surface_m2 = 2 * sum(self.volume_m3 / side_m for side_m in self.size_m)
        return float(np.exp(-12 * np.log(10) * self.volume_m3 / (SPEED_OF_SOUND_M_S * surface_m2 * self.t60_s)))


def anechoic_responses(head: Head, azimuths_deg: Real) -> Responses:
    directions = _horizontal(np.radians(azimuths_deg))
    filters = [_hear(head, direction[None], np.zeros(1), np.ones(1), ANECHOIC_TAPS) for direction in directions]
    return Responses(azimuths_deg, np.stack(filters))


def room_responses(rng: np.random.Generator, head: Head, room: Room, azimuths_deg: Real) -> Responses:
    """The direct sound is that of `anechoic_responses`."""
    taps, filters = ANECHOIC_TAPS + round(max(room.t60_s, EARLY_S) * RATE), []
    for direction in _horizontal(np.radians(azimuths_deg)):
        arrivals = zip(_early_arrivals(room, direction), _late_arrivals(rng, room), strict=True)
        directions, delays_s, gains = map(np.concatenate, arrivals)
        filters.append(_hear(head, directions, delays_s, gains, taps))
    return Responses(azimuths_deg, np.stack(filters))


def _horizontal(azimuths: Real) -> Real:
    return np.stack([np.cos(azimuths), np.sin(azimuths), np.zeros(len(azimuths))], axis=1)


def _early_arrivals(room: Room, direction: Real) -> tuple[Real, Real, Real]:
    """Directions (arrivals, 3), and delays and gains relative to the direct sound."""
    size_m, head_m = np.array(room.size_m), np.array(room.head_m)
    source_m = head_m + room.source_distance_m * direction
    if not ((np.minimum(source_m, head_m) > 0) & (np.maximum(source_m, head_m) < size_m)).all():
        raise ValueError("the head or a source lies outside the room")
    reach_m = room.source_distance_m + EARLY_S * SPEED_OF_SOUND_M_S
    orders = [np.arange(-order, order + 1) for order in np.ceil(reach_m / size_m)]
    cells = np.stack(np.meshgrid(*orders), axis=-1).reshape(-1, 3)
    paths_m = cells * size_m + np.where(cells % 2, size_m - source_m, source_m) - head_m
    distances_m = np.linalg.norm(paths_m, axis=1)
    gains = room.reflection ** np.abs(cells).sum(axis=1) * room.source_distance_m / distances_m
    early = distances_m < reach_m
    delays_s = (distances_m - room.source_distance_m) / SPEED_OF_SOUND_M_S
    return (paths_m / distances_m[:, None])[early], delays_s[early], gains[early]


def _late_arrivals(rng: np.random.Generator, room: Room) -> tuple[Real, Real, Real]:
    """As much energy as the images would bring: 4 pi c / V a second at unit distance, less the decay."""
    delays_s = np.arange(EARLY_S, room.t60_s, 1 / LATE_ARRIVALS_PER_S)
    delays_s += rng.random(len(delays_s)) / LATE_ARRIVALS_PER_S
    directions = rng.standard_normal((len(delays_s), 3))
    gain = room.source_distance_m * np.sqrt(4 * np.pi * SPEED_OF_SOUND_M_S / room.volume_m3 / LATE_ARRIVALS_PER_S)
    decay = 10 ** (-3 * (delays_s + room.source_distance_m / SPEED_OF_SOUND_M_S) / room.t60_s)
    gains = gain * decay * rng.standard_normal(len(delays_s))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True), delays_s, gains


def _hear(head: Head, directions: Real, delays_s: Real, gains: Real, taps: int) -> Real:
    """(channels, taps) for plane waves. The shadow is linear in its treble gain, so two pulse trains carry it all."""
    incidence = np.arccos(np.clip(head.microphones @ directions.T, -1, 1))
    detour = np.where(incidence < np.pi / 2, -np.cos(incidence), incidence - np.pi / 2)
    treble = 1 + head.shadow_gain / 2 + (1 - head.shadow_gain / 2) * np.cos(incidence * 180 / 150)
    times = LEAD_IN_TAPS + (delays_s + detour * head.radius_m / SPEED_OF_SOUND_M_S) * RATE

    size = 2 * fft.next_fast_len(taps // 2 + LEAD_IN_TAPS, real=True)
    plain, shadowed = (fft.rfft(_pulses(times, gains * gain, size))[:, : size // 2 + 1] for gain in (1, treble))
    frequencies_hz = fft.rfftfreq(size, 1 / RATE)
    s = 1j * np.pi * frequencies_hz * head.radius_m / SPEED_OF_SOUND_M_S
    band_limit = np.sin(np.pi / 2 * np.minimum(1, (RATE / 2 - frequencies_hz) / 800)) ** 2
    return fft.irfft((plain + s * shadowed) / (1 + s) * band_limit)[:, :taps].astype(np.float32)


def _pulses(times: Real, gains: Real, size: int) -> Real:
    """(channels, size * OVERSAMPLING) trains of pulses at (channels, arrivals) fractional taps."""
    fine = (times + size * np.arange(len(times))[:, None]) * OVERSAMPLING
    before, share = fine.astype(int), fine % 1
    weights = np.concatenate([gains * (1 - share), gains * share]).ravel()
    trains = np.bincount(np.concatenate([before, before + 1]).ravel(), weights, len(times) * size * OVERSAMPLING)
    return trains.astype(np.float32).reshape(len(times), -1)
