"""Running trained systems on recordings: what the command line and the Python API share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from binaural_asr.arrays import RATE, Audio
from binaural_asr.errors import UserError
from binaural_asr.frontends.interface import AudioFrontEnd, enhance_blocks
from binaural_asr.io.audio import require_channels
from binaural_asr.io.config import validate
from binaural_asr.io.text import read_json
from binaural_asr.settings.front_ends import DelayAndSumSettings
from binaural_asr.settings.fusion import Voting
from binaural_asr.settings.plugins import Plugin
from binaural_asr.settings.systems import MEMBERS_FOLDER, VOTING_FILE
from binaural_asr.settings.tracking import MvdrSettings
from binaural_asr.spatial import Context, Tracks
from binaural_asr.systems import parts
from binaural_asr.systems.system import System
from binaural_asr.words import Hypothesis

if TYPE_CHECKING:
    from binaural_asr.tracking.tracker import Tracker

MAX_SENTENCE_S = 30


@dataclass(frozen=True)
class Recording:
    """Audio that can be gone through more than once, and what is known about it."""

    name: str
    channels: int
    samples: int
    blocks: Callable[[], Iterable[Audio]]
    start_azimuth_deg: float | None = None
    tracks: Tracks | None = None

    def __post_init__(self) -> None:
        if not abs(self.start_azimuth_deg or 0) <= 90:
            raise UserError(f"the starting angle must be from -90 to 90 degrees, not {self.start_azimuth_deg}")


def delay_and_sum(recording: Recording) -> Iterator[Audio]:
    """The one method that needs no model."""
    require_channels(recording.name, recording.channels, 2)
    front_end = parts.load_front_end(DelayAndSumSettings(), None)
    return enhance_blocks(front_end, recording.blocks(), Context(recording.start_azimuth_deg or 0))


def open_system(folder: Path, trust_code: bool) -> Runner | FusedRunner:
    """`folder` is a row's model folder, or the row's folder that holds it."""
    folder = folder / "model" if (folder / "model").is_dir() else folder
    return (FusedRunner if (folder / VOTING_FILE).is_file() else Runner)(folder.resolve(), trust_code)


class Runner:
    def __init__(self, folder: Path, trust_code: bool) -> None:
        self.system = System(folder)
        if isinstance(self.system.settings.front_end, Plugin) and not trust_code:
            raise UserError(
                f"{folder}: its front end is a program of its author's, which can do anything that you can; "
                "if you trust it, pass --trust-code (in Python, trust_code=True)"
            )

    @cached_property
    def _front_end(self) -> AudioFrontEnd:
        return parts.load_front_end(self.system.settings.front_end, self.system.folder)

    @cached_property
    def _tracker(self) -> Tracker:
        if not self.system.settings.tracker:
            raise UserError(f"{self.system.folder}: this system has no tracker; use one that has, such as gabor-joint")
        return parts.load_tracker(self.system.settings.tracker, self.system.folder)

    def check(self, recording: Recording, to_recognize: bool = False) -> None:
        require_channels(recording.name, recording.channels, self.system.manifest.channels)
        limit_s = MAX_SENTENCE_S * self.system.manifest.grammar.sentences
        if to_recognize and recording.samples > limit_s * RATE:
            raise UserError(
                f"{recording.name}: lasts {recording.samples / RATE:.0f} s, but a file is taken as one utterance of "
                f"the grammar, of at most {limit_s} s; cut it into utterances"
            )

    def track(self, recording: Recording) -> Tracks:
        self.check(recording)
        tracker = self._tracker
        if recording.start_azimuth_deg is None:
            raise UserError("tracking needs the target's starting angle: --azimuth (in Python, start_azimuth_deg)")
        return tracker.track(recording.blocks(), recording.start_azimuth_deg)

    def enhance(self, recording: Recording) -> Iterator[Audio]:
        self.check(recording)
        return enhance_blocks(self._front_end, recording.blocks(), self._context(recording))

    def recognize(self, recordings: Sequence[Recording], talker: str | None) -> list[Hypothesis]:
        manifest = self.system.manifest
        if (
            talker is not None
            and manifest.talkers
            and talker not in manifest.talkers
            and manifest.settings.model.talkers == "known"
        ):
            known = ", ".join(manifest.talkers)
            raise UserError(f"no model is trained for the talker '{talker}' (known: {known}); leave the talker out")
        for recording in recordings:
            self.check(recording, to_recognize=True)
        front_end = self.system.feature_front_end
        features = (front_end.features(each.blocks(), self._context(each)).values for each in recordings)
        _, hypotheses = self.system.model(talker).decode((str(index), each) for index, each in enumerate(features))
        return list(hypotheses.values())

    def _context(self, recording: Recording) -> Context:
        settings, tracks = self.system.settings, recording.tracks
        if tracks is None and settings.tracker:
            tracks = self.track(recording)
        if tracks is None and isinstance(settings.front_end, MvdrSettings):
            raise UserError(f"{self.system.folder}: this system is steered by true angles; give it the tracks")
        return Context(recording.start_azimuth_deg or 0, tracks)


class FusedRunner:
    """Words are voted on; audio and tracks are the first member's."""

    def __init__(self, folder: Path, trust_code: bool) -> None:
        self.voting = validate(Voting, read_json(folder / VOTING_FILE), [folder / VOTING_FILE])
        numbers = range(1, len(list((folder / MEMBERS_FOLDER).glob("[1-9]*"))) + 1)
        self.members = [open_system(folder / MEMBERS_FOLDER / str(number), trust_code) for number in numbers]
        if len(self.members) < max(2, len(self.voting.weights)):
            raise UserError(f"{folder / MEMBERS_FOLDER}: some of the fused systems are missing")

    def check(self, recording: Recording, to_recognize: bool = False) -> None:
        self.members[0].check(recording, to_recognize)

    def track(self, recording: Recording) -> Tracks:
        return self.members[0].track(recording)

    def enhance(self, recording: Recording) -> Iterator[Audio]:
        return self.members[0].enhance(recording)

    def recognize(self, recordings: Sequence[Recording], talker: str | None) -> list[Hypothesis]:
        from binaural_asr.fusion.rover import fuse

        votes = zip(*(member.recognize(recordings, talker) for member in self.members), strict=True)
        return [fuse(self.voting, hypotheses) for hypotheses in votes]
