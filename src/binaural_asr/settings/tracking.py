"""Settings of the trackers and of the beamformer that they steer."""

from typing import Annotated, Literal

from pydantic import Field

from binaural_asr.settings.base import Settings


class ParticleFilterSettings(Settings):
    """Spille and Meyer's tracker: a particle filter on the glimpses of a binaural model."""

    kind: Literal["particle-filter"] = "particle-filter"
    particles: int = Field(200, ge=1, le=10_000)
    """Hypotheses about which glimpse came from whom."""
    min_coherence: float = Field(0.9, ge=0, lt=1)
    """A glimpse needs a higher interaural vector strength than this."""
    glimpse_spread_deg: float = Field(15, ge=0.1, le=90)
    """Standard deviation of a talker's glimpses about the true azimuth."""
    clutter: float = Field(0.87, gt=0, lt=1)
    """Prior probability that a glimpse comes from neither talker."""
    acceleration_deg2_s3: float = Field(20, ge=0, le=1e6)
    """Spectral density of the white noise that changes a talker's speed."""
    start_speed_deg_s: float = Field(9, ge=0, le=360)
    """Standard deviation of a talker's speed at the start."""
    seed: int = Field(0, ge=0)
    """Of the random associations."""


class JointSettings(Settings):
    """Our tracker: both talkers' paths at once, from all microphones, looking ahead as well as back."""

    kind: Literal["joint"] = "joint"
    max_speed_deg_s: float = Field(35, ge=5, le=90)
    """The fastest walk; time and memory grow with its square."""
    speed_drift: float = Field(0.1, ge=0, le=0.5)
    """Probability, each second, that a talker's speed changes by 5 degrees a second."""
    speed_jump: float = Field(0.01, ge=0, le=0.5)
    """Probability, each second, that a talker takes any new speed: stops, starts or turns round."""
    evidence_scale: float = Field(0.35, gt=0, le=2)
    """Multiplies the log-likelihood, since overlapping frames and echoes are not independent evidence."""


TrackerSettings = Annotated[ParticleFilterSettings | JointSettings, Field(discriminator="kind")]


class MvdrSettings(Settings):
    """A beam on the target that suppresses diffuse noise and the other talker."""

    kind: Literal["mvdr"] = "mvdr"
    loading_db: float = Field(-40, ge=-80, le=40)
    """Assumed microphone noise against the diffuse noise; raise it for noisy or mismatched microphones."""
    masker_db: float = Field(-5, ge=-80, le=60)
    """Assumed level of the other talker against the diffuse noise."""
    hard_null: bool = False
    """Null the other talker fully, as in the paper. This cancels the target too where the two cross."""
