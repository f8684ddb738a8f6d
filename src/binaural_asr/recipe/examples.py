"""The audio of the report's examples, before and after each front end."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from binaural_asr.arrays import RATE, Audio
from binaural_asr.frontends.interface import enhance_blocks
from binaural_asr.io.audio import read_audio
from binaural_asr.io.datadir import read_table
from binaural_asr.recipe.listening import recordings
from binaural_asr.recipe.steps import ScoredRow
from binaural_asr.report.examples import MAX_EXAMPLE_S
from binaural_asr.report.experiment import Example, Signal
from binaural_asr.settings.front_ends import BinauralMaskSettings, UncertaintySettings
from binaural_asr.spatial import Context
from binaural_asr.systems.parts import load_front_end
from binaural_asr.systems.system import System

if TYPE_CHECKING:
    from binaural_asr.frontends.binaural_mask import BinauralProcessor

MAX_FRONT_ENDS = 8


def load_examples(rows: Sequence[ScoredRow], set_name: str, data: Path, utterances: list[str]) -> Iterator[Example]:
    front_ends = list({row.front_end: row for row in rows if row.system}.values())[:MAX_FRONT_ENDS]
    for utterance, audio, start_azimuth_deg in recordings(data, utterances):
        audio = audio[:, : MAX_EXAMPLE_S * RATE]
        after = (_after(row, set_name, utterance, audio, Context(start_azimuth_deg)) for row in front_ends)
        yield Example(set_name, utterance, [Signal("unprocessed", audio[:2]), *filter(None, after)])


def _after(row: ScoredRow, set_name: str, utterance: str, audio: Audio, context: Context) -> Signal | None:
    """None if the row hears the microphones as they are."""
    system, label = System(Path(str(row.system))), str(row.front_end)
    settings = system.settings.front_end
    if isinstance(settings, UncertaintySettings):
        blocks = enhance_blocks(load_front_end(settings, system.folder), [audio], context)
        return Signal(f"{label} (its beamformer alone)", np.concatenate(list(blocks), axis=1))
    if set_name not in row.enhanced:
        return None
    enhanced = read_audio(read_table(row.enhanced[set_name] / "wav.scp")[utterance])[:2, : audio.shape[1]]
    if not isinstance(settings, BinauralMaskSettings):
        return Signal(label, enhanced)
    processor = cast("BinauralProcessor", load_front_end(settings, system.folder))
    return Signal(label, enhanced, np.concatenate([mask for _, mask in processor.masks([audio])]))
