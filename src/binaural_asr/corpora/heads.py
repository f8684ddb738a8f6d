"""The responses that a corpus is rendered with, and those that steer its beamformer."""

from pathlib import Path

import numpy as np

from binaural_asr.arrays import seeded_rng
from binaural_asr.corpora.layouts import given
from binaural_asr.errors import UserError
from binaural_asr.io.responses import read_responses
from binaural_asr.scenes.simulation import Head, Room, anechoic_responses, room_responses
from binaural_asr.settings.corpora import CorpusSettings, Demo, DemoMoving, Sources
from binaural_asr.spatial import Responses

MAX_DISTANCE_TO_MEASURED_DEG = 7.5
ALL_ROUND_DEG = np.arange(-180.0, 180, 5)


def room_from_file(path: Path, channels: int, low_deg: float, high_deg: float, anechoic: bool = False) -> Responses:
    """Responses that are measured closely enough between the two azimuths."""
    responses = read_responses(path, channels, anechoic)
    needed_deg = np.linspace(low_deg, high_deg, 361)
    distances_deg = np.abs(needed_deg[:, None] - responses.azimuths_deg).min(axis=1)
    if distances_deg.max() > MAX_DISTANCE_TO_MEASURED_DEG:
        raise UserError(
            f"{path}: a talker can be at {needed_deg[distances_deg.argmax()]:g} degrees, "
            f"but no response was measured within {MAX_DISTANCE_TO_MEASURED_DEG:g} degrees of there"
        )
    return responses


def simulated_room(settings: Demo | DemoMoving) -> Responses:
    """The same in every part: a living room with sources all round, or an office with talkers 1 m in front."""
    rng = seeded_rng("room", settings.seed)
    if settings.kind == "demo":
        return room_responses(rng, Head(2), Room(), ALL_ROUND_DEG)
    return room_responses(rng, Head(6), Room(source_distance_m=1), ALL_ROUND_DEG[np.abs(ALL_ROUND_DEG) <= 90])


def steering_responses(settings: CorpusSettings, sources: Sources) -> Responses:
    """Anechoic responses of the head that hears the corpus."""
    if settings.synthetic:
        return anechoic_responses(Head(6 if settings.channels == 6 else 2), ALL_ROUND_DEG)
    if not (sources.steering or (sources.responses and sources.responses.is_dir())):
        raise UserError("anechoic responses of the head are needed: give --steering, a SOFA file or Kayser's folder")
    return room_from_file(given(sources.steering or sources.responses), settings.channels, -90, 90, anechoic=True)
