"""The binaural processor; Meutzner et al., sections 3 and 4.2."""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit

from binaural_asr.arrays import Audio, Complex, Integers, Real
from binaural_asr.dsp.smoothing import smooth_in_place
from binaural_asr.dsp.stft import Stft
from binaural_asr.frontends.interaural import InterauralCues, psd_smoothing
from binaural_asr.settings.front_ends import BinauralMaskSettings
from binaural_asr.spatial import Context

FRAMES_COUNTED_AT_ONCE = 10_000


def count_histograms(mixtures: Iterable[tuple[Audio, Audio]], settings: BinauralMaskSettings) -> Integers:
    """H^t and H^a of (speech, noise) pairs, as one (2, bins, phase, level) array."""
    shape = settings.fft_size // 2 + 1, settings.histogram_bins, settings.histogram_bins
    counts = np.zeros((*shape, 2), np.int32)  # where noise dominates, and where speech does
    for places in _batches(_places(speech, noise, settings) for speech, noise in mixtures):
        _count(counts.ravel(), places.ravel())
    return np.stack([counts[..., 1], counts[..., 0] + counts[..., 1]])


def _places(speech: Audio, noise: Audio, settings: BinauralMaskSettings) -> Integers:
    """(bins, frames) indices into the flattened counts."""
    spectra = Stft(settings.fft_size, settings.hop).analyse(np.concatenate([speech + noise, speech[:1] + speech[1:]]))
    speech_power, noise_power = np.abs(spectra[2]) ** 2, np.abs(spectra[0] + spectra[1] - spectra[2]) ** 2
    excess = speech_power - 10 ** (settings.local_snr_db / 10) * noise_power
    alpha = np.full(excess.shape[1], psd_smoothing(settings), np.float32)
    smooth_in_place(excess, alpha, np.zeros_like(alpha))
    return np.ascontiguousarray((2 * InterauralCues(settings).cells(spectra[:2]) + (excess > 0)).T)  # eq. 4.16


def _batches(places: Iterable[Integers]) -> Iterator[Integers]:
    """Many frames are counted bin by bin, so that each bin's histogram stays in the cache."""
    batch, frames = [], 0
    for each in places:
        batch.append(each)
        if (frames := frames + each.shape[1]) >= FRAMES_COUNTED_AT_ONCE:
            yield np.concatenate(batch, axis=1)
            batch, frames = [], 0
    if batch:
        yield np.concatenate(batch, axis=1)


@njit(cache=True)
def _count(counts: Integers, places: Integers) -> None:
    for place in places:
        counts[place] += 1


def target_posterior(histograms: Real, min_count: float) -> Real:
    """The look-up table of eq. 3.9, from the talkers' mean H^t and H^a."""
    target, mixture = histograms
    return np.divide(target, mixture, out=np.zeros(target.shape, np.float32), where=mixture > min_count)


class BinauralProcessor:
    """Weights both ears by the smoothed posterior that a bin holds the target.

    mono: give only the mean of the two outputs, which saves one inverse transform.
    """

    def __init__(self, settings: BinauralMaskSettings, posterior: Real, mono: bool = False) -> None:
        self.settings, self.mono = settings, mono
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
        return self.stft.synthesise_blocks(self._masked(*block) for block in self.masks(blocks))

    def _masked(self, spectra: Complex, mask: Real) -> Complex:
        """Eq. 3.15."""
        if self.mono:
            spectra, mask = spectra[:1] + spectra[1:], mask / 2
        _weight_in_place(spectra.view(np.float32).reshape(len(spectra), -1), mask.ravel())
        return spectra

    def masks(self, blocks: Iterable[Audio]) -> Iterator[tuple[Complex, Real]]:
        """Blocks of (2, frames, bins) spectra, each with its smoothed (frames, bins) mask."""
        cues = InterauralCues(self.settings)
        (wanted_state, got_state), state = (
            np.zeros((2, len(self.low_betas)), np.float32),
            np.zeros_like(self.high_betas),
        )
        for spectra in self.stft.analyse_blocks(block[:2] for block in blocks):
            log_mask = _look_up(self.log_masks, cues.cells(spectra).ravel()).reshape(spectra.shape[1:])
            wanted = log_mask @ self.to_cepstrum
            got = wanted.copy()
            smooth_in_place(wanted, self.low_betas, wanted_state)
            smooth_in_place(got, self.high_betas, got_state)
            smooth_in_place(log_mask, self.high_betas, state)
            log_mask += (wanted - got) @ self.to_spectrum
            yield spectra, np.exp(log_mask, out=log_mask)


@njit(cache=True)
def _look_up(table: Real, cells: Integers) -> Real:
    """table.take(cells, mode="clip"), without first widening the indices."""
    values = np.empty(len(cells), np.float32)
    for index, cell in enumerate(cells):
        values[index] = table[min(np.uint32(cell), np.uint32(len(table) - 1))]
    return values


@njit(cache=True, fastmath=True)
def _weight_in_place(parts: Real, mask: Real) -> None:
    """Each row holds real and imaginary parts, interleaved. NumPy would make the mask complex, at thrice the cost."""
    for channel in range(len(parts)):
        for index in range(len(mask)):
            parts[channel, 2 * index] *= mask[index]
            parts[channel, 2 * index + 1] *= mask[index]
