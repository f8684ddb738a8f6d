"""Spille and Meyer's scenes (2.1) from dry sentences. `moving` and `demo-moving` both come through here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from binaural_asr.arrays import RATE, Real, seeded_rng
from binaural_asr.corpora.directories import (
    Row,
    Rows,
    audio_row,
    duration,
    samples_in,
    snr_id,
    snr_value,
    write_rows,
)
from binaural_asr.corpora.layouts import Part
from binaural_asr.corpora.sentences import Sentence
from binaural_asr.corpora.training_scenes import LEVEL, Acoustics, Scene, join_sentences
from binaural_asr.errors import UserError
from binaural_asr.io.audio import write_audio
from binaural_asr.io.tracks import write_tracks
from binaural_asr.scenes.diffuse import DiffuseField, long_term_spectrum
from binaural_asr.scenes.mixing import at_level
from binaural_asr.scenes.movement import crosses, draw_two_walks, draw_walk
from binaural_asr.scenes.rendering import frame_times_s
from binaural_asr.settings.corpora import MovingTalkers
from binaural_asr.spatial import Responses, Tracks

NOISE_LOOP_S = 60
SENTENCES_FOR_SPECTRUM = 200


@dataclass(frozen=True)
class Talkers:
    pools: Mapping[str, list[Sentence]]
    genders: Mapping[str, str]
    sentences_per_utterance: int

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for pool in self.pools.values() for sentence in pool]


def scene_count(part: Part, settings: MovingTalkers) -> int:
    return settings.devel_scenes if part == "devel" else settings.test_scenes


def track_row(tracks: Tracks) -> Row:
    """What the tables say about two talkers' tracks."""
    start_deg = tracks.at(np.zeros(1))[0, 0]
    return {"utt2start_azimuth": f"{start_deg:g}", "utt2crossing": "yes" if crosses(tracks.azimuths_deg) else "no"}


