"""The binaural processor; Meutzner et al., sections 3 and 4.2."""

from collections.abc import Iterable, Iterator

import numpy as np

from binaural_asr.arrays import Audio, Complex, Integers, Real
from binaural_asr.dsp.smoothing import smooth_in_place
from binaural_asr.dsp.stft import Stft
from binaural_asr.frontends.interaural import InterauralCues, psd_smoothing
from binaural_asr.settings.front_ends import BinauralMaskSettings
from binaural_asr.spatial import Context


def count_histograms(mixtures: Iterable[tuple[Audio, Audio]], settings: BinauralMaskSettings) -> Integers:
    """H^t and H^a of (speech, noise) pairs, as one (2, bins, phase, level) array."""
    stft, size = Stft(settings.fft_size, settings.hop), settings.histogram_bins
    bins = len(stft.frequencies_hz)
    counts = np.zeros((bins * size * size, 2), np.int64)  # cells where noise dominates, and where speech does
    alpha = np.full(bins, psd_smoothing(settings), np.float32)
    for speech, noise in mixtures:
        spectra = stft.analyse(np.concatenate([speech + noise, speech.sum(axis=0, keepdims=True)]))
        speech_power, noise_power = np.abs(spectra[2]) ** 2, np.abs(spectra[0] + spectra[1] - spectra[2]) ** 2
        for power in speech_power, noise_power:
            smooth_in_place(power, alpha, np.zeros(bins, np.float32))
        is_target = speech_power > 10 ** (settings.local_snr_db / 10) * noise_power  # eq. 4.16
        cells = 2 * InterauralCues(settings).cells(spectra[:2]) + is_target
        np.add.at(counts.reshape(-1), cells.T.ravel(), 1)  # bin by bin, so that each histogram stays in the cache
    return np.stack([counts[:, 1], counts.sum(axis=1)]).reshape(2, bins, size, size)


def target_posterior(histograms: Real, min_count: float) -> Real:
    """The look-up table of eq. 3.9, from the talkers' mean H^t and H^a."""
    target, mixture = histograms
    return np.divide(target, mixture, out=np.zeros(target.shape, np.float32), where=mixture > min_count)


class BinauralProcessor:
    """Weights both ears by the smoothed posterior that a bin holds the target."""

    def __init__(self, settings: BinauralMaskSettings, posterior: Real) -> None:
        self.settings = settings
        self.stft = Stft(settings.fft_size, settings.hop)
        self.log_masks = np.log(np.maximum(posterior, settings.floor), dtype=np.float32).ravel()  # eq. 3.10

        # Eq. 3.11-3.14 are linear in the log mask, and all high quefrencies share one constant. So the whole log mask
        # is smoothed with that, and only the few low quefrencies are transformed, to be corrected.
        edges, constants = settings.quefrency_edges, np.array(settings.cepstral_smoothing, np.float32)
        quefrencies, bins = np.arange(max(edges, default=0)), np.arange(settings.fft_size // 2 + 1)
        cosines = np.cos(2 * np.pi * np.outer(quefrencies, bins) / settings.fft_size)
        mirrored = np.where((bins == 0) | (bins == bins[-1]), 1, 2)
        self.to_cepstrum = np.ascontiguousarray((cosines * mirrored / settings.fft_size).T, np.float32)
        self.to_spectrum = (cosines * mirrored[quefrencies, None]).astype(np.float32)
        self.low_betas = constants[np.searchsorted(edges, quefrencies, side="right")]
        self.high_betas = np.full(len(bins), constants[-1])

    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        masked = (spectra * mask for spectra, mask in self.masks(blocks))  # eq. 3.15
        return self.stft.synthesise_blocks(masked)

    def masks(self, blocks: Iterable[Audio]) -> Iterator[tuple[Complex, Real]]:
        """Blocks of (2, frames, bins) spectra, each with its smoothed (frames, bins) mask."""
        cues = InterauralCues(self.settings)
        low_state, high_state = np.zeros_like(self.low_betas), np.zeros_like(self.high_betas)
        for spectra in self.stft.analyse_blocks(block[:2] for block in blocks):
            log_mask = self.log_masks.take(cues.cells(spectra), mode="clip")
            low = log_mask @ self.to_cepstrum
            smooth_in_place(low, self.low_betas, low_state)
            smooth_in_place(log_mask, self.high_betas, high_state)
            log_mask += (low - log_mask @ self.to_cepstrum) @ self.to_spectrum
            yield spectra, np.exp(log_mask, out=log_mask)
