"""One way to read every prepared set, whether its audio is stored or made on the fly."""

import math
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from binaural_asr.arrays import Audio, Real
from binaural_asr.corpora.directories import samples_in
from binaural_asr.corpora.mixtures import RECORDED, Mixture
from binaural_asr.corpora.training_scenes import Acoustics, Scene
from binaural_asr.errors import UserError
from binaural_asr.io.audio import read_audio, read_excerpt
from binaural_asr.io.datadir import Table, Tables, read_data_dir, read_table
from binaural_asr.io.tracks import read_tracks
from binaural_asr.scenes.mixing import at_level, level
from binaural_asr.scenes.rendering import frame_times_s
from binaural_asr.spatial import Tracks


class AudioSet:
    """A data directory whose audio is in wav.scp."""

    def __init__(self, folder: Path, tables: Tables) -> None:
        self.folder, self.tables = folder, tables

    def load(self, utterance: str) -> Audio:
        return read_audio(self.tables["wav.scp"][utterance])

    def true_tracks(self, utterance: str) -> Tracks | None:
        return read_tracks(Path(self.tables["tracks.scp"][utterance])) if "tracks.scp" in self.tables else None

    def has_parts(self, utterance: str) -> bool:
        """Whether the utterance is a sum of speech and noise that `load_parts` can give."""
        return False

    def load_parts(self, utterance: str) -> tuple[Audio, Audio]:
        """The speech and the scaled noise, whose sum is `load(utterance)`."""
        raise ValueError(f"{utterance} is a recording, not a mixture")

    def _beside(self, name: str) -> Table:
        """The wav.scp of another training set of the same corpus."""
        return read_table(self.folder.resolve().parent / name / "wav.scp")


class MixtureSet(AudioSet):
    """Sentences of ../reverberated in the noise of ../noise, and recordings of ../isolated."""

    def __init__(self, folder: Path, tables: Tables) -> None:
        super().__init__(folder, tables)
        self._sentences, self._noise = self._beside("reverberated"), self._beside("noise")
        self._speech = lru_cache(1)(self._read_speech)  # a sentence's mixtures sort next to each other

    @cached_property
    def _recordings(self) -> Table:
        return self._beside(RECORDED)

    def load(self, utterance: str) -> Audio:
        if not self.has_parts(utterance):
            return read_audio(self._recordings[utterance])
        speech, noise = self.load_parts(utterance)
        noise += speech
        return noise

    def has_parts(self, utterance: str) -> bool:
        return self.tables["mixtures"][utterance] != RECORDED

    def load_parts(self, utterance: str) -> tuple[Audio, Audio]:
        if not self.has_parts(utterance):
            return super().load_parts(utterance)
        mixture = Mixture.parse(self.tables["mixtures"][utterance])
        speech, speech_level = self._speech(mixture.sentence)
        noise = read_excerpt(self._noise[mixture.noise], mixture.offset, speech.shape[1])
        return speech.copy(), _audio(at_level(noise, speech_level * 10 ** (-mixture.snr_db / 20)))

    def _read_speech(self, sentence: str) -> tuple[Audio, float]:
        speech = read_audio(self._sentences[sentence])
        return speech, level(speech)


class SceneSet(AudioSet):
    """Sentences of ../dry, said by a walking talker in diffuse noise."""

    @cached_property
    def _sentences(self) -> Table:
        return self._beside("dry")

    @cached_property
    def _acoustics(self) -> Acoustics:
        return Acoustics.load(self.folder)

    def load(self, utterance: str) -> Audio:
        speech, noise = self.load_parts(utterance)
        speech += noise
        return speech

    def true_tracks(self, utterance: str) -> Tracks:
        times_s = frame_times_s(samples_in(self.tables["utt2dur"][utterance]))
        return Tracks(times_s, self._scene(utterance).walk.at(times_s)[None])

    def has_parts(self, utterance: str) -> bool:
        return math.isfinite(self._scene(utterance).snr_db)

    def load_parts(self, utterance: str) -> tuple[Audio, Audio]:
        scene = self._scene(utterance)
        speech, noise = self._acoustics.parts(scene, (read_audio(self._sentences[name])[0] for name in scene.sentences))
        return _audio(speech), _audio(noise)

    def _scene(self, utterance: str) -> Scene:
        return Scene.parse(self.tables["utt2recipe"][utterance])


def open_set(folder: Path) -> AudioSet:
    tables = read_data_dir(folder)
    for table, kind in ("wav.scp", AudioSet), ("mixtures", MixtureSet), ("utt2recipe", SceneSet):
        if table in tables:
            return kind(folder, tables)
    raise UserError(f"{folder}: has no audio: no wav.scp, and no table of mixtures or scenes")


def _audio(samples: Real) -> Audio:
    return samples.astype(np.float32, copy=False)
