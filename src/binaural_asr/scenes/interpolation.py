"""Responses for directions between the measured ones.

Averaging two neighbours would comb-filter the direct sound, which reaches each microphone at different times in the
two. So the direct sound is aligned, averaged and given the delay in between. Reverberation has no one delay; it is
averaged as it is, and scaled to make up for the energy that unrelated tails lose in an average.
"""

import math

import numpy as np
from scipy import fft

from binaural_asr.arrays import Real
from binaural_asr.spatial import Responses

DIRECT_TAPS = 48  # after the onset
FADE_TAPS = 32
ENERGY_BLOCK_TAPS = 256
ONSET_SHARE_OF_PEAK = 0.3
LAG_STEPS_PER_TAP = 32


def interpolate(responses: Responses, step_deg: float) -> Responses:
    """Responses at each multiple of `step_deg` within the measured arc, or all round if that was measured."""
    measured_deg, filters = responses.azimuths_deg, responses.filters
    if len(measured_deg) == 1:
        return responses
    if measured_deg[0] + 360 - measured_deg[-1] <= np.diff(measured_deg).max() + 0.01:
        measured_deg = np.r_[measured_deg[-1] - 360, measured_deg, measured_deg[0] + 360]
        filters = np.concatenate([filters[-1:], filters, filters[:1]])
    steps = np.arange(math.ceil(measured_deg[0] / step_deg - 1e-6), math.floor(measured_deg[-1] / step_deg + 1e-6) + 1)
    azimuths_deg = steps * float(step_deg)
    azimuths_deg = azimuths_deg[(azimuths_deg >= -180) & (azimuths_deg < 180)]
    positions = np.interp(azimuths_deg, measured_deg, np.arange(len(measured_deg)))
    gaps = np.minimum(positions.astype(int), len(measured_deg) - 2)
    result = np.empty((len(azimuths_deg), *filters.shape[1:]), np.float32)
    for gap in np.unique(gaps):
        result[gaps == gap] = _between(filters[gap : gap + 2], (positions[gaps == gap] - gap).astype(np.float32))
    return Responses(azimuths_deg, result)


def _between(pair: Real, shares: Real) -> Real:
    """From two neighbours (2, channels, taps) and the second one's shares, (shares, channels, taps)."""
    peaks = np.abs(pair).max(axis=1)
    onset = (peaks >= ONSET_SHARE_OF_PEAK * peaks.max(axis=1, keepdims=True)).argmax(axis=1).max()
    taps = np.arange(pair.shape[-1], dtype=np.float32)
    end = int(onset) + DIRECT_TAPS + FADE_TAPS
    direct = pair * np.clip((end - taps) / FADE_TAPS, 0, 1)
    result = _average_keeping_energy(pair - direct, shares)
    aligned = _average_aligned(direct[..., :end], shares)[..., : pair.shape[-1]]
    result[..., : aligned.shape[-1]] += aligned
    return result


def _average_aligned(pair: Real, shares: Real) -> Real:
    size = 2 * fft.next_fast_len(pair.shape[-1] + FADE_TAPS, real=True)
    first, second = fft.rfft(pair, size)
    correlation = fft.irfft(second * first.conj(), size * LAG_STEPS_PER_TAP)
    lags = fft.fftfreq(size * LAG_STEPS_PER_TAP, 1 / size)[correlation.argmax(axis=-1)]
    lag_phases = 2 * np.pi * lags[:, None] * fft.rfftfreq(size)
    share = shares[:, None, None]
    average = (1 - share) * first + share * second * np.exp(1j * lag_phases)
    return fft.irfft(average * np.exp(-1j * share * lag_phases), size)[..., : size // 2]


def _average_keeping_energy(pair: Real, shares: Real) -> Real:
    """Block by block, since neighbours are less alike the later the reflections."""
    _, channels, taps = pair.shape
    padded = np.pad(pair, ((0, 0), (0, 0), (0, -taps % ENERGY_BLOCK_TAPS)))
    blocks = padded.reshape(2, channels, -1, ENERGY_BLOCK_TAPS)
    products = np.einsum("icbt,jcbt->ijb", blocks, blocks)
    weights = np.stack([1 - shares, shares], axis=1)
    wanted, got = np.einsum("si,iib->sb", weights, products), np.einsum("si,sj,ijb->sb", weights, weights, products)
    gains = np.sqrt(wanted / np.maximum(got, wanted / 4 + 1e-30)).repeat(ENERGY_BLOCK_TAPS, axis=1)
    return np.tensordot(weights, pair, axes=1) * gains[:, None, :taps]
