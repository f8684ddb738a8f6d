"""Settings of the neural networks: their size, their training, and the scenes that they are trained on."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from binaural_asr.settings.base import Fraction, Settings
from binaural_asr.settings.models import HmmSettings

Bands = Annotated[int, Field(ge=8, le=64, multiple_of=2)]
Decibels = Annotated[float, Field(ge=-60, le=60)]


class NetworkSettings(Settings):
    """A network and its optimiser."""

    channels: int = Field(default=32, ge=1, le=256)
    """Of the convolutions over time and frequency."""
    local_layers: int = Field(default=2, ge=0, le=24)
    """Residual ones among them."""
    mixes_bands: bool = False
    """Whether each band sees all others halfway through those."""
    kept_channels: int = Field(default=8, ge=1, le=256)
    """Of each band, on the way into the layers over time."""
    width: int = Field(default=192, ge=1, le=2048)
    """Of the layers over time."""
    dilations: tuple[Annotated[int, Field(ge=1, le=32)], ...] = Field(default=(1, 2, 4, 2), max_length=24)
    """One residual layer for each; it looks this many pairs of frames back and ahead."""
    dropout: float = Field(default=0, ge=0, lt=1)
    steps: int = Field(default=2600, ge=1, le=10_000_000)
    batch: int = Field(default=32, ge=1, le=1024)
    """Excerpts in each step."""
    learning_rate: float = Field(default=0.016, gt=0, le=1)
    """At its peak; it then falls linearly to zero."""
    weight_decay: float = Field(default=0.1, ge=0, le=1)
    seed: int = Field(default=0, ge=0)


class ExcerptSettings(Settings):
    """How each training excerpt is made anew from noise-free speech."""

    frames: int = Field(default=64, ge=16, le=1000, multiple_of=2)
    min_snr_db: Decibels = -9
    max_snr_db: Decibels = 12
    keyword_share: Fraction = 0.75
    """Of the excerpts that are centred on a keyword."""
    joins_between_words: Fraction = 0.6
    """The probability, as a word begins, of going on with any word of its slot from another sentence."""
    joins_in_words: Fraction = 0.02
    """The probability, as any other state begins, of going on from that state in another sentence."""
    alignment_lead: int = Field(default=0, ge=0, le=20)
    """Frames by which labels and joins are made earlier, since the aligner starts words late."""
    speed_change: float = Field(default=0.03, ge=0, le=0.3)
    """The most that speech is resampled by, which moves its pitch and formants."""
    tempo_change: float = Field(default=0.15, ge=0, le=0.5)
    """The most that its frames are moved together or apart; it varies within an excerpt."""
    colouring_db: float = Field(default=2, ge=0, le=20)
    """The standard deviation of random gains on the speech, smooth in time and frequency."""
    dry_share: Fraction = 0
    """For a two-ear recogniser: of the excerpts that are dry speech in a simulated room, if the corpus has any."""
    simulated_share: Fraction = 0.15
    """With two ears: of the excerpts whose talker is moved, through a simulated head and room."""
    max_azimuth_deg: float = Field(default=45, ge=0, le=90)
    """With two ears: how far such a talker is moved."""
    steering_error_deg: float = Field(default=5, ge=0, le=90)
    """With beams: the typical error of the angles that they are steered to."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_snr_db > self.max_snr_db:
            raise ValueError("min_snr_db is above max_snr_db")
        return self


class PlaneSettings(Settings):
    """Log-mel planes that keep spatial cues: of two ears, or of an mvdr front end's beams on both talkers."""

    kind: Literal["planes"] = "planes"
    bands: Bands = 40


class NeuralSettings(HmmSettings):
    """Networks that give the states' posteriors."""

    kind: Literal["neural"] = "neural"
    states_per_phoneme: int = Field(default=2, ge=1, le=6)
    silence_states: int = Field(default=3, ge=1, le=10)
    talkers: Literal["pooled", "held-out"] = "pooled"
    acoustic_scale: float = Field(default=0.05, gt=0, le=10)
    lattice_beam: float = Field(default=4, gt=0, le=20)
    posterior_scale: float = Field(default=0.07, gt=0, le=10)
    prior_scale: Fraction = 1
    """The power of the states' priors that the posteriors are divided by."""
    path_scale: float | None = Field(default=0.07, gt=0, le=1)
    """The acoustic scale in the sum over alignments that precedes Kaldi's search; null for no such sum."""
    networks: int = Field(default=2, ge=1, le=32)
    """Each is trained by its own job, and their log posteriors are averaged."""
    network: NetworkSettings = NetworkSettings()
    excerpts: ExcerptSettings = ExcerptSettings()


class MaskNetworkSettings(Settings):
    """A network that estimates the target's share of each band."""

    bands: Bands = 48
    network: NetworkSettings = NetworkSettings(width=160, steps=4000, batch=16)
    excerpts: ExcerptSettings = ExcerptSettings()


class LearnedMvdrSettings(MaskNetworkSettings):
    """The network's mask drives a two-ear MVDR beamformer and a post-filter. Changing those does not retrain it."""

    kind: Literal["learned-mvdr"] = "learned-mvdr"
    noise_memory_s: float = Field(default=0.25, gt=0, le=100)
    """How far back and ahead the noise's covariance is averaged."""
    gain_memory_s: float = Field(default=0.01, gt=0, le=1)
    """Likewise for the powers that set the post-filter's gain."""
    exponent: float = Field(default=0.4, ge=0, le=4)
    """Of the post-filter: 0 for none, 0.5 to restore the target's power, 1 for Wiener's."""
    floor: Fraction = 0.02
    """The post-filter's least gain."""
