"""Expectation-maximisation of HMMs, from a flat start on."""

import logging
from collections.abc import Sequence

import numpy as np

from binaural_asr.arrays import Integers, Real, seeded_rng
from binaural_asr.models.baum_welch import Counts, Trellises
from binaural_asr.models.gaussians import Mixtures, estimate
from binaural_asr.settings.models import GmmSettings

log = logging.getLogger(__name__)

MIN_VARIANCE = 1e-8


def stacked(features: Sequence[Real]) -> tuple[Real, Integers, Real]:
    """Utterances as one array of extended frames, the (utterances, 2) rows of each, and the frames' E[z z']."""
    ends = np.cumsum([len(utterance) for utterance in features])
    frames = np.ones((ends[-1], features[0].shape[1] + 1), np.float32)
    np.concatenate(features, out=frames[:, :-1])
    sums = sum((part.T @ part).astype(float) for part in np.array_split(frames, len(frames) // 10_000 + 1))
    return frames, np.c_[np.r_[0, ends[:-1]], ends], np.asarray(sums) / len(frames)


def mean_and_covariance(moments: Real) -> tuple[Real, Real]:
    mean = moments[-1, :-1] / moments[-1, -1]
    return mean, moments[:-1, :-1] / moments[-1, -1] - np.outer(mean, mean)


def standardising(projection: Real, moments: Real) -> Real:
    """The map of extended vectors that projects, then gives each dimension zero mean and unit variance."""
    mean, covariance = mean_and_covariance(moments)
    variances = np.maximum(np.diag(projection @ covariance @ projection.T), MIN_VARIANCE)
    scaled = projection / np.sqrt(variances)[:, None]
    return np.block([[scaled, -(scaled @ mean)[:, None]], [np.zeros_like(mean), 1]])


def flat_start_sample(utterances: int, settings: GmmSettings) -> Integers:
    """Finding the words from scratch sets every frame against every state, so a sample of the utterances does it."""
    return np.sort(seeded_rng("flat start").permutation(utterances)[: settings.flat_start_utterances])


class Trainer:
    """Each Gaussian counts `prior_frames` of its state's prior moments beside its data, so none is ever empty."""

    def __init__(self, settings: GmmSettings, prior_moments: Real, shrinkage_frames: float = 0) -> None:
        self.settings, self.prior_moments, self.shrinkage_frames = settings, prior_moments, shrinkage_frames
        self.model = estimate(prior_moments[:, None], diagonal=True, variance_floor=settings.variance_floor)
        self.self_loops: Real = np.full(len(prior_moments), 0.5)

    def flat_start(self, trellises: Trellises) -> None:
        """One diagonal Gaussian a state. The acoustics gain weight slowly, so that early mistakes do not set."""
        self.update(trellises.equal_shares(self.model))
        for weight in np.geomspace(1, self.settings.flat_start_weight, self.settings.flat_start_iterations)[::-1]:
            self.update(trellises.expect(self.model, self.self_loops, weight))

    def iterate(self, trellises: Trellises, iterations: int) -> Counts:
        for _ in range(iterations):
            counts = trellises.expect(self.model, self.self_loops)
            log.info(
                "%d %s Gaussians a state: log-likelihood %.4f a frame",
                self.model.weights.shape[1],
                "diagonal" if self.model.diagonal else "full",
                counts.log_likelihood / counts.occupancy.sum(),
            )
            self.update(counts)
        return counts

    def update(self, counts: Counts) -> None:
        self.model, self.self_loops = self.maximise(counts.sums), counts.self_loops()

    def maximise(self, sums: Real) -> Mixtures:
        sums = sums + self.settings.prior_frames * self.prior_moments[:, None]
        return estimate(sums, self.model.diagonal, self.shrinkage_frames, self.settings.variance_floor)
