"""Interaural phase and level differences; Meutzner et al., eq. 3.2-3.7."""

import math

import numpy as np
from numba import njit

from binaural_asr.arrays import RATE, Complex, Integers, Real
from binaural_asr.settings.front_ends import BinauralMaskSettings

POWER_FLOOR = np.float32(1e-20)  # gives digital silence a level difference of zero


def psd_smoothing(settings: BinauralMaskSettings) -> float:
    """Alpha of eq. 3.3."""
    return math.exp(-settings.hop / (settings.tau_s * RATE))


class InterauralCues:
    """Follows one recording, block by block."""

    def __init__(self, settings: BinauralMaskSettings) -> None:
        self.settings = settings
        self.densities = np.zeros((4, settings.fft_size // 2 + 1), np.float32)

    def differences(self, spectra: Complex) -> tuple[Real, Real]:
        """Phase difference (rad) and level difference (dB) of each bin.

        spectra: (2, frames, bins), left ear first. Returns two (frames, bins) arrays.
        """
        parts = np.ascontiguousarray(spectra).view(np.float32)
        phase, power_ratio = _phase_and_ratio(parts, np.float32(psd_smoothing(self.settings)), self.densities)
        return phase, np.float32(10 / math.log(10)) * np.log(power_ratio)

    def cells(self, spectra: Complex) -> Integers:
        """Each bin's index into a flattened (bins, phase, level) histogram; levels out of range go to the edge."""
        limit_db = np.float32(self.settings.max_level_difference_db)
        return _cells(*self.differences(spectra), limit_db, self.settings.histogram_bins)


@njit(cache=True, fastmath=True, error_model="numpy")
def _phase_and_ratio(parts: Real, alpha: np.float32, densities: Real) -> tuple[Real, Real]:
    """parts: spectra with real and imaginary parts interleaved. densities: left, right, cross real, cross imaginary."""
    frames, bins = parts.shape[1], densities.shape[1]
    phase, ratio = np.empty((frames, bins), np.float32), np.empty((frames, bins), np.float32)
    left, right, real, imaginary = densities[0], densities[1], densities[2], densities[3]
    new = np.float32(1) - alpha
    for m in range(frames):
        ear_l, ear_r, phase_m, ratio_m = parts[0, m], parts[1, m], phase[m], ratio[m]
        for d in range(bins):
            a, b, c, e = ear_l[2 * d], ear_l[2 * d + 1], ear_r[2 * d], ear_r[2 * d + 1]
            left[d] = alpha * left[d] + new * (a * a + b * b + POWER_FLOOR)
            right[d] = alpha * right[d] + new * (c * c + e * e + POWER_FLOOR)
            real[d] = alpha * real[d] + new * (a * c + b * e + POWER_FLOOR)
            imaginary[d] = alpha * imaginary[d] + new * (b * c - a * e)
        for d in range(bins):
            phase_m[d] = _angle(real[d], imaginary[d])
            ratio_m[d] = left[d] / right[d]
    return phase, ratio


@njit(inline="always")
def _angle(x: np.float32, y: np.float32) -> np.float32:
    """atan2 to 2e-7 rad (Abramowitz and Stegun 4.4.49), which unlike the C library's can be vectorised."""
    tangent = min(abs(x), abs(y)) / max(abs(x), abs(y), np.float32(1e-35))
    square = tangent * tangent
    series = np.float32(-0.0161657367) + square * np.float32(0.0028662257)
    series = np.float32(-0.0752896400) + square * (np.float32(0.0429096138) + square * series)
    series = np.float32(-0.1420889944) + square * (np.float32(0.1065626393) + square * series)
    series = np.float32(-0.3333314528) + square * (np.float32(0.1999355085) + square * series)
    angle = tangent + tangent * square * series
    angle = np.float32(np.pi / 2) - angle if abs(y) > abs(x) else angle
    angle = np.float32(np.pi) - angle if x < 0 else angle
    return -angle if y < 0 else angle


@njit(cache=True, fastmath=True, error_model="numpy")
def _cells(phase: Real, level_db: Real, limit_db: np.float32, size: int) -> Integers:
    cells = np.empty(phase.shape, np.int32)
    half, last = np.float32(size / 2), np.float32(size - 1)
    for m in range(phase.shape[0]):
        for d in range(phase.shape[1]):
            row = np.int32(min(max(half + phase[m, d] * (half / np.float32(np.pi)), np.float32(0)), last))
            column = np.int32(min(max(half + level_db[m, d] * (half / limit_db), np.float32(0)), last))
            cells[m, d] = (d * size + row) * size + column
    return cells
