"""Spectro-temporal Gabor filter bank features (Schädler, Meyer and Kollmeier 2012), as in the authors' program, v3.0.

With its edge correction, each feature is a fixed linear map of 39 log-mel frames. The maps of one temporal modulation
frequency are made of only three time courses (an envelope, and its products with a cosine and a sine), so filtering
is one small matrix product along time and one along frequency.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, special

from binaural_asr.arrays import RATE, Complex, Real
from binaural_asr.dsp.stft import FRAMES_AT_ONCE, frame_blocks

HALF_WAVES = 3.5  # under each envelope
SPECTRAL_SPACING, TEMPORAL_SPACING = 0.3, 0.2
MAX_FRAMES = 40  # the widest temporal envelope
CONTEXT = MAX_FRAMES // 2 - 1  # frames to either side
QUANTILES = 100


def gabor_features(mono: Real, rate: int = RATE) -> Real:
    """(samples,) to (frames, 455) float32, a frame every 10 ms; 311 dimensions at 8 kHz."""
    return gabor_filter(log_mel(mono.astype(np.float32, copy=False), rate))


def log_mel(mono: Real, rate: int = RATE) -> Real:
    """(samples,) to (frames, bands) in dB, with full scale at 130; in the precision of the input."""
    window, triangles = (array.astype(mono.dtype) for array in _mel_analysis(rate))
    bands = [np.zeros((0, triangles.shape[1]), mono.dtype)]
    for frames in frame_blocks([mono], len(window), round(0.01 * rate)):
        padded = np.zeros((len(frames), 2 * (len(triangles) - 1)), mono.dtype)
        np.multiply(frames, window, out=padded[:, : len(window)])
        bands.append(np.abs(fft.rfft(padded, overwrite_x=True)) @ triangles)
    return 130 + 20 * np.log10(np.clip(np.concatenate(bands), 10 ** (-150 / 20), 1))


def gabor_filter(spectrogram: Real) -> Real:
    """(frames, bands) to (frames, features): by temporal frequency, then spectral frequency, then band."""
    frames, bands = spectrogram.shape
    time_courses, mixers = _factored_bank(bands, spectrogram.dtype.name)
    features = np.empty((frames, sum(mixer.shape[1] for mixer in mixers)), spectrogram.dtype)
    if not frames:
        return features
    padded = spectrogram[np.arange(-CONTEXT, frames + CONTEXT).clip(0, frames - 1)]
    windows = sliding_window_view(padded, 2 * CONTEXT + 1, axis=0).swapaxes(1, 2)  # (frames, taps, bands)
    for first in range(0, frames, FRAMES_AT_ONCE):
        block = slice(first, first + FRAMES_AT_ONCE)
        filtered = (time_courses @ windows[block]).reshape(-1, len(time_courses) * bands)
        source = target = 0
        for mixer in mixers:
            inputs, outputs = mixer.shape
            np.matmul(filtered[:, source : source + inputs], mixer, out=features[block, target : target + outputs])
            source, target = source + inputs, target + outputs
    return features


def equalise_histograms(features: Real) -> Real:
    """Map each dimension of one utterance's (frames, features) onto a Gaussian of variance about 0.5."""
    frames = len(features)
    if not frames:
        return features
    ordered = np.sort(features.T, axis=1).astype(float)
    ranks = (np.linspace(0, 1, QUANTILES) * frames - 0.5).clip(0, frames - 1)  # Hazen's rule
    lower, upper = ordered[:, np.floor(ranks).astype(int)], ordered[:, np.ceil(ranks).astype(int)]
    quantiles = lower + ranks % 1 * (upper - lower)
    rising = np.diff(quantiles, prepend=-np.inf) > 0
    targets = np.linspace(1, frames, QUANTILES) / (frames + 1)
    uniform = np.full(ordered.shape, 0.5)
    for index in np.flatnonzero(rising[:, 1:].any(axis=1)):
        uniform[index] = np.interp(features[:, index], quantiles[index, rising[index]], targets[rising[index]])
    return special.erfinv(2 * uniform.T - 1).astype(features.dtype, order="C")


