"""What stage 0 builds, and from which files."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from binaural_asr.errors import UserError
from binaural_asr.settings.base import Settings


def _distinct(levels_db: tuple[float, ...]) -> tuple[float, ...]:
    if len({f"{level_db + 0.0:g}" for level_db in levels_db}) < len(levels_db):
        raise ValueError("a level is listed twice")
    return levels_db


Levels = Annotated[
    tuple[Annotated[float, Field(ge=-60, le=60)], ...], Field(min_length=1, max_length=30), AfterValidator(_distinct)
]
Count = Annotated[int, Field(ge=1, le=100_000)]
Minutes = Annotated[float, Field(ge=0.2, le=1000)]

MAX_VOICES = 12
RESPONSES = "a SOFA file, or a folder of Kayser's or Surrey's responses"


class Sources(Settings):
    """The user's files, as run.sh's options of the same names give them."""

    corpus: Path | None = None
    """The speech."""
    noise: Path | None = None
    """A folder of background recordings."""
    responses: Path | None = None
    """The room that scenes are rendered in."""
    steering: Path | None = None
    """Anechoic responses of the same head; by default, those in the `responses` folder."""


class Corpus(Settings):
    """What every corpus has."""

    seed: int = Field(default=0, ge=0)
    """Another seed gives other sentences, scenes and mixtures."""

    synthetic: ClassVar[bool] = False
    """Whether the voices are synthetic."""
    channels: ClassVar[int] = 2

    def required_sources(self, sources: Sources) -> dict[str, str]:
        """Each option that must be given, and what it should name."""
        return {}

    def training_sets(self, sources: Sources) -> frozenset[str]:
        """The folders that the `train` part will hold."""
        raise NotImplementedError


class LivingRoom(Corpus):
    """A talker straight ahead of two ears."""

    snrs_db: Levels = (-6, -3, 0, 3, 6, 9)
    """The SNRs of all mixtures that the recipe makes."""

    def training_sets(self, sources: Sources) -> frozenset[str]:
        return frozenset({"reverberated", "isolated", "noise", "mixed"})


class Chime2(LivingRoom):
    """Track 1 of the second CHiME challenge, as distributed."""

    kind: Literal["chime2"] = "chime2"

    def required_sources(self, sources: Sources) -> dict[str, str]:
        return {"corpus": "the CHiME-2 Track 1 folder that holds train/, devel/ and test/"}

    def training_sets(self, sources: Sources) -> frozenset[str]:
        return super().training_sets(sources) if sources.noise else frozenset({"reverberated", "isolated"})


class Chime1(LivingRoom):
    """The first CHiME challenge, as distributed. Its noisy training set is mixed here."""

    kind: Literal["chime1"] = "chime1"

    def required_sources(self, sources: Sources) -> dict[str, str]:
        return {"corpus": "the CHiME-1 folder (PCCdata16kHz) that holds train/, devel/ and test/"}

    def training_sets(self, sources: Sources) -> frozenset[str]:
        return super().training_sets(sources) if sources.noise else frozenset({"reverberated"})


class OwnTask(LivingRoom):
    """A user's two-channel Kaldi data directories."""

    kind: Literal["kaldi"] = "kaldi"

    def required_sources(self, sources: Sources) -> dict[str, str]:
        return {"corpus": "a folder that holds the Kaldi data directories train/, devel/ and test/"}

    def training_sets(self, sources: Sources) -> frozenset[str]:
        if not (sources.corpus and (sources.corpus / "train_reverberated").is_dir()):
            return frozenset({"isolated"})
        return super().training_sets(sources) if sources.noise else frozenset({"reverberated", "isolated"})


class SimulatedLivingRoom(LivingRoom):
    """A CHiME-style task that the recipe renders itself."""

    azimuth_deg: float = Field(default=0, ge=-85, le=85)
    """Where the talker sits, positive to the left."""
    noise_separation_deg: float = Field(default=0, ge=0, le=60)
    """Mono noise is placed at least this far from the talker."""
    train_noise_minutes: Minutes = 20
    """How much background is made from mono noise for training."""
    evaluation_noise_minutes: Minutes = 10
    """The same for devel, and for test."""

    def training_sets(self, sources: Sources) -> frozenset[str]:
        return super().training_sets(sources) | {"dry"}


