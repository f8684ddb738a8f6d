"""An experiment file: a corpus, a grammar, named parts, and the rows made of them."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, NoReturn, Self

from pydantic import Discriminator, Field, Tag, ValidationError, model_validator

from binaural_asr.settings.base import Name, Settings
from binaural_asr.settings.corpora import CorpusSettings, MovingTalkers, Sources
from binaural_asr.settings.fusion import FusionSettings
from binaural_asr.settings.listening_test import ListeningTestSettings
from binaural_asr.settings.systems import AnyFeatureSettings, FrontEndSettings, ModelSettings, SystemSettings
from binaural_asr.settings.tracking import MvdrSettings, TrackerSettings

ORACLE = "oracle"
"""The tracker that stands for the true tracks."""


class Row(Settings):
    method: str | None = Field(default=None, max_length=100)
    """The row's label in the tables."""
    on_request: bool = False
    """Left out unless --systems names it."""


class Recogniser(Row):
    train: Name
    """The training set."""
    front_end: Name
    tracker: Name | None = None
    features: Name
    model: Name


class Fusion(Row):
    fuse: tuple[Name, ...] = Field(min_length=2, max_length=50)
    voting: FusionSettings = FusionSettings()


def _row_kind(row: Any) -> str:
    return "fusion" if isinstance(row, Fusion) or (isinstance(row, dict) and "fuse" in row) else "recogniser"


AnyRow = Annotated[
    Annotated[Recogniser, Tag("recogniser")] | Annotated[Fusion, Tag("fusion")], Discriminator(_row_kind)
]


class Experiment(Settings):
    corpus: CorpusSettings
    sources: Sources = Sources()
    grammar: Path
    sentences: int | None = Field(default=None, ge=1, le=10)
    """In each utterance, in place of the grammar's own number."""
    front_ends: dict[Name, FrontEndSettings]
    trackers: dict[Name, TrackerSettings] = Field(default_factory=dict)
    features: dict[Name, AnyFeatureSettings]
    models: dict[Name, ModelSettings]
    systems: dict[Name, AnyRow] = Field(min_length=1, max_length=200)
    reference: Name | None = None
    """The row that the others are compared with."""
    published: Path | None = None
    """A table of published figures to show beside ours."""
    listening_test: ListeningTestSettings = ListeningTestSettings()

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(("reference",), self.reference, self.systems)
        if "listening_test" in self.model_fields_set and not isinstance(self.corpus, MovingTalkers):
            raise ValueError("listening_test: a listening test needs a corpus of moving talkers")
        if self.listening_test.listeners and not self.listening_test.scenes:
            raise ValueError("listening_test: listeners' answers cannot be scored with 'scenes: 0'")
        for name, row in self.systems.items():
            if isinstance(row, Fusion):
                for member in row.fuse:
                    _require(("systems", name, "fuse"), member, self.systems)
            else:
                self._check_recogniser(("systems", name), row)
        try:
            TopologicalSorter({name: getattr(row, "fuse", ()) for name, row in self.systems.items()}).prepare()
        except CycleError as error:
            _refuse(("systems", error.args[1][0]), f"these rows fuse each other: {', '.join(error.args[1][1:])}")
        return self

    def _check_recogniser(self, place: tuple[str, ...], row: Recogniser) -> None:
        _require((*place, "front_end"), row.front_end, self.front_ends)
        _require((*place, "tracker"), row.tracker, [*self.trackers, ORACLE])
        _require((*place, "features"), row.features, self.features)
        _require((*place, "model"), row.model, self.models)
        if isinstance(self.front_ends[row.front_end], MvdrSettings) and not row.tracker:
            _refuse(place, f"an mvdr front end needs a tracker, or 'tracker: {ORACLE}'")
        if row.tracker and not isinstance(self.corpus, MovingTalkers):
            _refuse((*place, "tracker"), "a tracker needs a corpus of moving talkers")
        try:
            self.system(row)
        except ValidationError as error:
            _refuse(place, error.errors()[0]["msg"].removeprefix("Value error, "))

    def system(self, row: Recogniser) -> SystemSettings:
        return SystemSettings(
            front_end=self.front_ends[row.front_end],
            tracker=None if row.tracker in (None, ORACLE) else self.trackers[str(row.tracker)],
            features=self.features[row.features],
            model=self.models[row.model],
        )


def _require(place: tuple[str, ...], name: str | None, known: Iterable[str]) -> None:
    if name is not None and name not in known:
        _refuse(place, f"'{name}' is not defined; choose from {', '.join(known)}", name)


def _refuse(place: tuple[str, ...], cause: str, given: str | None = None) -> NoReturn:
    """A plain ValueError would have no place, and so no line in the message."""
    context = {"error": ValueError(cause)}
    raise ValidationError.from_exception_data(
        "", [{"type": "value_error", "loc": place, "input": given, "ctx": context}]
    )
