"""How well each pair of directions explains a recording, against the recording's own noise."""

from collections.abc import Callable

import numpy as np

from binaural_asr.arrays import Complex, Real
from binaural_asr.dsp.stft import Stft
from binaural_asr.spatial import Responses
from binaural_asr.tracking.steering import Steering

STFT = Stft(256, 128)
PATCH_FRAMES, PATCH_BINS = 8, 8  # 64 ms by 500 Hz: a talker's level is taken as constant in a patch
STEP_FRAMES = 16  # a talker's direction is taken as constant in a step

LOADING = 1e-5  # keeps the diffuse model invertible where all microphones hear the same
DIFFUSE_FLOOR = 0.03  # share of the noise that is always taken as diffuse, so that no talker is ever nulled
ECHO_SHARE = 0.5  # of what the talkers add to the noise, this much is taken as diffuse too
MARGIN = 3.0  # the measured noise counts once it departs this many times further from diffuse than chance would
QUIET_POWER = 8  # how sharply patches above the median energy are left out of the noise
LOUD = 1.5  # patches above this multiple of the noise are scaled down to it: their echoes are noise too
SLOPE, THRESHOLD = 0.75, 2.5  # log ratio of a talker to noise alone, from a beam's excess in standard deviations
MAX_LOG_RATIO = 6.0  # no patch alone can rule out a pair of directions
CORNER_HZ, HIGH_WEIGHT = 4500, 0.15  # higher bands count less
_TINY = 1e-20

Weigh = Callable[[Complex], Real]
"""(channels, frames, bins) spectra of STFT to (frames, bins) weights: 1 is neutral, 0 leaves a bin out."""


