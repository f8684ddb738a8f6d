"""Levels and SNRs as the CHiME challenges measure them: energy above 80 Hz, summed over the left and right channel."""

import math
from functools import cache

import numpy as np
from scipy import fft

from binaural_asr.arrays import RATE, Real

CUTOFF_HZ = 80
BLOCK = 16  # the rumble is measured at RATE / BLOCK, which is many times faster than filtering


def level(audio: Real) -> float:
    """The RMS above CUTOFF_HZ of (samples,) audio, or of the first pair of (channels, samples)."""
    pair = np.atleast_2d(audio)[:2, : audio.shape[-1] // BLOCK * BLOCK]
    if not pair.size:
        return 0.0
    means = pair.reshape(len(pair), -1, BLOCK) @ np.full(BLOCK, 1 / BLOCK, pair.dtype)
    size = 1 << (means.shape[1] + 63).bit_length()
    rumble = float((np.abs(fft.rfft(means, size)) ** 2 @ _rumble_weights(size)).sum())
    total = sum(float(channel @ channel) for channel in pair)
    return math.sqrt(max(total - rumble, 1e-5 * total) / pair.size)


def at_level(audio: Real, rms: float) -> Real:
    """The audio scaled to this level. Silence stays silent."""
    return audio * (rms / (level(audio) or math.inf))


def noise_at_snr(speech: Real, noise: Real, snr_db: float) -> Real:
    """The noise scaled so that the speech lies `snr_db` above it."""
    return at_level(noise, level(speech) * 10 ** (-snr_db / 20))


def remove_rumble(audio: Real) -> Real:
    """The high-pass of `level` as a zero-phase filter."""
    size = fft.next_fast_len(audio.shape[-1] + RATE // 20, real=True)
    gains = np.sqrt(1 - _rumble_share(fft.rfftfreq(size, 1 / RATE))).astype(np.float32)
    return fft.irfft(fft.rfft(audio, size) * gains, size)[..., : audio.shape[-1]]


def _rumble_share(frequencies_hz: Real) -> Real:
    """The share of power that a fourth-order Butterworth high-pass removes."""
    return 1 / (1 + (frequencies_hz / CUTOFF_HZ) ** 8)


@cache
def _rumble_weights(size: int) -> Real:
    """Parseval's weights for the spectrum of block means, with the droop of the averaging undone."""
    frequencies_hz = fft.rfftfreq(size, BLOCK / RATE)
    droop = np.sinc(frequencies_hz * BLOCK / RATE) / np.sinc(frequencies_hz / RATE)
    sides = np.where(frequencies_hz > 0, 2, 1)
    return (_rumble_share(frequencies_hz) / droop**2 * sides * BLOCK / size).astype(np.float32)
