"""The training schedule of the JASPER recogniser; Meutzner et al., sections 5.1 and 5.4."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from binaural_asr.arrays import Integers, Real, seeded_rng
from binaural_asr.models.baum_welch import Counts, Trellises
from binaural_asr.models.gaussians import Mixtures, estimate, extended
from binaural_asr.models.lda import discriminants
from binaural_asr.settings.models import JasperSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class JasperModel:
    mixtures: Mixtures  # diagonal, for transformed features
    self_loops: Real
    transform: Real  # (dimensions, features + 1): standardisation and LDA
    state_moments: Real  # (states, features + 1, features + 1): E[z z'] of the features as given


def train_jasper(
    features: Sequence[Real],
    chains: Sequence[Integers],
    states: int,
    settings: JasperSettings,
    prior_moments: Real | None = None,
) -> JasperModel:
    """Train from a flat start on utterances' (frames, dimensions) features and state chains.

    prior_moments: the state_moments of a talker-independent model, which stand in for what a talker said seldom or
    never. Without them the moments of all frames do.
    """
    ends = np.cumsum([len(utterance) for utterance in features])
    spans = np.c_[np.r_[0, ends[:-1]], ends]
    frames = extended(np.concatenate(features))
    overall = sum((part.T @ part).astype(float) for part in np.array_split(frames, len(frames) // 10_000 + 1))
    overall = overall / len(frames)
    if prior_moments is None:
        prior_moments = np.broadcast_to(overall, (states, *frames.shape[1:] * 2))
    transform = _standardising(np.eye(frames.shape[1] - 1), overall)
    trainer = _Trainer(settings, transform @ prior_moments @ transform.T)
    frames = frames @ transform.T.astype(np.float32)

    # Finding the words from scratch needs every frame against every state, so a sample of the utterances does it.
    sample = np.sort(seeded_rng("flat start").permutation(len(chains))[: settings.flat_start_utterances])
    trellises = Trellises(frames, spans[sample], [chains[index] for index in sample])
    trainer.update(trellises.flat_start(trainer.model))
    trainer.iterate(trellises, settings.flat_start_iterations, narrow=False)
    trellises = Trellises(frames, spans, chains)
    trainer.iterate(trellises, 1)

    trainer.model = replace(trainer.model, diagonal=False)
    sums = trainer.iterate(trellises, settings.full_iterations).sums
    inverse = np.linalg.inv(transform)
    state_moments = inverse @ trainer.model.moments[:, 0] @ inverse.T
    if settings.lda_dimensions:
        projection = _standardising(discriminants(sums[:, 0], settings.lda_dimensions), sums.sum(axis=(0, 1)))
        trellises.frames, transform = frames @ projection.T.astype(np.float32), projection @ transform
        trainer.prior_moments = projection @ trainer.prior_moments @ projection.T
        trainer.model = trainer.maximise(projection @ sums @ projection.T)
    for _ in range(settings.gaussians - 1):
        trainer.model = trainer.model.split(settings.split_distance)
        trainer.iterate(trellises, settings.full_iterations)

    trainer.model = trainer.model.as_diagonal()
    trainer.iterate(trellises, settings.diagonal_iterations)
    return JasperModel(trainer.model, trainer.self_loops, transform[:-1], state_moments)


class _Trainer:
    """EM from the priors on."""

    def __init__(self, settings: JasperSettings, prior_moments: Real) -> None:
        self.settings, self.prior_moments = settings, prior_moments
        self.model = estimate(prior_moments[:, None], diagonal=True, variance_floor=settings.variance_floor)
        self.self_loops: Real = np.full(len(prior_moments), 0.5)

    def iterate(self, trellises: Trellises, iterations: int, narrow: bool = True) -> Counts:
        for _ in range(iterations):
            counts = trellises.expect(self.model, self.self_loops, narrow)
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
        settings = self.settings
        sums = sums + settings.prior_frames * self.prior_moments[:, None]
        return estimate(sums, self.model.diagonal, settings.shrinkage_frames, settings.variance_floor)


def _standardising(projection: Real, moments: Real) -> Real:
    """The map of extended vectors that projects, then gives each dimension zero mean and unit variance."""
    mean = moments[-1, :-1] / moments[-1, -1]
    covariance = moments[:-1, :-1] / moments[-1, -1] - np.outer(mean, mean)
    scaled = projection / np.sqrt(np.maximum(np.diag(projection @ covariance @ projection.T), 1e-8))[:, None]
    return np.block([[scaled, -(scaled @ mean)[:, None]], [np.zeros_like(mean), 1]])
