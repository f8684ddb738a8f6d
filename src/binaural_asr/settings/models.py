"""Settings of the acoustic models and of decoding."""

from typing import Annotated, Literal

from pydantic import Field

from binaural_asr.settings.base import Settings

Iterations = Annotated[int, Field(ge=1, le=200)]


class HmmSettings(Settings):
    """Whole-word, left-to-right models without skips, and how they are decoded."""

    states_per_phoneme: int = Field(default=3, ge=1, le=6)
    silence_states: int = Field(default=3, ge=0, le=10)
    """Of the silence around each sentence; 0 for none."""
    talkers: Literal["known", "pooled", "held-out"] = "known"
    """A model for each talker; one model for all; or a model for each fold, which never hears the fold's talkers."""
    folds: int | None = Field(default=None, ge=2)
    """With held-out talkers; by default each talker is a fold."""
    max_utterances: int = Field(default=4000, ge=1)
    """With known talkers, the most that the talker-independent model is trained on."""
    acoustic_scale: float = Field(default=0.1, gt=0, le=10)
    lattice_beam: float = Field(default=8, gt=0, le=20)
    posterior_scale: float = Field(default=0.05, gt=0, le=10)
    """The acoustic scale at which word posteriors are taken from the lattices."""


class GmmSettings(HmmSettings):
    """What both GMM trainers have."""

    flat_start_iterations: Iterations = 10
    flat_start_weight: float = Field(default=0.01, gt=0, le=1)
    """The weight of the acoustics in the first of those iterations; it grows to 1."""
    flat_start_utterances: int = Field(default=400, ge=1)
    prior_frames: float = Field(default=2, gt=0)
    """The weight, in each Gaussian that Baum-Welch trains, of the talker-independent state or else of all frames."""
    variance_floor: float = Field(default=0.6, gt=0)
    """As a share of each feature's overall variance."""


class KaldiGmmSettings(GmmSettings):
    """Diagonal GMMs from Kaldi's Viterbi training; the defaults are the CHiME challenge's reference system."""

    kind: Literal["kaldi-gmm"] = "kaldi-gmm"
    states_per_phoneme: int = Field(default=2, ge=1, le=6)
    silence_states: int = Field(default=0, ge=0, le=10)
    gaussians: int = Field(default=7, ge=1, le=128)
    """In each state."""
    iterations: Iterations = 3
    """For each number of Gaussians, after one alignment."""
    adaptation_iterations: Iterations = 4
    adaptation_frames: float = Field(default=5, gt=0)
    """The weight of each talker-independent Gaussian in a talker's model."""


class JasperSettings(GmmSettings):
    """Baum-Welch training with full covariances, then a diagonal projection; Meutzner et al., section 5.1."""

    kind: Literal["jasper"] = "jasper"
    gaussians: int = Field(default=3, ge=1, le=16)
    split_distance: float = Field(default=0.3, gt=0)
    """Each half's step along the first eigenvector, in standard deviations."""
    full_iterations: Iterations = 2
    """For each number of Gaussians."""
    diagonal_iterations: Iterations = 3
    shrinkage_frames: float = Field(default=100, ge=0)
    """How strongly each full covariance is pulled toward its diagonal."""
    lda_dimensions: int | None = Field(default=None, ge=1)
    """Project the features onto this many discriminants; section 5.4."""