def write_part(
    part: Part, settings: MovingTalkers, talkers: Talkers, room: Responses, anechoic: Responses, out: Path
) -> str:
    """Returns a note on what was made."""
    if len(talkers.pools) < 2:
        raise UserError("--corpus: moving scenes need at least two talkers, a target and a masker")
    sentences = talkers.sentences
    some = sentences[:: -(-len(sentences) // SENTENCES_FOR_SPECTRUM)]
    field = DiffuseField(anechoic, long_term_spectrum(sentence.load() for sentence in some))
    acoustics = Acoustics(room, field.draw(seeded_rng("diffuse", settings.seed, part), NOISE_LOOP_S * RATE))
    genders = {speaker: talkers.genders[speaker] for speaker in talkers.pools}
    if part == "train":
        dry = {sentence.name: _dry_row(sentence, out / "dry/audio") for sentence in sentences}
        scenes = _training_rows(settings, talkers, dry, acoustics)
        write_rows(out / "dry", dry, genders)
        write_rows(out / "scenes", scenes, genders)
        acoustics.save(out / "scenes")
        return f"train: {len(scenes)} scenes from {len(dry)} sentences of {len(genders)} talkers."
    rows: Rows = {}
    for number in range(scene_count(part, settings)):
        rows |= _write_scene(part, number, settings, talkers, acoustics, out / "audio")
    write_rows(out, rows, genders)
    return f"{part}: {scene_count(part, settings)} scenes at each TMR."


def _dry_row(sentence: Sentence, folder: Path) -> Row:
    path = sentence.audio
    if not isinstance(path, Path):
        path = folder / f"{sentence.name}.wav"
        write_audio(path, sentence.load()[None])
    return audio_row(path, 1) | {"text": sentence.text, "utt2spk": sentence.speaker}


def _training_rows(settings: MovingTalkers, talkers: Talkers, dry: Rows, acoustics: Acoustics) -> Rows:
    """Each pass groups a talker's sentences anew; the scenes take the conditions in turn, so all are equally common."""
    rows = {}
    for speaker, pool in talkers.pools.items():
        rng = seeded_rng("training scenes", settings.seed, speaker)
        shape = -(-len(pool) // talkers.sentences_per_utterance), talkers.sentences_per_utterance
        groups = np.concatenate([np.resize(rng.permutation(len(pool)), shape) for _ in range(settings.passes)])
        for number, (group, snr_db) in enumerate(zip(groups, cycle((math.inf, *settings.train_snrs_db)))):
            names = tuple(pool[index].name for index in group)
            walk = draw_walk(rng, (settings.min_speed_deg_s, settings.max_speed_deg_s))
            rows[f"{speaker}-train{number:06d}"] = {
                "utt2recipe": Scene(walk, int(rng.integers(acoustics.noise.shape[1])), snr_db, names).line(),
                "text": " ".join(dry[name]["text"] for name in names),
                "utt2spk": speaker,
                "utt2dur": duration(sum(samples_in(dry[name]["utt2dur"]) for name in names)),
                "utt2snr": snr_value(snr_db),
                "utt2start_azimuth": f"{walk.start_deg:g}",
            }
    return rows


def _write_scene(
    part: Part, number: int, settings: MovingTalkers, talkers: Talkers, acoustics: Acoustics, folder: Path
) -> Rows:
    """Targets take turns, each meets the other talkers in turn, and every second scene crosses."""
    speakers, count = list(talkers.pools), talkers.sentences_per_utterance
    turn, place = divmod(number, len(speakers))
    target, masker = speakers[place], speakers[(place + 1 + turn % (len(speakers) - 1)) % len(speakers)]
    scene = f"{target}-{part}{turn:05d}"
    rng = seeded_rng("scene", settings.seed, scene)

    said = _shuffled(rng, talkers.pools[target])[:count]
    speech = join_sentences(sentence.load() for sentence in said)
    texts = [sentence.text for sentence in said]
    others = sorted(_shuffled(rng, talkers.pools[masker]), key=lambda sentence: sentence.text in texts)
    times_s = frame_times_s(len(speech))
    speeds_deg_s = settings.min_speed_deg_s, settings.max_speed_deg_s
    tracks = Tracks(times_s, draw_two_walks(rng, speeds_deg_s, times_s, crossing=(turn + place) % 2 == 1))
    write_tracks(folder / f"{scene}.csv", tracks)
    voices = acoustics.talker(speech, tracks.azimuths_deg[0])
    voices += acoustics.talker(_talk_for(len(speech), others), tracks.azimuths_deg[1])

    shared = track_row(tracks) | {
        "text": " ".join(texts),
        "masker_text": " ".join(sentence.text for sentence in others[:count]),
        "utt2spk": target,
        "utt2masker": masker,
        "utt2scene": scene,
        "utt2dur": duration(len(speech)),
        "tracks.scp": str(folder / f"{scene}.csv"),
    }
    rows = {}
    for tmr_db in settings.tmrs_db:
        name = snr_id(scene, tmr_db)
        offset = int(seeded_rng("noise", settings.seed, name).integers(acoustics.noise.shape[1]))
        noise = at_level(acoustics.noise_excerpt(offset, len(speech)), 10 ** (-tmr_db / 20))
        write_audio(folder / f"{name}.wav", at_level(voices + noise, LEVEL))
        rows[name] = shared | {"wav.scp": str(folder / f"{name}.wav"), "utt2snr": snr_value(tmr_db)}
    return rows


def _shuffled(rng: np.random.Generator, pool: list[Sentence]) -> list[Sentence]:
    return [pool[index] for index in rng.permutation(len(pool))]


def _talk_for(samples: int, sentences: list[Sentence]) -> Real:
    """The masker goes on for as long as the target does."""
    said: list[Real] = []
    while sum(map(len, said)) < samples:
        said.append(sentences[len(said) % len(sentences)].load())
    return join_sentences(said)[:samples]
