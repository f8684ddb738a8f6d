"""Log-mel planes: several views of one scene, which a network compares cell by cell."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numba import njit
from scipy import fft

from binaural_asr.arrays import Audio, Complex, Real
from binaural_asr.dsp.stft import Stft, frame_blocks
from binaural_asr.features.mfcc import HOP, Mfcc
from binaural_asr.settings.features import MfccSettings

STFT = Stft(512, 128)
"""Its window and bins are those of all planes, at any hop."""
SHORT_WINDOW = np.pad(np.hanning(161)[:-1], (STFT.size - 160) // 2).astype(np.float32)
"""10 ms in the middle of a frame. The whole frame blurs the bursts and gaps that tell consonants apart."""
FLOOR = 1e-6
"""Of each plane, against the mean power of the first."""
TINY = np.float32(1e-18)
SLOW, FAST = np.float32(0.97), np.float32(0.8)
"""What the noise cancellers remember from one frame to the next."""


@cache
def mel_bands(count: int) -> Real:
    """(bins, bands) triangles."""
    return Mfcc(MfccSettings(num_mel_bins=count, num_ceps=1, low_freq=60)).bands


def frame_spectra(blocks: Iterable[Audio]) -> Complex:
    """(channels, frames, bins) at 100 frames a second; at least one frame."""
    audio = np.concatenate(list(blocks), axis=1)
    frames = frame_blocks([np.pad(audio, ((0, 0), (0, max(STFT.size - audio.shape[1], 0))))], STFT.size, HOP)
    return np.concatenate([fft.rfft(block * STFT.window, overwrite_x=True) for block in frames], axis=1)


def power(spectra: Complex) -> Real:
    return spectra.real**2 + spectra.imag**2


def log_planes(energies: Real, others: Sequence[Real] = ()) -> Real:
    """(planes, frames, bands) to (frames, bands, planes): the first against its mean power, the rest against it."""
    mean = energies[0].mean()
    logs = np.log(energies + (FLOOR * mean + TINY))
    logs[1:] -= logs[0]
    logs[0] -= np.log(mean + TINY)
    return np.stack([*logs, *others], axis=-1)


def ear_planes(ears: Complex, bands: int) -> Real:
    """(2, frames, bins) spectra to (frames, bands, 10). They favour a talker ahead, but lose none elsewhere."""
    *energies, cleanest, left, right, quadrature = _ear_powers(ears[0], ears[1]) @ mel_bands(bands)
    short = fft.rfft(fft.irfft(ears) * SHORT_WINDOW, overwrite_x=True)
    energies += list(_sum_powers(short[0], short[1]) @ mel_bands(bands))
    level_difference = np.log((left + TINY) / (right + TINY))
    return log_planes(np.stack([cleanest, *energies]), [level_difference, quadrature / (left + right + TINY)])


@njit(inline="always")
def _ahead(sum_power: np.float32, difference_power: np.float32) -> np.float32:
    """Near 1 where the ears hear the same."""
    return (sum_power / (sum_power + difference_power + TINY)) ** 8


@njit(cache=True, fastmath=True, error_model="numpy")
def _sum_powers(left: Complex, right: Complex) -> Real:
    """(2, frames, bins): the ears' sum, plain and masked."""
    powers = np.empty((2, *left.shape), np.float32)
    for t in range(left.shape[0]):
        for f in range(left.shape[1]):
            s, d = left[t, f] + right[t, f], left[t, f] - right[t, f]
            powers[0, t, f] = total = s.real**2 + s.imag**2
            powers[1, t, f] = total * _ahead(total, d.real**2 + d.imag**2)
    return powers


@njit(cache=True, fastmath=True, error_model="numpy")
def _ear_powers(left: Complex, right: Complex) -> Real:
    """(9, frames, bins). With the ears' sum s and difference d, a canceller's output is s - d <a s d*> / <a d d*>.

    The means <> run both ways in time, and the weight a favours cells that a talker ahead cannot explain.
    """
    frames, bins = left.shape
    one = np.float32(1)
    powers = np.empty((9, frames, bins), np.float32)
    cells = np.empty((frames, 2, bins), np.float32)  # s d*
    terms = np.empty((frames, 3 * bins), np.float32)
    for t in range(frames):
        for f in range(bins):
            x, y = left[t, f], right[t, f]
            powers[6, t, f], powers[7, t, f] = x.real**2 + x.imag**2, y.real**2 + y.imag**2
            powers[8, t, f] = x.imag * y.real - x.real * y.imag
            powers[0, t, f] = (x.real + y.real) ** 2 + (x.imag + y.imag) ** 2
            powers[1, t, f] = (x.real - y.real) ** 2 + (x.imag - y.imag) ** 2
        for f in range(bins):
            cells[t, 0, f], cells[t, 1, f] = powers[6, t, f] - powers[7, t, f], -(powers[8, t, f] + powers[8, t, f])
        for f in range(bins):
            powers[2, t, f] = _ahead(powers[0, t, f], powers[1, t, f])
            weight = one - powers[2, t, f]
            terms[t, f], terms[t, bins + f] = weight * cells[t, 0, f], weight * cells[t, 1, f]
            terms[t, 2 * bins + f] = weight * powers[1, t, f]
    for plane, memory in (3, SLOW), (4, FAST):
        sums, later = terms.copy(), np.zeros(3 * bins, np.float32)
        for t in range(1, frames):
            for f in range(3 * bins):
                sums[t, f] += memory * sums[t - 1, f]
        for t in range(frames - 1, -1, -1):
            for f in range(3 * bins):
                sums[t, f] += later[f]
                later[f] = memory * (later[f] + terms[t, f])
            for f in range(bins):
                inverse = one / (sums[t, 2 * bins + f] + TINY)
                real, imaginary = sums[t, f] * inverse, sums[t, bins + f] * inverse
                removed = real * cells[t, 0, f] + imaginary * cells[t, 1, f]
                added = (real**2 + imaginary**2) * powers[1, t, f]
                powers[plane, t, f] = abs(powers[0, t, f] - removed - removed + added)
    for t in range(frames):
        for f in range(bins):
            powers[5, t, f] = powers[2, t, f] * powers[4, t, f]
            powers[2, t, f] *= powers[0, t, f]
    return powers
