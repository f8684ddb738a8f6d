"""The sample-by-sample filters of Dietz, Ewert and Hohmann's (2011) binaural model, for twelve bands at a time.

Coefficients and memories share one record of fixed shape, which lets the compiler run the bands side by side.
"""

from typing import Any

import numpy as np
from numba import njit

from binaural_asr.arrays import RATE, Real

BANDS = 12
LANES = 2 * BANDS  # the left ear's bands, then the right ear's
COMPRESSION = 0.4

SNAPSHOT = ("transfer_real", "transfer_imag", "magnitude", "frequency", "smooth_frequency", "level_left", "level_right")
"""What is read out of each band: the smoothed interaural transfer function and its smoothed magnitude, the
instantaneous frequency in radians a sample, the same smoothed, and each ear's compressed level."""

_BANK = np.dtype(
    [
        ("middle_ear_memory", "f8", (2, 2, 2)),
        ("gammatone", "f8", (3, LANES)),
        ("gammatone_memory", "f8", (4, 2, LANES)),
        ("hair_cell_memory", "f8", (5, LANES)),
        ("band_pass", "f8", (3, LANES)),
        ("band_pass_memory", "f8", (2, 2, LANES)),
        ("level_memory", "f8", (2, LANES)),
        ("levels", "f8", (LANES,)),
        ("previous", "f8", (2, LANES)),
        ("advance", "f8", (LANES,)),
        ("smoothing", "f8", (BANDS,)),
        ("smoothed", "f8", (5, BANDS)),
    ]
)
_EPSILON = float(np.finfo(np.float64).eps)
_TINY = 1e-30  # stands in for zero under a logarithm or a division


class Periphery:
    """Up to twelve bands of both ears, starting from rest. Successive calls continue the same signal."""

    def __init__(self, centres_hz: Real, carriers_hz: Real, widths_hz: Real) -> None:
        """Each gammatone band's hair-cell output is filtered again around its carrier, with the given width."""
        self._bands = len(centres_hz)
        centres, carriers, widths = (np.tile(np.resize(hz, BANDS), 2) for hz in (centres_hz, carriers_hz, widths_hz))
        self._bank = bank = np.zeros(1, _BANK)
        bank["gammatone"] = _resonator(centres, np.exp(-2 * np.pi * (3.2 / np.pi) * (24.7 + centres / 9.265) / RATE))
        edge = 10**-0.5  # each of the two sections is 5 dB down at the band's edges (Hohmann 2002)
        p = (2 * edge * np.cos(np.pi * widths / RATE) - 2) / (1 - edge)
        bank["band_pass"] = _resonator(carriers, -p / 2 - np.sqrt(p**2 / 4 - 1))
        bank["smoothing"] = np.exp(-carriers[:BANDS] / (5 * RATE))  # a time constant of five cycles

    def snapshots(self, frames: Real) -> Real:
        """(2, frames, step) audio to (2, SNAPSHOT, frames, bands): the state after each frame's first two samples."""
        _, count, step = frames.shape
        rectified = np.empty((count * step, LANES), np.float32)
        _basilar_membrane(np.array(frames, np.float64, order="C").reshape(2, -1), self._bank, rectified)
        np.log(rectified, out=rectified)  # NumPy's log and exp use vector instructions; its power does not
        rectified *= COMPRESSION
        compressed = np.exp(rectified, out=rectified)
        snapshots = np.empty((2, len(SNAPSHOT), count, BANDS))
        _binaural_stage(compressed, self._bank, step, snapshots)
        return snapshots[..., : self._bands]


def _butterworth(cutoff_hz: float, high_pass: bool = False) -> tuple[float, ...]:
    """b0, b1, b2, a1, a2 of a second-order section, by the bilinear transform."""
    k = np.tan(np.pi * cutoff_hz / RATE)
    numerator = [1, -2, 1] if high_pass else [k**2, 2 * k**2, k**2]
    return tuple(np.array([*numerator, 2 * (k**2 - 1), 1 - np.sqrt(2) * k + k**2]) / (1 + np.sqrt(2) * k + k**2))


def _resonator(centres_hz: Real, radius: Real) -> Real:
    """Gain, and the pole's real and imaginary parts, of a complex section with unit gain at its centre."""
    pole = radius * np.exp(2j * np.pi * centres_hz / RATE)
    return np.stack([1 - radius, pole.real, pole.imag])


_MIDDLE_EAR = _butterworth(2000), _butterworth(500, high_pass=True)
_LEVEL = _butterworth(30)
_HAIR_CELL = 1 / (1 + 1 / np.tan(np.pi * 2000 / RATE))  # b0 of a first-order Butterworth low-pass; a1 = 2 b0 - 1

