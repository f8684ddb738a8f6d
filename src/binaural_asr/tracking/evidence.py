"""How well each pair of directions explains a recording, against the recording's own noise."""

from collections.abc import Callable

import numpy as np

from binaural_asr.arrays import Complex, Real
from binaural_asr.dsp.stft import Stft
from binaural_asr.spatial import Responses
from binaural_asr.tracking.steering import Steering

STFT = Stft(256, 128)
PATCH_FRAMES, PATCH_BINS = 4, 8  # 32 ms by 500 Hz: a talker's level is taken as constant in a patch
STEP_FRAMES = 16  # a talker's direction is taken as constant in a step

LOADING = 1e-5  # keeps the diffuse model invertible where all microphones hear the same
DIFFUSE_FLOOR = 0.03  # share of the noise that is always taken as diffuse, so that no talker is ever nulled
MARGIN = 3.0  # the measured noise counts once it departs this many times further from diffuse than chance would
LOUD = 1.5  # patches above this multiple of the noise are scaled down to it: their echoes are noise too
SLOPE, THRESHOLD, MAX_LOG_RATIO = 1.0, 1.0, 6.0
CORNER_HZ, HIGH_WEIGHT = 4500, 0.15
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
        padding = -spectra.shape[1] % STEP_FRAMES
        whitened = self._whiten @ np.pad(spectra[..., 1:].transpose(2, 0, 1), ((0, 0), (0, 0), (0, padding)))
        whitened /= np.abs(whitened.view(np.float32)).max() + _TINY
        scatter = _scatter(whitened)
        precision = self._noise_precision(scatter)
        count: Real | float = PATCH_FRAMES * PATCH_BINS
        if self._weigh:
            weights = np.pad(self._weigh(spectra)[:, 1:].T.astype(np.float32), ((0, 0), (0, padding)))
            scatter = _scatter(whitened * np.sqrt(weights)[:, None])
            count = weights.reshape(len(self._band_weights), PATCH_BINS, -1, PATCH_FRAMES).sum(axis=(1, 3))[..., None]
        beams = (precision @ self._vectors).mT  # MVDR beams, scaled to pass noise at unit power
        beams /= np.sqrt((self._vectors.mT.conj() * beams).real.sum(axis=-1, keepdims=True))
        beams = beams.astype(np.complex64)
        power = _traces(scatter, beams[..., None] * beams[..., None, :].conj(), PATCH_BINS)
        level = _traces(scatter, precision[:, None], PATCH_BINS) / (len(spectra) * count + _TINY)
        excess = (power / np.maximum(1, level / LOUD) - count) / (PATCH_FRAMES * PATCH_BINS) ** 0.5
        return self._either_talker(SLOPE * (excess - THRESHOLD))

    def _either_talker(self, log_ratios: Real) -> Real:
        """Sum over patches of log(1 + ratio at one azimuth + ratio at the other): noise alone, or one talker in it."""
        bands, _, azimuths = log_ratios.shape
        peak = np.maximum(log_ratios.max(axis=-1, keepdims=True), 0)
        halves = np.exp(np.maximum(log_ratios - peak, -30)) + np.exp(-np.minimum(peak, MAX_LOG_RATIO)) / 2
        halves = halves.reshape(bands, -1, STEP_FRAMES // PATCH_FRAMES, azimuths)
        first, second = np.triu_indices(azimuths)
        pairs = (halves[..., first] + halves[..., second]).prod(axis=2)
        result = np.empty((halves.shape[1], azimuths, azimuths), np.float32)
        result[:, first, second] = result[:, second, first] = np.tensordot(self._band_weights, np.log(pairs), 1)
        return result

    def _noise_precision(self, scatter: Complex) -> Complex:
        """The inverse noise covariance of each bin: measured in quiet patches, and shrunk toward diffuse noise.

        A measured covariance also holds the talkers' average, which at low levels is most of the evidence. So it
        is used only as far as it differs from the diffuse model by more than its own sampling error.
        """
        channels = scatter.shape[-1]
        levels, axes = self._principal_axes(scatter.mean(axis=1))
        energy = _traces(scatter, ((axes / levels[:, None]) @ axes.conj().mT)[:, None], PATCH_BINS // 2)[..., 0]
        sounding = energy.max(axis=0) > 1e-6
        typical = np.median(energy[:, sounding], axis=1, keepdims=True) if sounding.any() else 0
        quiet = np.repeat(sounding * np.minimum(1, typical / (energy + _TINY)) ** 8, PATCH_BINS // 2, axis=0)
        quiet /= quiet.sum(axis=1, keepdims=True) + _TINY
        measured = quiet[:, None].astype(np.float32) @ scatter.reshape(*quiet.shape, -1).view(np.float32)
        levels, axes = self._principal_axes(measured.view(np.complex64).reshape(-1, channels, channels) / PATCH_FRAMES)
        mean = np.log(levels).mean(axis=1, keepdims=True)
        spread = np.log(levels) - mean
        chance = (channels**2 - 1) * (quiet**2).sum(axis=1) / PATCH_FRAMES
        departure = np.convolve(np.pad((spread**2).sum(axis=1) / (chance + 1e-9), 1, "edge"), np.ones(3) / 3, "valid")
        trust = 1 - MARGIN / np.maximum(departure, MARGIN)
        return (axes * np.exp(-mean - trust[:, None] * spread)[:, None]) @ axes.conj().mT

    def _principal_axes(self, covariances: Complex) -> tuple[Real, Complex]:
        levels, axes = np.linalg.eigh(covariances.astype(np.complex128))
        power = np.einsum("fij,fji->f", covariances, self._power).real[:, None]
        return np.maximum(levels, 0) + DIFFUSE_FLOOR * np.abs(power) + 1e-6 * levels[:, -1:] + _TINY, axes


def _scatter(spectra: Complex) -> Complex:
    """(bins, channels, frames) to (bins, patches, channels, channels): the sum of x x^H over each patch's frames."""
    patches = spectra.reshape(*spectra.shape[:2], -1, PATCH_FRAMES).swapaxes(1, 2)
    return patches @ patches.conj().mT


def _traces(scatter: Complex, forms: Complex, band_bins: int) -> Real:
    """(bands, patches, forms): trace(form @ scatter) summed over each band, for Hermitian (bins, forms, n, n) forms."""
    bins, patches = scatter.shape[:2]
    flat_forms = np.ascontiguousarray(forms, np.complex64).reshape(*forms.shape[:2], -1).view(np.float32)
    traces = scatter.reshape(bins, patches, -1).view(np.float32) @ flat_forms.mT
    return np.maximum(traces.reshape(bins // band_bins, band_bins, patches, -1).sum(axis=1), 0)
