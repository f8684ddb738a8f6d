"""What each step of the recipe is given. A step's `module`, in recipe.stages, does its work."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from binaural_asr.grammar import Grammar
from binaural_asr.settings.base import Settings
from binaural_asr.settings.corpora import CorpusSettings, Sources
from binaural_asr.settings.front_ends import BinauralMaskSettings
from binaural_asr.settings.fusion import FusionSettings
from binaural_asr.settings.neural import MaskNetworkSettings, NeuralSettings, PlaneSettings
from binaural_asr.settings.plugins import CommandSettings, FunctionSettings
from binaural_asr.settings.systems import AnyFeatureSettings, FrontEndSettings, GmmModelSettings, SystemSettings
from binaural_asr.settings.tracking import MvdrSettings, TrackerSettings


class Prepare(Settings):
    module: Literal["prepare"] = "prepare"
    part: Literal["train", "devel", "test"]
    corpus: CorpusSettings
    sources: Sources
    grammar: Grammar


class PrepareDrySpeech(Settings):
    module: Literal["dry_speech"] = "dry_speech"
    corpus: Path
    grammar: Grammar


class Import(Settings):
    module: Literal["import_data"] = "import_data"
    data: Path
    grammar: Grammar
    channels: int


class MakeLang(Settings):
    module: Literal["lang"] = "lang"
    grammar: Grammar
    states_per_phoneme: int
    silence_states: int


class TrainMask(Settings):
    module: Literal["mask"] = "mask"
    mixtures: Path
    settings: BinauralMaskSettings


class TrainMaskNetwork(Settings):
    module: Literal["mask_network"] = "mask_network"
    speech: Path
    noise: Path
    settings: MaskNetworkSettings


class CopyPlugin(Settings):
    module: Literal["plugin"] = "plugin"
    settings: FunctionSettings | CommandSettings


class Steer(Settings):
    module: Literal["steering"] = "steering"
    corpus: CorpusSettings
    sources: Sources


class Track(Settings):
    module: Literal["track"] = "track"
    data: Path
    tracker: TrackerSettings
    trained: Path


class Listen(Settings):
    """A front end at work on a data directory."""

    data: Path
    front_end: FrontEndSettings
    trained: Path | None = None
    """The folder of what the front end has learned."""
    tracks: Path | None = None
    """A tracker's output."""
    oracle: bool = False
    """Give the front end the true tracks."""


class Enhance(Listen):
    module: Literal["enhance"] = "enhance"


class MakeFeatures(Listen):
    module: Literal["features"] = "features"
    features: AnyFeatureSettings
    label: str
    """For utt2features. It names the whole front end, even where `data` holds audio that is enhanced already."""


class Train(Settings):
    module: Literal["train"] = "train"
    data: Path
    lang: Path
    grammar: Grammar
    model: GmmModelSettings
    general: Path | None = None
    """The talker-independent model; with it, this step trains each talker's own."""


class TrainNetwork(Settings):
    module: Literal["network"] = "network"
    speech: Path
    """Noise-free sentences: at the two ears, or dry."""
    alignments: Path
    dry: tuple[Path, Path] | None = None
    """Beside two-ear speech: dry sentences, and their alignments."""
    noise: Path
    """The noise's data directory, or that of the training scenes, with their room and noise."""
    lang: Path
    grammar: Grammar
    features: PlaneSettings
    model: NeuralSettings
    beams: MvdrSettings | None = None
    steering: Path | None = None


class Assemble(Settings):
    module: Literal["assemble"] = "assemble"
    settings: SystemSettings
    grammar: Grammar
    channels: int
    lang: Path
    folders: tuple[Path, ...]
    """Of the models, and of what the front end has learned."""


class Align(Settings):
    module: Literal["align"] = "align"
    system: Path
    data: Path


class Decode(Settings):
    module: Literal["decode"] = "decode"
    system: Path
    data: Path


class Fuse(Settings):
    module: Literal["fuse"] = "fuse"
    members: tuple[dict[str, Path], ...]
    """Each system's hypotheses of each set."""
    devel: Path
    grammar: Grammar
    settings: FusionSettings


class Bundle(Settings):
    module: Literal["bundle"] = "bundle"
    members: tuple[Path, ...]
    fused: Path


class ExportListeningTest(Settings):
    module: Literal["listening_test"] = "listening_test"
    grammar: Grammar
    devel: Path
    test: Path
    scenes: int
    training_scenes: int


class ScoredRow(Settings):
    name: str
    training_set: str
    method: str
    hypotheses: dict[str, Path]
    tracker: str | None = None
    oracle_row: str | None = None
    voting: Path | None = None
    system: Path | None = None
    """None for a fused row."""
    front_end: str | None = None
    """With its tracker; rows of the same front end hear the same audio."""
    enhanced: dict[str, Path] = Field(default_factory=dict)
    """The data directory of each set's enhanced audio, where that is stored."""


class Score(Settings):
    module: Literal["score"] = "score"
    name: str
    grammar: Grammar
    sets: dict[str, Path]
    train: Path
    rows: tuple[ScoredRow, ...]
    tracks: dict[str, dict[str, Path]]
    reference: str | None
    published: Path | None
    versions: dict[str, str]
    command: str
    listening_test: Path | None = None
    listeners: tuple[Path, ...] = ()
    """The files of their answers."""


Step = Annotated[
    Prepare
    | PrepareDrySpeech
    | Import
    | MakeLang
    | TrainMask
    | TrainMaskNetwork
    | CopyPlugin
    | Steer
    | Track
    | Enhance
    | MakeFeatures
    | Train
    | TrainNetwork
    | Assemble
    | Align
    | Decode
    | Fuse
    | Bundle
    | ExportListeningTest
    | Score,
    Field(discriminator="module"),
]

STAGES = (
    "data and scenes",
    "grammar and lang",
    "train front ends",
    "track and enhance",
    "features",
    "train models",
    "decode",
    "fuse",
    "score and report",
)


class Task(Settings):
    """A step, and the folder that it makes."""

    stage: int
    step: Step
    output: Path
    needs: tuple[Path, ...] = ()
    """The outputs of other tasks."""
    key: str
    """A digest of all that the output depends on."""


class Plan(Settings):
    """The tasks of one run, each after those that it needs."""

    folder: Path
    tasks: tuple[Task, ...]
    redo_from: int | None = None
    """The stage from which even current outputs are made again."""
    resume_command: str = ""

    @property
    def needs_torch(self) -> bool:
        return any(isinstance(task.step, Assemble) and task.step.settings.needs_torch for task in self.tasks)