@cache
def _mel_analysis(rate: int) -> tuple[Real, Real]:
    """The window, scaled for the transform, and the (bins, bands) triangles."""
    window = np.hamming(round(0.025 * rate))
    size = 1 << (len(window) - 1).bit_length()
    lowest, at_4_khz, highest = 2595 * np.log10(1 + np.array([64, 4000, min(rate / 2, 12_000)]) / 700)
    step = (at_4_khz - lowest) / 24
    knots_mel = lowest + step * np.arange(int((highest - lowest) / step + 1e-9) + 1)
    knots = np.floor(700 * (10 ** (knots_mel / 2595) - 1) * size / rate + 0.5) - 1  # one bin low, as in the reference
    triangles = [np.interp(np.arange(size // 2 + 1), three, [0, 1, 0]) for three in sliding_window_view(knots, 3)]
    return window / np.sqrt(np.mean(window**2)) / size, np.stack(triangles, axis=1)


@cache
def _factored_bank(bands: int, dtype: str) -> tuple[Real, list[Real]]:
    """(courses, taps) time courses; for each temporal frequency, a (its courses * bands, its features) matrix."""
    spectral = _modulation_frequencies(3 * bands, SPECTRAL_SPACING)
    time_courses, mixers = [], []
    for temporal in _modulation_frequencies(MAX_FRAMES, TEMPORAL_SPACING):
        signed = [-omega for omega in spectral[:0:-1]] + spectral if temporal else spectral
        maps = np.concatenate([_linear_maps(omega, temporal, bands) for omega in signed])
        flat = maps.reshape(-1, maps.shape[-1])
        # The edge correction has further harmonics, too weak to show in single precision.
        courses = np.linalg.eigh(flat.T @ flat)[1][:, -3 if temporal else -1 :]
        time_courses.append(courses.T)
        mixers.append(np.ascontiguousarray((maps @ courses).T, dtype).reshape(-1, len(maps)))
    return np.ascontiguousarray(np.concatenate(time_courses), dtype), mixers


def _modulation_frequencies(widest: int, spacing: float) -> list[float]:
    """Ascending from 0 to pi / 2, in radians a band or frame."""
    overlap = 4 * spacing / HALF_WAVES
    omegas = [np.pi / 2]
    while (lower := omegas[0] * (1 - overlap) / (1 + overlap)) > np.pi * HALF_WAVES / widest:
        omegas.insert(0, lower)
    return [0.0, *omegas]


def _linear_maps(spectral: float, temporal: float, bands: int) -> Real:
    """(representative bands, bands, taps): one filter's weights on the frames around a frame."""
    (spectral_envelope, spectral_wave), (temporal_envelope, temporal_wave) = (
        _axis(spectral, 3 * bands),
        _axis(temporal, MAX_FRAMES),
    )
    envelope = np.outer(spectral_envelope, temporal_envelope)
    gabor = np.outer(spectral_wave, temporal_wave)
    gabor = gabor - envelope * gabor.mean() / envelope.mean() if spectral or temporal else envelope * (1 + 1j)
    gabor /= np.abs(fft.fft2(gabor)).max()

    height, width = gabor.shape
    stride = max(1, height // 4)
    centres = np.arange(bands // 2 % stride, bands, stride)
    padded = np.pad(gabor, [(bands, bands), (CONTEXT - width // 2,) * 2])
    placed = padded[bands + height // 2 + centres[:, None] - np.arange(bands), ::-1]  # reversed: a convolution
    if not (spectral or temporal):
        return placed.real
    # A filter that overhangs the bands has a mean again; take off its response to the local level.
    local_mean = np.abs(placed) / np.abs(placed).sum(axis=(1, 2), keepdims=True)
    return placed.real - local_mean * placed.real.sum(axis=(1, 2), keepdims=True)


def _axis(omega: float, widest: int) -> tuple[Real, Complex]:
    """A Hann envelope, and the complex wave under it."""
    width = np.pi * HALF_WAVES / abs(omega) if omega else widest
    reach = int(np.ceil(width / 2)) - 1
    offsets = np.arange(-reach, reach + 1)
    envelope = 0.5 + 0.5 * np.cos(2 * np.pi * offsets / width)
    wave: Complex = np.exp(1j * omega * offsets)
    return envelope, wave * envelope
