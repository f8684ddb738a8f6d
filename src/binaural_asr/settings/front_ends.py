"""Settings of the front ends."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from binaural_asr.settings.base import Fraction, Settings


class UnprocessedSettings(Settings):
    """No enhancement: the features hear the mean of the first two channels."""

    kind: Literal["unprocessed"] = "unprocessed"


class BinauralMaskSettings(Settings):
    """The binaural processor of Meutzner et al., with their Table 1 and eq. 3.13 as defaults."""

    kind: Literal["binaural-mask"] = "binaural-mask"
    fft_size: int = Field(default=512, ge=64, le=2048)
    """N_D and N_Q."""
    hop: int = Field(default=128, ge=16)
    """Delta p."""
    tau_s: float = Field(default=0.008, gt=0)
    """Time constant of the power spectral densities."""
    floor: float = Field(default=0.02, gt=0, le=1)
    """A."""
    min_count: float = Field(default=5, ge=0)
    """Zeta: a cell seen no more often than this has a posterior of zero."""
    local_snr_db: float = -8
    """Xi: the threshold of the ideal binary mask."""
    histogram_bins: int = Field(default=100, ge=2, le=200)
    max_level_difference_db: float = Field(default=40, gt=0)
    quefrency_edges: tuple[Annotated[int, Field(ge=1)], ...] = (8, 16)
    """Where one smoothing constant gives way to the next."""
    cepstral_smoothing: tuple[Fraction, ...] = (0.0, 0.5, 0.9)
    """Beta of each quefrency range."""
    mixtures_per_sentence: int = Field(default=6, ge=1)
    """How many of each training sentence's mixtures fill the histograms."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fft_size % self.hop or self.fft_size < 2 * self.hop or self.fft_size % 2:
            raise ValueError("fft_size must be even, a multiple of hop, and at least twice hop")
        edges = [*self.quefrency_edges, self.fft_size // 2]
        if edges != sorted(set(edges)) or len(edges) != len(self.cepstral_smoothing):
            raise ValueError("quefrency_edges must rise, stay below fft_size / 2 and be one fewer than the constants")
        return self


class DelayAndSumSettings(Settings):
    """The mean of the ears, lined up on the target's starting angle."""

    kind: Literal["delay-and-sum"] = "delay-and-sum"
    head_radius_m: float = Field(default=0.0875, gt=0, le=0.2)


class UncertaintySettings(Settings):
    """BF+UP: delay-and-sum, a Wiener posterior from the blocking output, and its propagation to MFCCs."""

    kind: Literal["beamformer-uncertainty"] = "beamformer-uncertainty"
    head_radius_m: float = Field(default=0.0875, gt=0, le=0.2)
    noise_smoothing: Fraction = 0.6
    """Weight of the past in the blocking output's power."""
    max_noise_gain_db: float = Field(default=20, ge=0, le=40)
    """Limit on the correction for noise that the blocking output cancels at low frequencies."""
    noise_scale: float = Field(default=1, gt=0)
    snr_smoothing: Fraction = 0.92
    """Weight of the past in the decision-directed a priori SNR."""
    min_snr_db: float = Field(default=-25, ge=-60, le=0)
    write_variances: bool = False
    """Also write each feature's variance, to vars.scp."""
