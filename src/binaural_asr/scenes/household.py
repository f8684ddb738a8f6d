"""Synthetic sounds like those of a home. Each takes a generator and a length, and gives (samples,) at any level."""

import numpy as np
from scipy import fft

from binaural_asr.arrays import RATE, Integers, Real
from binaural_asr.scenes.rendering import convolve


def dishes(rng: np.random.Generator, samples: int) -> Real:
    """A few high modes, struck at random."""
    modes = _tones(rng.uniform(900, 6500, 6), RATE // 4) * _decay(rng.uniform(0.02, 0.06), RATE // 4)
    return _strike(rng, modes, rng.integers(samples, size=1 + 7 * samples // RATE), samples)


def footsteps(rng: np.random.Generator, samples: int) -> Real:
    thump = _band_noise(rng, rng.uniform(150, 500), 1.2, RATE // 4) * _decay(0.04, RATE // 4)
    return _strike(rng, thump, np.arange(0, samples, int(rng.uniform(0.25, 0.6) * RATE)), samples)


def appliance(rng: np.random.Generator, samples: int) -> Real:
    """A motor's harmonics and rushing air."""
    hum = _tones(rng.uniform(90, 320) * np.arange(1, 9), samples)
    return hum / hum.std() + 2 * _band_noise(rng, rng.uniform(400, 1500), 1.5, samples)


def running_water(rng: np.random.Generator, samples: int) -> Real:
    return _band_noise(rng, rng.uniform(1500, 4000), 1, samples) * np.exp(0.6 * _band_noise(rng, 8, 1, samples))


def music(rng: np.random.Generator, samples: int) -> Real:
    """Plucked notes."""
    length = int(rng.uniform(0.15, 0.4) * RATE)
    pitches_hz = 131 * 2 ** (rng.integers(30, size=samples // length + 1) / 12)
    notes = [_tones(pitch_hz * np.arange(1, 9), length) * _decay(0.15, length) for pitch_hz in pitches_hz]
    return np.concatenate(notes)[:samples]


SOUNDS = (dishes, footsteps, appliance, running_water, music)


def _tones(frequencies_hz: Real, samples: int) -> Real:
    """Sines, the k-th with amplitude 1 / k."""
    phases = np.outer((2 * np.pi / RATE * frequencies_hz).astype(np.float32), np.arange(samples, dtype=np.float32))
    return 1 / np.arange(1, len(frequencies_hz) + 1, dtype=np.float32) @ np.sin(phases)


def _decay(tau_s: float, samples: int) -> Real:
    return np.exp(-np.arange(samples, dtype=np.float32) / (tau_s * RATE))


def _band_noise(rng: np.random.Generator, centre_hz: float, width_octaves: float, samples: int) -> Real:
    size = fft.next_fast_len(samples, real=True)
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / RATE), 0.01) / centre_hz).astype(np.float32)
    white = rng.standard_normal(2 * len(octaves), np.float32).view(np.complex64)
    noise = fft.irfft(white * np.exp(-0.5 * (octaves / width_octaves) ** 2), size)[:samples]
    return noise / noise.std()


def _strike(rng: np.random.Generator, ring: Real, starts: Integers, samples: int) -> Real:
    blows = np.zeros(samples, np.float32)
    blows[starts] = rng.uniform(0.3, 1, len(starts))
    return convolve(blows, ring[None])[0, :samples]
