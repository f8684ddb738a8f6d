"""Stage 3: both talkers' tracks, from the audio and the target's starting angle."""

from pathlib import Path

from binaural_asr.io.datadir import read_table, write_table
from binaural_asr.io.files import file_name
from binaural_asr.recipe.parts import data_parts, gather, require_all
from binaural_asr.recipe.steps import Track


def items(step: Track) -> list[list[str]]:
    return data_parts(step.data)


def work(step: Track, utterances: list[str], number: int, out: Path) -> None:
    from binaural_asr.io.tracks import write_tracks
    from binaural_asr.recipe.listening import recordings
    from binaural_asr.systems.parts import load_tracker

    tracker, table = load_tracker(step.tracker, step.trained), {}
    for utterance, audio, start_azimuth_deg in recordings(step.data, utterances):
        table[utterance] = out / "csv" / file_name(utterance, ".csv")
        write_tracks(table[utterance], tracker.track([audio], start_azimuth_deg))
    write_table(out / "tracks.scp", table)


def finish(step: Track, parts: list[Path], out: Path) -> None:
    gather(parts, out)
    require_all(out / "tracks.scp", read_table(step.data / "utt2spk"))