class Evidence:
    def __init__(self, responses: Responses, azimuths_deg: Real, weigh: Weigh | None = None) -> None:
        steering = Steering.of(responses, STFT.size)
        self._weigh = weigh
        diffuse = steering.diffuse_covariance()[1:]  # 0 Hz has no direction
        root = np.linalg.cholesky(diffuse + LOADING * np.eye(diffuse.shape[-1]))
        # Everything below works on diffuse-whitened spectra, whose covariances single precision can hold.
        self._whiten = np.linalg.inv(root).astype(np.complex64)
        self._power = root.conj().mT @ root / root.shape[-1]
        self._vectors = np.linalg.solve(root, steering.vectors[1:, steering.nearest(azimuths_deg)].mT)
        centres_hz = STFT.frequencies_hz[1:].reshape(-1, PATCH_BINS).mean(axis=1)
        self._band_weights = (HIGH_WEIGHT + (1 - HIGH_WEIGHT) / (1 + (centres_hz / CORNER_HZ) ** 6)).astype(np.float32)

    def log_likelihoods(self, spectra: Complex) -> Real:
        """(channels, frames, bins) to (steps, azimuths, azimuths), up to a constant in each step."""
        channels, frames, bins = spectra.shape
        whitened = np.zeros((bins - 1, channels, frames + -frames % STEP_FRAMES), np.complex64)
        whitened[..., :frames] = self._whiten @ np.ascontiguousarray(spectra[..., 1:].transpose(2, 0, 1))
        whitened *= 1 / (np.abs(whitened.view(np.float32)).max() + _TINY)
        scatter = _scatter(whitened)
        precision = self._noise_precision(scatter)
        count: Real | float = PATCH_FRAMES * PATCH_BINS
        if self._weigh:
            weights = np.zeros_like(whitened[:, :1].real)
            weights[:, 0, :frames] = self._weigh(spectra)[:, 1:].T
            scatter = _scatter(whitened * np.sqrt(weights))
            count = weights.reshape(len(scatter), PATCH_BINS, 1, -1, PATCH_FRAMES).sum(axis=(1, 4))
        beams = (precision @ self._vectors).mT  # MVDR beams, scaled to pass noise at unit power
        beams /= np.sqrt((self._vectors.mT.conj() * beams).real.sum(axis=-1, keepdims=True))
        beams = beams.astype(np.complex64)
        power = _traces(beams[..., None] * beams[..., None, :].conj(), scatter)
        level = _traces(precision[:, None], scatter) / (channels * count + _TINY)
        excess = (power / np.maximum(1, level / LOUD) - count) / (PATCH_FRAMES * PATCH_BINS) ** 0.5
        return self._either_talker(SLOPE * (excess - THRESHOLD))

    def _either_talker(self, log_ratios: Real) -> Real:
        """Sum over patches of log(1 + ratio at one azimuth + ratio at the other): noise alone, or one talker in it."""
        bands, azimuths, _ = log_ratios.shape
        peak = np.maximum(log_ratios.max(axis=1, keepdims=True), 0)
        halves = np.exp(np.maximum(log_ratios - peak, -30)) + np.exp(-np.minimum(peak, MAX_LOG_RATIO)) / 2
        halves = np.ascontiguousarray(
            halves.reshape(bands, azimuths, -1, STEP_FRAMES // PATCH_FRAMES).transpose(1, 3, 0, 2)
        )
        result = np.empty((halves.shape[-1], azimuths, azimuths), np.float32)
        for first in range(azimuths):
            pairs = np.log((halves[first] + halves[first:]).prod(axis=1))  # (second azimuths, bands, steps)
            result[:, first, first:] = result[:, first:, first] = (self._band_weights @ pairs).T
        return result

    def _noise_precision(self, scatter: Complex) -> Complex:
        """The inverse noise covariance of each bin: measured in quiet patches, and shrunk toward diffuse noise.

        A measured covariance also holds the talkers' average, which at low levels is most of the evidence. So it
        is used only as far as it differs from the diffuse model by more than its own sampling error.
        """
        bands, patches, _, channels, _ = scatter.shape
        overall = _average(np.ones((bands, patches)) / patches, scatter)
        overall_power = self._microphone_power(overall)
        levels, axes = _principal_axes(overall, DIFFUSE_FLOOR * overall_power)
        quiet = _quiet_weights(_traces(((axes / levels[:, None]) @ axes.conj().mT)[:, None], scatter)[:, 0])
        measured = _average(quiet, scatter)
        noise_power = self._microphone_power(measured)
        diffuse_power = DIFFUSE_FLOOR * noise_power + ECHO_SHARE * np.maximum(overall_power - noise_power, 0)
        levels, axes = _principal_axes(measured, diffuse_power)

        mean = np.log(levels).mean(axis=1, keepdims=True)
        spread = np.log(levels) - mean
        chance = np.repeat((channels**2 - 1) * (quiet**2).sum(axis=1) / PATCH_FRAMES, PATCH_BINS)
        departure = np.convolve(np.pad((spread**2).sum(axis=1) / (chance + 1e-9), 1, "edge"), np.ones(3) / 3, "valid")
        trust = 1 - MARGIN / np.maximum(departure, MARGIN)
        return (axes * np.exp(-mean - trust[:, None] * spread)[:, None]) @ axes.conj().mT

    def _microphone_power(self, covariances: Complex) -> Real:
        return np.abs(np.einsum("fij,fji->f", covariances, self._power))


def _quiet_weights(energy: Real) -> Real:
    """(bands, patches) weights that sum to one over the patches at or below the median, without digital silence."""
    sounding = energy.max(axis=0) > 1e-6
    typical = np.median(energy[:, sounding], axis=1, keepdims=True) if sounding.any() else 0
    weights = sounding * (typical / np.maximum(energy, typical + _TINY)) ** QUIET_POWER
    return weights / (weights.sum(axis=1, keepdims=True) + _TINY)


def _principal_axes(covariances: Complex, diffuse_power: Real) -> tuple[Real, Complex]:
    """Eigenvalues and eigenvectors of whitened covariances, with diffuse noise added but the largest value kept."""
    levels, axes = np.linalg.eigh(covariances.astype(np.complex128))
    largest = np.maximum(levels[:, -1:], _TINY)
    levels = np.maximum(levels, 1e-6 * largest) + diffuse_power[:, None]
    return levels * (largest / levels[:, -1:]), axes


def _scatter(spectra: Complex) -> Complex:
    """(bins, channels, frames) to (bands, patches, PATCH_BINS, channels, channels): the sum of x x^H in a patch."""
    bins, channels, _ = spectra.shape
    patches = spectra.reshape(bins // PATCH_BINS, PATCH_BINS, channels, -1, PATCH_FRAMES).transpose(0, 3, 1, 2, 4)
    return np.matmul(patches, patches.conj().mT, order="C")


def _average(weights: Real, scatter: Complex) -> Complex:
    """(bins, channels, channels) covariances of a frame, from (bands, patches) weights that sum to one."""
    sums = weights[:, None].astype(np.float32) @ _flat(scatter)
    return sums.view(np.complex64).reshape(-1, *scatter.shape[-2:]) / PATCH_FRAMES


def _traces(forms: Complex, scatter: Complex) -> Real:
    """(bands, forms, patches): the sum of x^H F x over each patch, for Hermitian (bins, forms, n, n) F."""
    banded = forms.reshape(len(scatter), PATCH_BINS, *forms.shape[1:]).swapaxes(1, 2)
    return np.maximum(_flat(banded) @ _flat(scatter).mT, 0)


def _flat(matrices: Complex) -> Real:
    return np.ascontiguousarray(matrices, np.complex64).reshape(*matrices.shape[:2], -1).view(np.float32)
