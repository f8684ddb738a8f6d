"""A small model whose only job is the first alignment for Kaldi's Viterbi training.

Viterbi training from equal shares settles on poor word boundaries in noise; Baum-Welch, as HTK starts, does not.
"""

from collections.abc import Callable, Sequence

import numpy as np

from binaural_asr.arrays import Integers, Real
from binaural_asr.models.baum_welch import Trellises
from binaural_asr.models.em import Trainer, mean_and_covariance, stacked, standardising
from binaural_asr.models.gaussians import DiagonalGmms, extended
from binaural_asr.settings.models import GmmSettings

MAX_DIMENSIONS = 40


def seed_likelihoods(
    features: Sequence[Real], chains: Sequence[Integers], states: int, settings: GmmSettings
) -> Callable[[Real, Integers], Real]:
    """A function like DiagonalGmms.log_likelihoods. Long features give way to principal components."""
    frames, spans, moments = stacked(features)
    projection: Real = np.eye(len(moments) - 1)
    if len(projection) > MAX_DIMENSIONS:
        projection = np.linalg.eigh(mean_and_covariance(moments)[1])[1][:, -MAX_DIMENSIONS:].T
    transform = standardising(projection, moments).astype(np.float32)
    trainer = Trainer(settings, np.stack([transform @ moments @ transform.T] * states))
    trainer.flat_start(Trellises(frames @ transform.T, spans, chains))
    gmms = DiagonalGmms(trainer.model.weights, trainer.model.means, trainer.model.variances)
    return lambda values, chain: gmms.log_likelihoods(extended(values) @ transform[:-1].T, chain)
