"""Gaussian mixtures of all HMM states, with full or diagonal covariances, and their estimation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from binaural_asr.arrays import Integers, Real

LOG_2PI = float(np.log(2 * np.pi))
MIN_WEIGHT = 1e-5
MIN_SHARE = 1e-4  # of a frame, for it to count toward a full covariance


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

    def log_likelihoods(self, features: Real, states: Integers | slice = slice(None)) -> Real:
        """(frames, dimensions) to (frames, states): all of them, or those given."""
        frames = extended(features)
        return log_sum(np.concatenate([frames, frames * frames], axis=1) @ self._by_component[:, states].swapaxes(1, 2))

    @cached_property
    def _by_component(self) -> Real:
        return np.ascontiguousarray(np.concatenate(self.terms, axis=-1).swapaxes(0, 1))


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

    def log_densities(self, state: int, frames: Real, rows: Integers) -> Real:
        """log(weight * density) of one state's components at some rows of extended frames, as (components, rows)."""
        if self.diagonal:
            linear, quadratic = self._diagonal_terms
            return _quadratic_forms(frames, rows, linear[state], quadratic[state])
        whitening, constants = self._whitening
        white = (whitening[state] @ frames.take(rows, axis=0).T).reshape(constants.shape[1], -1, len(rows))
        return constants[state, :, None] - np.einsum("kdt,kdt->kt", white, white)

    @cached_property
    def _diagonal_terms(self) -> tuple[Real, Real]:
        return DiagonalGmms(self.weights, self.means, self.variances).terms

    @cached_property
    def _whitening(self) -> tuple[Real, Real]:
        """Each state's (components * dimensions, dimensions + 1) map of z, and its components' log peaks."""
        from scipy.linalg.lapack import dtrtri  # three times faster than a general inverse

        roots = np.linalg.cholesky(self.covariances)
        whitening = np.array([[dtrtri(root, lower=True)[0] for root in state] for state in roots]) / np.sqrt(2)
        whitening = np.concatenate([whitening, -whitening @ self.means[..., None]], axis=-1, dtype=np.float32)
        constants = np.log(self.weights) - (LOG_2PI / 2 + np.log(np.einsum("skdd->skd", roots))).sum(axis=-1)
        return whitening.reshape(len(roots), -1, whitening.shape[-1]), constants.astype(np.float32)

    def count(self, frames: Real, rows: Integers, posteriors: Real, sums: Real) -> None:
        """Add the (components, rows)-weighted z z' to one state's sums; a diagonal model needs just two lines."""
        for weights, own in zip(posteriors, sums, strict=True):
            if self.diagonal:
                _add_diagonal_sums(frames, rows, weights, own)
            else:
                weighted = _root_weighted(frames, rows, weights)
                own += weighted.T @ weighted

    def as_diagonal(self) -> Mixtures:
        return Mixtures(self.weights, self.means, self.variances[..., None] * np.eye(self.means.shape[-1]), True)

    def split(self, distance: float) -> Mixtures:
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


# These three read the rows where they lie; gathering them first would take longer than the arithmetic.
@njit(cache=True, fastmath=True)
def _quadratic_forms(frames: Real, rows: Integers, linear: Real, quadratic: Real) -> Real:
    forms = np.empty((len(linear), len(rows)), np.float32)
    for index, row in enumerate(rows):
        for k in range(len(linear)):
            form = np.float32(0)
            for d in range(frames.shape[1]):
                form += (linear[k, d] + quadratic[k, d] * frames[row, d]) * frames[row, d]
            forms[k, index] = form
    return forms


@njit(cache=True, fastmath=True)
def _add_diagonal_sums(frames: Real, rows: Integers, weights: Real, sums: Real) -> None:
    size = frames.shape[1]
    first, second = np.zeros(size), np.zeros(size)
    for index, row in enumerate(rows):
        weight = weights[index]
        for d in range(size):
            first[d] += weight * frames[row, d]
            second[d] += weight * frames[row, d] * frames[row, d]
    for d in range(size):
        sums[d, -1] = sums[-1, d] = sums[-1, d] + first[d]
    for d in range(size - 1):
        sums[d, d] += second[d]


@njit(cache=True, fastmath=True)
def _root_weighted(frames: Real, rows: Integers, weights: Real) -> Real:
    """The rows that have some weight, each times the root of it."""
    weighted, count = np.empty((len(rows), frames.shape[1]), np.float32), 0
    for index, row in enumerate(rows):
        if weights[index] > MIN_SHARE:
            root = np.sqrt(weights[index])
            for d in range(frames.shape[1]):
                weighted[count, d] = root * frames[row, d]
            count += 1
    return weighted[:count]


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
