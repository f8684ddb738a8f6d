"""What the steps that run a front end share."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from binaural_asr.arrays import Audio
from binaural_asr.corpora.sets import open_set
from binaural_asr.io.tracks import read_tracks
from binaural_asr.recipe.parts import cached_table
from binaural_asr.recipe.steps import Listen
from binaural_asr.spatial import Context

cached_set = lru_cache(1)(open_set)  # for the same reason as cached_table


def recordings(data: Path, utterances: list[str]) -> Iterator[tuple[str, Audio, float]]:
    """Each utterance with its audio and the target's starting angle, which is straight ahead unless a table says."""
    audio_set = cached_set(data)
    for utterance in utterances:
        start_azimuth_deg = float(audio_set.tables.get("utt2start_azimuth", {}).get(utterance, 0))
        yield utterance, audio_set.load(utterance), start_azimuth_deg


def with_context(step: Listen, utterances: list[str]) -> Iterator[tuple[str, Audio, Context]]:
    """True tracks reach a front end only in oracle rows and in training."""
    tracked = cached_table(step.tracks / "tracks.scp") if step.tracks else None
    oracle = cached_set(step.data) if step.oracle else None
    for utterance, audio, start_azimuth_deg in recordings(step.data, utterances):
        tracks = oracle.true_tracks(utterance) if oracle else None
        tracks = read_tracks(Path(tracked[utterance])) if tracked else tracks
        yield utterance, audio, Context(start_azimuth_deg, tracks)