_kernel = njit(cache=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"})
_inline = njit(error_model="numpy", fastmath={"contract", "nnan", "nsz"}, forceinline=True)


@_inline
def _biquad(x: float, coefficients: tuple[float, ...], memory: Real, lane: int) -> float:
    y = coefficients[0] * x + memory[0, lane]
    memory[0, lane] = coefficients[1] * x - coefficients[3] * y + memory[1, lane]
    memory[1, lane] = coefficients[2] * x - coefficients[4] * y
    return y


@_inline
def _resonate(x: complex, coefficients: Real, memory: Real, lane: int) -> complex:
    gain, pole = coefficients[0, lane], complex(coefficients[1, lane], coefficients[2, lane])
    y = complex(gain * x.real, gain * x.imag) + pole * complex(memory[0, lane], memory[1, lane])
    memory[0, lane], memory[1, lane] = y.real, y.imag
    return y


@_inline
def _angle(z: complex) -> float:
    """np.angle to 2e-8 (Abramowitz and Stegun, 4.4.49); a library call here would triple the model's time."""
    x, y = abs(z.real), abs(z.imag)
    t = min(x, y) / (max(x, y) + _TINY**2)
    s = t * t
    tail = 0.1065626393 + s * (-0.0752896400 + s * (0.0429096138 + s * (-0.0161657367 + s * 0.0028662257)))
    angle = t * (1 + s * (-0.3333314528 + s * (0.1999355085 + s * (-0.1420889944 + s * tail))))
    angle = np.pi / 2 - angle if y > x else angle
    angle = np.pi - angle if z.real < 0 else angle
    return -angle if z.imag < 0 else angle


@_kernel
def _basilar_membrane(audio: Real, banks: Any, rectified: Real) -> None:
    """Middle ear, gammatone filters and half-wave rectification."""
    bank = banks[0]
    for n in range(audio.shape[1]):
        for ear in range(2):
            x = audio[ear, n]
            for section in range(2):
                x = _biquad(x, _MIDDLE_EAR[section], bank.middle_ear_memory[section], ear)
            audio[ear, n] = x
        left, right = audio[0, n], audio[1, n]
        for lane in range(LANES):
            band = complex(left if lane < BANDS else right)
            for section in range(4):
                band = _resonate(band, bank.gammatone, bank.gammatone_memory[section], lane)
            rectified[n, lane] = max(2 * band.real, _TINY)


@_kernel
def _binaural_stage(compressed: Real, banks: Any, step: int, snapshots: Real) -> None:
    """Hair cells, the complex band-pass and the smoothed comparison of the ears."""
    bank = banks[0]
    output, smoothed = bank.band_pass_memory[1], bank.smoothed
    for n in range(len(compressed)):
        for lane in range(LANES):
            x = np.float64(compressed[n, lane])
            for section in range(5):
                y = _HAIR_CELL * x + bank.hair_cell_memory[section, lane]
                bank.hair_cell_memory[section, lane] = _HAIR_CELL * x - (2 * _HAIR_CELL - 1) * y
                x = y
            bank.levels[lane] = _biquad(x, _LEVEL, bank.level_memory, lane)
            once = _resonate(complex(x), bank.band_pass, bank.band_pass_memory[0], lane)
            _resonate(once, bank.band_pass, output, lane)
        for lane in range(LANES):
            now = complex(output[0, lane], output[1, lane])
            bank.advance[lane] = _angle(now * complex(bank.previous[0, lane], -bank.previous[1, lane]))
            bank.previous[0, lane], bank.previous[1, lane] = now.real, now.imag
        for band in range(BANDS):
            left, right = band, band + BANDS
            transfer = complex(output[0, right], output[1, right]) * complex(output[0, left], -output[1, left])
            magnitude = np.sqrt(transfer.real * transfer.real + transfer.imag * transfer.imag)
            frequency = max((bank.advance[left] + bank.advance[right]) / 2, _EPSILON)
            share = 1 - bank.smoothing[band]
            smoothed[0, band] += share * (transfer.real - smoothed[0, band])
            smoothed[1, band] += share * (transfer.imag - smoothed[1, band])
            smoothed[2, band] += share * (magnitude - smoothed[2, band])
            smoothed[3, band] = frequency
            smoothed[4, band] += share * (frequency - smoothed[4, band])
        frame, offset = divmod(n, step)
        if offset < 2:
            for band in range(BANDS):
                for row in range(5):
                    snapshots[offset, row, frame, band] = smoothed[row, band]
                snapshots[offset, 5, frame, band] = bank.levels[band]
                snapshots[offset, 6, frame, band] = bank.levels[band + BANDS]
