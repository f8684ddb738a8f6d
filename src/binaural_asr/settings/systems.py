"""A system is a row of configuration."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from binaural_asr.grammar import Grammar
from binaural_asr.settings.base import Settings
from binaural_asr.settings.features import GaborSettings, MfccSettings
from binaural_asr.settings.front_ends import (
    BinauralMaskSettings,
    DelayAndSumSettings,
    UncertaintySettings,
    UnprocessedSettings,
)
from binaural_asr.settings.models import JasperSettings, KaldiGmmSettings
from binaural_asr.settings.neural import LearnedMvdrSettings, NeuralSettings, PlaneSettings
from binaural_asr.settings.plugins import CommandSettings, FunctionSettings
from binaural_asr.settings.tracking import MvdrSettings, TrackerSettings

MANIFEST_FILE = "system.json"
FORMAT_VERSION = 1
LEFT_OUT_FILE = "left_out"
"""Beside a model: the training utterances that were too short for their words."""
STATE_MOMENTS_FILE = "state_moments.npz"
"""Beside a talker-independent model, while the talkers' own are trained from it."""
VOTING_FILE, MEMBERS_FOLDER = "voting.json", "members"
"""What the folder of a fused system holds instead."""

FrontEndSettings = Annotated[
    UnprocessedSettings
    | BinauralMaskSettings
    | DelayAndSumSettings
    | UncertaintySettings
    | MvdrSettings
    | LearnedMvdrSettings
    | FunctionSettings
    | CommandSettings,
    Field(discriminator="kind"),
]
AnyFeatureSettings = Annotated[MfccSettings | GaborSettings | PlaneSettings, Field(discriminator="kind")]
GmmModelSettings = Annotated[KaldiGmmSettings | JasperSettings, Field(discriminator="kind")]
ModelSettings = Annotated[KaldiGmmSettings | JasperSettings | NeuralSettings, Field(discriminator="kind")]


class SystemSettings(Settings):
    """Everything between the microphones and the words."""

    front_end: FrontEndSettings
    tracker: TrackerSettings | None = None
    """None where the front end needs no tracks, or is given the true ones."""
    features: AnyFeatureSettings
    model: ModelSettings

    @model_validator(mode="after")
    def _check(self) -> Self:
        if isinstance(self.front_end, UncertaintySettings) and not isinstance(self.features, MfccSettings):
            raise ValueError("uncertainty is propagated to MFCCs only")
        if isinstance(self.model, JasperSettings):
            if not isinstance(self.features, MfccSettings):
                raise ValueError("Gabor features are too long for full covariances; use a kaldi-gmm model")
            if (self.model.lda_dimensions or 0) > (dimensions := 3 * self.features.num_ceps):
                raise ValueError(f"lda_dimensions is more than the features' {dimensions}")
        if isinstance(self.model, NeuralSettings) != isinstance(self.features, PlaneSettings):
            raise ValueError("a neural model and features of the kind 'planes' go together")
        if isinstance(self.model, NeuralSettings) and self.front_end.kind not in ("unprocessed", "mvdr"):
            raise ValueError("a neural model listens to the ears or to beams: its front end is unprocessed or mvdr")
        return self

    @property
    def needs_torch(self) -> bool:
        return isinstance(self.model, NeuralSettings) or isinstance(self.front_end, LearnedMvdrSettings)


class Manifest(Settings):
    """What system.json holds."""

    format_version: Literal[1] = 1
    settings: SystemSettings
    grammar: Grammar
    channels: int
    talkers: dict[str, int]
    """The number of each talker's folder under models/. Any other talker gets the model at the top."""
