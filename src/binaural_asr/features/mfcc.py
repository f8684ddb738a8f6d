"""Mel-frequency cepstral coefficients, equal to those of Kaldi's compute-mfcc-feats with conf/mfcc.conf."""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit
from scipy import fft

from binaural_asr.arrays import RATE, Complex, Real
from binaural_asr.dsp.stft import frame_blocks
from binaural_asr.settings.features import MfccSettings

HOP = RATE // 100
FULL_SCALE = 32768  # Kaldi works on 16-bit sample values
ENERGY_FLOOR = np.finfo(np.float32).eps


class Mfcc:
    """The linear pieces are attributes, so that uncertainty propagation can push moments through the same ones."""

    def __init__(self, settings: MfccSettings) -> None:
        self.preemphasis = np.float32(settings.preemphasis_coefficient)
        self.window = (FULL_SCALE * np.hamming(int(settings.frame_length * RATE / 1000))).astype(np.float32)
        self.fft_size = 1 << (len(self.window) - 1).bit_length()
        self.frequencies_hz = np.fft.rfftfreq(self.fft_size, 1 / RATE)
        bands, cosines = _mel_bands(settings, self.frequencies_hz), _liftered_dct(settings)
        if settings.use_energy:
            # By Parseval's theorem the frame's energy is one more band.
            energy = np.r_[1, np.full(len(bands) - 2, 2), 1] / self.fft_size
            bands = np.c_[bands, energy]
            cosines[:, 0] = 0
            cosines = np.r_[cosines, np.eye(1, settings.num_ceps)]
        self.bands: Real = bands.astype(np.float32)  # (bins, bands)
        self.cosines: Real = cosines.astype(np.float32)  # (bands, coefficients)

    def spectra(self, blocks: Iterable[Real]) -> Iterator[Complex]:
        """(..., samples) blocks to (..., frames, bins) blocks."""
        for frames in frame_blocks(blocks, len(self.window), HOP):
            rows = np.array(frames, np.float32, order="C").reshape(-1, len(self.window))
            padded = _windowed(rows, self.preemphasis, self.window, self.fft_size)
            yield fft.rfft(padded.reshape(*frames.shape[:-1], -1), overwrite_x=True)

    def cepstra(self, mono: Real) -> Real:
        """(samples,) to (frames, coefficients)."""
        energies = [np.abs(spectra) ** 2 @ self.bands for spectra in self.spectra([mono])]
        return np.log(np.maximum(np.concatenate([self.bands[:0], *energies]), ENERGY_FLOOR)) @ self.cosines


@njit(cache=True, fastmath=True)
def _windowed(frames: Real, preemphasis: np.float32, window: Real, size: int) -> Real:
    """Each frame less its mean, pre-emphasised, windowed and padded with zeros."""
    padded = np.zeros((len(frames), size), np.float32)
    for m in range(len(frames)):
        total = np.float32(0)
        for n in range(len(window)):
            total += frames[m, n]
        mean = total / np.float32(len(window))
        padded[m, 0] = window[0] * (np.float32(1) - preemphasis) * (frames[m, 0] - mean)
        for n in range(len(window) - 1):
            padded[m, n + 1] = window[n + 1] * (frames[m, n + 1] - mean - preemphasis * (frames[m, n] - mean))
    return padded


def _mel_bands(settings: MfccSettings, frequencies_hz: Real) -> Real:
    knots = np.linspace(_mel(settings.low_freq), _mel(settings.top_hz), settings.num_mel_bins + 2)
    distance = np.abs(_mel(frequencies_hz)[:, None] - knots[1:-1]) / (knots[1] - knots[0])
    return np.maximum(1 - distance, 0)


def _mel(frequency_hz: Real | float) -> Real:
    return 1127 * np.log1p(np.asarray(frequency_hz) / 700)


def _liftered_dct(settings: MfccSettings) -> Real:
    lifter = 1 + settings.cepstral_lifter / 2 * np.sin(np.pi * np.arange(settings.num_ceps) / settings.cepstral_lifter)
    return fft.dct(np.eye(settings.num_mel_bins), norm="ortho")[:, : settings.num_ceps] * lifter
