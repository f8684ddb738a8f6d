"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from binaural_asr.arrays import Audio, Real
from binaural_asr.grammar import Grammar
from binaural_asr.spatial import Tracks
from binaural_asr.words import Hypothesis

Tables = Mapping[str, Mapping[str, str]]
"""A data directory: table name, then key, then value."""


@dataclass(frozen=True)
class Row:
    """A system and what it recognised."""

    name: str
    training: str  # labels for the table
    method: str
    hypotheses: Mapping[str, Mapping[str, Hypothesis]]  # by set, then utterance
    oracle_row: str | None = None  # the row that differs only in knowing the true angles
    tracker: str | None = None  # a key of ExperimentResults.tracks
    note: str = ""
    tuned_on_devel: bool = False  # true of fusion


@dataclass(frozen=True)
class Answer:
    """What a listener heard in an utterance of the test set."""

    listener: str
    utterance: str
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Signal:
    """An example's audio before or after a front end."""

    label: str
    audio: Audio
    mask: Real | None = None  # (frames, bins): the gains that made it


@dataclass(frozen=True)
class Example:
    set: str
    utterance: str
    signals: Sequence[Signal]  # the microphones first


@dataclass(frozen=True)
class ExperimentResults:
    name: str
    corpus: Mapping[str, Any]  # title: str, synthetic: bool, full_challenge: bool, notes: a sentence or a list of them
    grammar: Grammar
    sets: Mapping[str, Tables]  # "devel" and "test"
    rows: Sequence[Row]
    reference_row: str | None = None
    published: Path | None = None  # a file of conf/published
    true_tracks: Mapping[str, Mapping[str, Tracks]] = field(default_factory=dict)  # by set, then utterance
    tracks: Mapping[str, Mapping[str, Mapping[str, Tracks]]] = field(default_factory=dict)  # by tracker, set, utterance
    versions: Mapping[str, str] = field(default_factory=dict)
    command: str = ""
    answers: Sequence[Answer] = ()
    examples: Sequence[Example] = ()

    @property
    def moving(self) -> bool:
        """Whether these are scenes of two talkers, whose condition is a target-to-masker ratio."""
        return any(self.true_tracks.values()) or any("masker_text" in tables for tables in self.sets.values())
