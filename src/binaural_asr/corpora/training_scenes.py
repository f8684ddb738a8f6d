"""One walking talker in diffuse noise. Training scenes are lines of a table; their audio is never stored."""

import math
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.corpora.directories import snr_value
from binaural_asr.io.stored_arrays import load_arrays, save_arrays
from binaural_asr.scenes.mixing import at_level, noise_at_snr
from binaural_asr.scenes.movement import Walk
from binaural_asr.scenes.rendering import Renderer, frame_times_s
from binaural_asr.spatial import Responses

LEVEL = 0.04
ACOUSTICS_FILE = "acoustics.npz"


class Scene(NamedTuple):
    walk: Walk
    noise_offset: int
    snr_db: float  # inf if clean
    sentences: tuple[str, ...]  # in ../dry

    def line(self) -> str:
        return " ".join(map(str, (*self.walk, self.noise_offset, snr_value(self.snr_db), *self.sentences)))

    @classmethod
    def parse(cls, line: str) -> Scene:
        start_deg, speed_deg_s, offset, snr_db, *sentences = line.split()
        return cls(Walk(float(start_deg), float(speed_deg_s)), int(offset), float(snr_db), tuple(sentences))


def join_sentences(sentences: Iterable[Real]) -> Real:
    return np.concatenate([at_level(sentence, 1) for sentence in sentences])


class Acoustics:
    """The room's responses, and a loop of diffuse noise (channels, samples)."""

    def __init__(self, room: Responses, noise: Real) -> None:
        self.room, self.noise = room, noise

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.room)

    def talker(self, speech: Real, azimuths_deg: Real) -> Real:
        """Dry speech as the microphones hear it, at level 1."""
        return at_level(self._renderer.render(speech, azimuths_deg), 1)

    def noise_excerpt(self, offset: int, samples: int) -> Real:
        loops = -(-(offset + samples) // self.noise.shape[1])
        pieces = [self.noise[:, offset : offset + samples], *[self.noise[:, :samples]] * (loops - 1)]
        return np.concatenate(pieces, axis=1)[:, :samples] if loops > 1 else pieces[0]

    def parts(self, scene: Scene, sentences: Iterable[Real]) -> tuple[Real, Real]:
        """Speech and noise, whose sum is at LEVEL."""
        dry = join_sentences(sentences)
        speech = self.talker(dry, scene.walk.at(frame_times_s(len(dry))))
        speech *= LEVEL / math.sqrt(1 + 10 ** (-scene.snr_db / 10))
        return speech, noise_at_snr(speech, self.noise_excerpt(scene.noise_offset, len(dry)), scene.snr_db)

    def save(self, folder: Path) -> None:
        room = self.room
        save_arrays(folder / ACOUSTICS_FILE, azimuths_deg=room.azimuths_deg, filters=room.filters, noise=self.noise)

    @classmethod
    def load(cls, folder: Path) -> Acoustics:
        azimuths_deg, filters, noise = load_arrays(folder / ACOUSTICS_FILE, "azimuths_deg", "filters", "noise")
        return cls(Responses(azimuths_deg, filters), noise)
