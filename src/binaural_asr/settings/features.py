"""Settings of the acoustic features."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from binaural_asr.settings.base import Fraction, Settings


class MfccSettings(Settings):
    """MFCCs with deltas and accelerations. Names are those of Kaldi's compute-mfcc-feats."""

    kind: Literal["mfcc"] = "mfcc"
    frame_length: float = Field(default=25, ge=10, le=64)
    """Milliseconds."""
    preemphasis_coefficient: Fraction = 0.97
    num_mel_bins: int = Field(default=26, ge=3, le=64)
    num_ceps: int = Field(default=13, ge=1)
    low_freq: float = Field(default=20, ge=0)
    high_freq: float = Field(default=8000, gt=-8000, le=8000)
    """Zero or less counts from 8000 Hz."""
    use_energy: bool = False
    """Log energy of the windowed frame in place of the zeroth coefficient."""
    cepstral_lifter: float = Field(default=22, gt=0)
    normalise: Literal["mean", "mean-variance"] = "mean"
    """Over each utterance."""

    @property
    def top_hz(self) -> float:
        return self.high_freq if self.high_freq > 0 else 8000 + self.high_freq

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.num_ceps > self.num_mel_bins:
            raise ValueError("num_ceps exceeds num_mel_bins")
        if self.low_freq >= self.top_hz:
            raise ValueError("low_freq must be below high_freq")
        return self


class GaborSettings(Settings):
    """The 455 outputs of the spectro-temporal Gabor filter bank."""

    kind: Literal["gabor"] = "gabor"
    normalise: Literal["mean", "mean-variance", "histogram"] = "mean-variance"
    """Over each utterance."""


FeatureSettings = Annotated[MfccSettings | GaborSettings, Field(discriminator="kind")]
