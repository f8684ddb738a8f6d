"""Stationary noise that comes from all measured directions at once."""

from collections.abc import Iterable

import numpy as np
from scipy import fft

from binaural_asr.arrays import Audio, Complex, Real
from binaural_asr.dsp.stft import Stft
from binaural_asr.scenes.mixing import at_level
from binaural_asr.spatial import Responses

BANDS = 512


def long_term_spectrum(sounds: Iterable[Real]) -> Real:
    """The power in each of BANDS equal bands, with every (samples,) sound at the same level."""
    stft = Stft(2 * BANDS, BANDS)
    power = np.zeros(BANDS + 1)
    for sound in sounds:
        power += (np.abs(stft.analyse(at_level(sound, 1).astype(np.float32)[None])[0]) ** 2).sum(axis=0)
    return (power[:-1] + power[1:]) / 2


class DiffuseField:
    """Independent noises of one spectrum from every direction.

    Their sum is Gaussian, so it is drawn from its covariance in each band, at the cost of one noise a channel.
    """

    def __init__(self, responses: Responses, spectrum: Real) -> None:
        _, channels, taps = responses.filters.shape
        bins_per_band = -(-taps // (2 * BANDS))
        covariance = np.zeros((BANDS, channels, channels), complex)
        for filters in responses.filters:
            bins = fft.rfft(filters.astype(float), 2 * BANDS * bins_per_band)[:, :-1]
            bands = bins.reshape(channels, BANDS, bins_per_band).transpose(1, 0, 2)
            covariance += bands @ bands.conj().transpose(0, 2, 1)
        powers, vectors = np.linalg.eigh(covariance * spectrum[:, None, None])
        amplitudes = np.sqrt(np.maximum(powers, 0) / (powers.max() or 1))
        self._root: Complex = ((vectors * amplitudes[:, None]) @ vectors.conj().transpose(0, 2, 1)).astype(np.complex64)

    def draw(self, rng: np.random.Generator, samples: int) -> Audio:
        """(channels, at least `samples`) at level 1. Its end joins its start smoothly."""
        channels, bins_per_band = self._root.shape[1], fft.next_fast_len(-(-samples // (2 * BANDS)), real=True)
        white = rng.standard_normal((BANDS, channels, 2 * bins_per_band), np.float32).view(np.complex64)
        spectra = (self._root @ white).transpose(1, 0, 2).reshape(channels, -1)
        return at_level(fft.irfft(spectra, 2 * spectra.shape[1]), 1).astype(np.float32, copy=False)