class Grid(SimulatedLivingRoom):
    """Public recordings of speech, rooms and noise."""

    kind: Literal["grid"] = "grid"
    speech: Literal["grid", "crm"] = "grid"
    """The corpus in --corpus: GRID, or the Coordinate Response Measure."""
    train_sentences: Count = 500
    """For each talker, at most."""
    evaluation_sentences: Count = 600
    """In devel, and in test, over all talkers; at most 3/16 of a talker's sentences go to each."""

    def required_sources(self, sources: Sources) -> dict[str, str]:
        talkers = "s1/, s2/, ..." if self.speech == "grid" else "Talker0/, Talker1/, ..."
        return {
            "corpus": f"the {self.speech.upper()} folder that holds {talkers}",
            "responses": f"two-ear room responses: {RESPONSES}",
            "noise": "a folder of mono or two-ear noise recordings",
        }


class Demo(SimulatedLivingRoom):
    """Synthetic voices, head, room and noise."""

    kind: Literal["demo"] = "demo"
    voices: int = Field(default=4, ge=1, le=MAX_VOICES)
    """Male and female in turn."""
    train_sentences: Count = 150
    """For each voice."""
    evaluation_sentences: Count = 60
    """In devel, and in test, over all voices."""
    noise_separation_deg: float = Field(default=20, ge=0, le=60)
    train_noise_minutes: Minutes = 5
    evaluation_noise_minutes: Minutes = 2

    synthetic: ClassVar[bool] = True


class MovingTalkers(Corpus):
    """Two walking talkers and diffuse noise at six hearing-aid microphones (Spille and Meyer, 2.1)."""

    tmrs_db: Levels = (-20, -15, -10, -5, 0)
    """The target against the diffuse noise at the front microphones, in devel and test."""
    train_snrs_db: Levels = (-20, -15, -10, -5, 0)
    """Each training scene has one of these SNRs or is clean."""
    passes: int = Field(default=3, ge=1, le=100)
    """How many training scenes each training sentence is in. The paper has 5."""
    devel_scenes: Count = 80
    """Over all talkers; each is stored at every TMR."""
    test_scenes: Count = 160
    """The paper has 710."""
    min_speed_deg_s: float = Field(default=5, ge=1, le=90)
    """The slowest walk."""
    max_speed_deg_s: float = Field(default=30, ge=1, le=90)
    """The fastest walk."""

    channels: ClassVar[int] = 6

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_speed_deg_s > self.max_speed_deg_s:
            raise ValueError("min_speed_deg_s is above max_speed_deg_s")
        return self

    def training_sets(self, sources: Sources) -> frozenset[str]:
        return frozenset({"dry", "scenes"})


class Moving(MovingTalkers):
    """Recorded speech and responses."""

    kind: Literal["moving"] = "moving"
    share_sentences: bool = False
    """Use every recording in all three parts, as the paper does; only held-out talkers then keep them apart."""

    def required_sources(self, sources: Sources) -> dict[str, str]:
        required = {
            "corpus": "the CRM folder, a Kaldi data directory of matrix sentences, or a folder of ready-made scenes",
            "responses": "six-channel room responses: Kayser's folder or a SOFA file",
        }
        if sources.responses and sources.responses.is_file():
            required["steering"] = "anechoic responses of the same six microphones: Kayser's folder or a SOFA file"
        return required


class DemoMoving(MovingTalkers):
    """Synthetic voices of both genders, and a simulated head and room."""

    kind: Literal["demo-moving"] = "demo-moving"
    voices: int = Field(default=6, ge=2, le=MAX_VOICES)
    """Male and female in turn."""
    train_sentences: Count = 60
    """For each voice."""
    passes: int = Field(default=2, ge=1, le=100)
    devel_scenes: Count = 12
    test_scenes: Count = 12

    synthetic: ClassVar[bool] = True


CorpusSettings = Annotated[Chime2 | Chime1 | Grid | Demo | OwnTask | Moving | DemoMoving, Field(discriminator="kind")]


def check_sources(settings: CorpusSettings, sources: Sources) -> None:
    """Refuse missing options and paths, and options that a synthetic corpus would silently ignore."""
    for option, expected in settings.required_sources(sources).items():
        if getattr(sources, option) is None:
            raise UserError(f"the {settings.kind} corpus needs --{option}: {expected}")
    for option, path in sources:
        if path is None:
            continue
        if settings.synthetic:
            raise UserError(f"the {settings.kind} corpus is synthetic and takes no --{option}; choose an --experiment")
        if not path.exists():
            raise UserError(f"--{option} {path}: no such file or folder")
        if option in ("corpus", "noise") and not path.is_dir():
            raise UserError(f"--{option} {path}: expected a folder")
