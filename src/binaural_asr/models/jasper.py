"""The training schedule of the JASPER recogniser; Meutzner et al., sections 5.1 and 5.4."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from binaural_asr.arrays import Integers, Real
from binaural_asr.models.baum_welch import Trellises
from binaural_asr.models.em import Trainer, flat_start_sample, stacked, standardising
from binaural_asr.models.gaussians import Mixtures
from binaural_asr.models.lda import discriminants
from binaural_asr.settings.models import JasperSettings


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
    frames, spans, overall = stacked(features)
    if prior_moments is None:
        prior_moments = np.broadcast_to(overall, (states, *frames.shape[1:] * 2))
    transform = standardising(np.eye(frames.shape[1] - 1), overall)
    trainer = Trainer(settings, transform @ prior_moments @ transform.T, settings.shrinkage_frames)
    frames = frames @ transform.T.astype(np.float32)

    sample = flat_start_sample(len(chains), settings)
    trainer.flat_start(Trellises(frames, spans[sample], [chains[index] for index in sample]))
    trellises = Trellises(frames, spans, chains)
    trainer.iterate(trellises, 1)

    trainer.model = replace(trainer.model, diagonal=False)
    sums = trainer.iterate(trellises, settings.full_iterations).sums
    inverse = np.linalg.inv(transform)
    state_moments = inverse @ trainer.model.moments[:, 0] @ inverse.T
    if settings.lda_dimensions:
        projection = standardising(discriminants(sums[:, 0], settings.lda_dimensions), sums.sum(axis=(0, 1)))
        trellises.frames, transform = frames @ projection.T.astype(np.float32), projection @ transform
        trainer.prior_moments = projection @ trainer.prior_moments @ projection.T
        trainer.model = trainer.maximise(projection @ sums @ projection.T)
    for _ in range(settings.gaussians - 1):
        trainer.model = trainer.model.split(settings.split_distance)
        trainer.iterate(trellises, settings.full_iterations)

    trainer.model = trainer.model.as_diagonal()
    trainer.iterate(trellises, settings.diagonal_iterations)
    return JasperModel(trainer.model, trainer.self_loops, transform[:-1], state_moments)
