"""A two-ear MVDR beamformer and a post-filter, both driven by an estimate of the target's share of each band."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from binaural_asr.arrays import RATE, Audio, Complex, Real
from binaural_asr.dsp.smoothing import smooth_in_place
from binaural_asr.features.planes import STFT, TINY, ear_planes, mel_bands, power
from binaural_asr.frontends.planes import two_ears
from binaural_asr.settings.neural import LearnedMvdrSettings
from binaural_asr.spatial import Context

SEGMENT_FRAMES = 512
MARGIN_FRAMES = 64
LOADING = 1e-3


class LearnedMvdr:
    def __init__(self, settings: LearnedMvdrSettings, estimate_mask: Callable[[Real], Real]) -> None:
        """`estimate_mask` takes (frames, bands, planes) to (frames, bands)."""
        self.settings, self.estimate_mask, self._bands = settings, estimate_mask, mel_bands(settings.bands)
        centres = np.arange(len(self._bands)) @ self._bands / self._bands.sum(axis=0)
        spread = [np.interp(np.arange(len(self._bands)), centres, band) for band in np.eye(settings.bands)]
        self._to_bins = np.array(spread, np.float32)
        memories_s = np.array([settings.noise_memory_s, settings.gain_memory_s])
        self._noise_memory, self._gain_memory = np.exp(-STFT.hop / RATE / memories_s)

    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        """One channel: the target as the mean of the ears hears it."""
        pieces = segments(STFT.analyse_blocks(map(two_ears, blocks)))
        return STFT.synthesise_blocks(self._target(ears)[None, kept] for ears, kept in pieces)

    def _target(self, ears: Complex) -> Complex:
        mask = self.estimate_mask(ear_planes(ears, self.settings.bands))
        beam = mvdr(ears, mask @ self._to_bins, self._noise_memory)
        # The mask is for the ears' mean, and the beam has less noise than that.
        speech = _both_ways(mask * (power(ears.mean(axis=0)) @ self._bands), self._gain_memory)
        share = np.minimum(speech / (_both_ways(power(beam) @ self._bands, self._gain_memory) + TINY), 1)
        return beam * (np.maximum(share**self.settings.exponent, self.settings.floor) @ self._to_bins)


def mvdr(ears: Complex, mask: Real, memory: float) -> Complex:
    """w^H x with w = N^-1 d / (d^H N^-1 d): (2, frames, bins) spectra and a (frames, bins) mask to (frames, bins).

    The target stays put, so d = S u / (u^H S u) comes from its covariance S over all frames, with u the ears' mean.
    The noise's covariance N is local: frames count less by a factor of `memory` for each step away.
    """
    left, right = ears
    cross = left * right.conj()
    products = np.stack([power(left), power(right), cross.real, cross.imag], axis=1)
    s_ll, s_rr, s_real, s_imaginary = (products * mask[:, None] ** 2).sum(axis=0)
    s_lr, total = s_real + 1j * s_imaginary, (s_ll + s_rr + 2 * s_real) / 2 + TINY
    d_l, d_r = (s_ll + s_lr + TINY) / total, (s_rr + s_lr.conj() + TINY) / total

    noise = _both_ways(products * (1 - mask[:, None]) ** 2, memory)
    noise /= noise[:, :1] + noise[:, 1:2] + TINY
    n_ll, n_rr, n_lr = noise[:, 0] + LOADING, noise[:, 1] + LOADING, noise[:, 2] + 1j * noise[:, 3]
    w_l, w_r = n_rr * d_l - n_lr * d_r, n_ll * d_r - n_lr.conj() * d_l  # the determinant cancels
    return (w_l.conj() * left + w_r.conj() * right) / (w_l.conj() * d_l + w_r.conj() * d_r).real


def _both_ways(values: Real, memory: float) -> Real:
    forward, backward = (values[::step].reshape(len(values), -1).copy() for step in (1, -1))
    for columns in forward, backward:
        smooth_in_place(columns, np.full_like(columns[0], memory), np.zeros_like(columns[0]))
    return (forward + backward[::-1]).reshape(values.shape)


def segments(blocks: Iterable[Complex]) -> Iterator[tuple[Complex, slice]]:
    """Overlapping runs of (channels, frames, bins) blocks, however those are cut, and the frames that each is for."""
    pending, first = None, 0
    for block in blocks:
        pending = block if pending is None else np.concatenate([pending, block], axis=1)
        while pending.shape[1] > (end := first + SEGMENT_FRAMES) + MARGIN_FRAMES:
            yield pending[:, : end + MARGIN_FRAMES], slice(first, end)
            pending, first = pending[:, end - MARGIN_FRAMES :], MARGIN_FRAMES
    if pending is not None:
        yield pending, slice(first, None)
