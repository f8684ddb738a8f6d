"""Gaussian mixtures of all HMM states, with full or diagonal covariances, and their estimation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binaural_asr.arrays import Real

LOG_2PI = float(np.log(2 * np.pi))
MIN_WEIGHT = 1e-5


def extended(features: Real) -> Real:
    """(frames, dimensions + 1) with a last column of ones, so that affine maps and moments are single products."""
    return np.concatenate([features, np.ones((len(features), 1), np.float32)], axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class DiagonalGmms:
    """What a Kaldi GMM model holds."""

    weights: Real  # (states, components)
    means: Real  # (states, components, dimensions)
    variances: Real  # (states, components, dimensions)

    @cached_property
    def terms(self) -> tuple[Real, Real]:
        """The weights of z and of z^2 in each component's log(weight * density), z being the extended features."""
        precisions = 1 / self.variances
        constants = np.log(self.weights) - (LOG_2PI - np.log(precisions) + self.means**2 * precisions).sum(-1) / 2
        linear = np.concatenate([self.means * precisions, constants[..., None]], axis=-1)
        return linear.astype(np.float32), np.pad(-precisions / 2, [(0, 0), (0, 0), (0, 1)]).astype(np.float32)

    def log_likelihoods(self, features: Real) -> Real:
        """(frames, dimensions) to (frames, states)."""
        frames = extended(features)
        return log_sum(np.concatenate([frames, frames * frames], axis=1) @ self._by_component)

    @cached_property
    def _by_component(self) -> Real:
        return np.ascontiguousarray(np.concatenate(self.terms, axis=-1).transpose(1, 2, 0))


def log_sum(log_densities: Real) -> Real:
    """log(sum(exp)) over the first axis. Several times faster than SciPy's, and it keeps clear of denormals."""
    if len(log_densities) == 1:
        return log_densities[0]
    peak = log_densities.max(axis=0)
    relative = log_densities - peak
    return peak + np.log(np.exp(np.maximum(relative, -50, out=relative), out=relative).sum(axis=0))


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Mixtures in training. Diagonal covariances are matrices too, so only scoring and counting know the difference."""

    weights: Real  # (states, components)
    means: Real  # (states, components, dimensions)
    covariances: Real  # (states, components, dimensions, dimensions)
    diagonal: bool

    @property
    def variances(self) -> Real:
        return np.einsum("skdd->skd", self.covariances)

    @cached_property
    def moments(self) -> Real:
        """E[z z'] of each component, z being the extended feature vector."""
        means = np.concatenate([self.means, np.ones((*self.weights.shape, 1))], axis=-1)
        return np.pad(self.covariances, [(0, 0), (0, 0), (0, 1), (0, 1)]) + means[..., None] * means[..., None, :]

    def log_densities(self, state: int, frames: Real) -> Real:
        """log(weight * density) of one state's components at extended frames, as (components, frames)."""
        if self.diagonal:
            linear, quadratic = self._diagonal_terms
            return linear[state] @ frames.T + quadratic[state] @ (frames * frames).T
        whitening, constants = self._whitening
        white = frames @ whitening[state]
        return constants[state, :, None] - np.einsum("ktd,ktd->kt", white, white)

    @cached_property
    def _diagonal_terms(self) -> tuple[Real, Real]:
        return DiagonalGmms(self.weights, self.means, self.variances).terms

    @cached_property
    def _whitening(self) -> tuple[Real, Real]:
        roots = np.linalg.cholesky(self.covariances)
        whitening = np.linalg.inv(roots).swapaxes(-1, -2) / np.sqrt(2)
        whitening = np.concatenate([whitening, -self.means[..., None, :] @ whitening], axis=-2)
        constants = np.log(self.weights) - (LOG_2PI / 2 + np.log(np.einsum("skdd->skd", roots))).sum(axis=-1)
        return np.ascontiguousarray(whitening, np.float32), constants.astype(np.float32)

    def count(self, frames: Real, posteriors: Real, sums: Real) -> None:
        """Add the (components, frames)-weighted z z' to one state's sums; a diagonal model needs just two lines."""
        if self.diagonal:
            first = posteriors @ frames
            sums[:, -1, :-1] += first[:, :-1]
            sums[:, :-1, -1] += first[:, :-1]
            np.einsum("kdd->kd", sums)[:] += posteriors @ (frames * frames)
            return
        for component, weights in enumerate(posteriors):
            present = np.flatnonzero(weights > 1e-4)
            weighted = frames.take(present, axis=0)
            weighted *= np.sqrt(weights[present])[:, None]
            sums[component] += weighted.T @ weighted

    def as_diagonal(self) -> "Mixtures":
        return Mixtures(self.weights, self.means, self.variances[..., None] * np.eye(self.means.shape[-1]), True)

    def split(self, distance: float) -> "Mixtures":
        """Halve each state's heaviest component, `distance` deviations either way along its first eigenvector."""
        states, heaviest = np.arange(len(self.weights)), self.weights.argmax(axis=1)
        values, vectors = np.linalg.eigh(self.covariances[states, heaviest])
        step = distance * np.sqrt(values[:, -1:]) * vectors[:, :, -1]
        weights, means, covariances = (
            np.concatenate([array, array[states, heaviest, None]], axis=1)
            for array in (self.weights, self.means, self.covariances)
        )
        weights[states, heaviest] = weights[:, -1] = weights[:, -1] / 2
        means[states, heaviest] -= step
        means[:, -1] += step
        return Mixtures(weights, means, covariances, self.diagonal)


def estimate(sums: Real, diagonal: bool, shrinkage_frames: float = 0, variance_floor: float = 0) -> Mixtures:
    """The M-step, from (states, components) sums of z z' whose counts are all positive."""
    counts = sums[..., -1, -1]
    moments = sums / counts[..., None, None]
    means = moments[..., -1, :-1]
    covariances = moments[..., :-1, :-1] - means[..., None] * means[..., None, :]
    variances = np.maximum(np.einsum("skdd->skd", covariances), variance_floor)
    covariances *= 0 if diagonal else (counts / (counts + shrinkage_frames))[..., None, None]
    np.einsum("skdd->skd", covariances)[:] = variances
    weights = np.maximum(counts / counts.sum(axis=1, keepdims=True), MIN_WEIGHT)
    return Mixtures(weights / weights.sum(axis=1, keepdims=True), means, covariances, diagonal)
