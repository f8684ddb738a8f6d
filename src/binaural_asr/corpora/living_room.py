"""A CHiME-style task from dry sentences, two-ear room responses and noise. `grid` and `demo` both come through here."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from binaural_asr.arrays import RATE, Real, seeded_rng
from binaural_asr.corpora.directories import Rows, duration, snr_id, snr_value, write_rows
from binaural_asr.corpora.layouts import Part
from binaural_asr.corpora.mixtures import NoiseRecordings, write_training_sets
from binaural_asr.corpora.sentences import Sentence
from binaural_asr.errors import UserError
from binaural_asr.io.audio import read_excerpt, write_audio
from binaural_asr.scenes.background import Background, DrawSound
from binaural_asr.scenes.mixing import at_level, level, noise_at_snr
from binaural_asr.scenes.movement import SEAT_DEG, draw_seated_shift
from binaural_asr.scenes.rendering import Renderer, frame_times_s
from binaural_asr.settings.corpora import SimulatedLivingRoom
from binaural_asr.spatial import Responses

LEVEL = 0.015  # leaves room for the peaks of household noise at -6 dB
MINUTE = 60 * RATE
MAX_SILENT_DRAWS = 100


def noise_folder(part: Part, out: Path) -> Path:
    return out / ("noise/audio" if part == "train" else "audio/noise")


def write_background(
    part: Part, settings: SimulatedLivingRoom, draw_sound: DrawSound, responses: Responses, out: Path
) -> list[Path]:
    """Mono sounds placed round the head, as files of about a minute."""
    away = np.abs((responses.azimuths_deg - settings.azimuth_deg + 180) % 360 - 180) >= settings.noise_separation_deg
    if not away.any():
        raise UserError(f"no response is noise_separation_deg ({settings.noise_separation_deg:g}) from the talker")
    rng = seeded_rng("background", settings.seed, part)
    background = Background(rng, draw_sound, Responses(responses.azimuths_deg[away], responses.filters[away]))
    minutes = settings.train_noise_minutes if part == "train" else settings.evaluation_noise_minutes
    paths = [out / f"placed{index:04d}.wav" for index in range(max(round(minutes), 1))]
    for path in paths:
        write_audio(path, at_level(background.draw(round(minutes * MINUTE / len(paths))), LEVEL))
    return paths


def write_part(
    part: Part,
    settings: SimulatedLivingRoom,
    speech: Iterable[tuple[Sentence, Real]],
    responses: Responses,
    noise: NoiseRecordings,
    out: Path,
) -> None:
    """`speech` gives each sentence with its (samples,) dry audio."""
    folder = out / ("reverberated/audio" if part == "train" else "audio/reference")
    reverberated: Rows = {}
    noisy: Rows = {}
    dry: Rows = {}
    for sentence, said, heard in _reverberate(settings, speech, responses):
        path = folder / f"{sentence.name}.wav"
        row = {"text": sentence.text, "utt2spk": sentence.speaker, "utt2dur": duration(heard.shape[1])}
        reverberated[sentence.name] = row | {"wav.scp": str(path)}
        mixtures = {} if part == "train" else _mix(settings, sentence.name, heard, noise)
        # One gain for all, so that the reference is exactly the speech in each mixture.
        gain = 1 / max(1.0, *(float(np.abs(audio).max()) / 0.999 for audio in (heard, *mixtures.values())))
        write_audio(path, gain * heard)
        if part == "train":
            dry_path = out / f"dry/audio/{sentence.name}.wav"
            write_audio(dry_path, at_level(said[None], LEVEL))
            dry[sentence.name] = row | {"wav.scp": str(dry_path), "utt2dur": duration(len(said))}
        for snr_db, mixture in mixtures.items():
            name = snr_id(sentence.name, snr_db)
            write_audio(out / f"audio/{name}.wav", gain * mixture)
            noisy[name] = row | {
                "wav.scp": str(out / f"audio/{name}.wav"),
                "reference.scp": str(path),
                "utt2snr": snr_value(snr_db),
                "utt2scene": sentence.name,
            }
    if part == "train":
        write_training_sets(out, settings, reverberated, {}, noise)
        write_rows(out / "dry", dry)
    else:
        write_rows(out, noisy)


def _reverberate(
    settings: SimulatedLivingRoom, speech: Iterable[tuple[Sentence, Real]], responses: Responses
) -> Iterator[tuple[Sentence, Real, Real]]:
    renderer = Renderer(responses, settings.azimuth_deg - SEAT_DEG, settings.azimuth_deg + SEAT_DEG)
    for sentence, dry in speech:
        shift_deg = draw_seated_shift(seeded_rng("seat", settings.seed, sentence.name), frame_times_s(len(dry)))
        yield sentence, dry, at_level(renderer.render(dry, settings.azimuth_deg + shift_deg), LEVEL)


def _mix(settings: SimulatedLivingRoom, name: str, speech: Real, noise: NoiseRecordings) -> dict[float, Real]:
    return {
        snr_db: speech
        + noise_at_snr(speech, _audible(seeded_rng("mix", settings.seed, snr_id(name, snr_db)), noise, speech), snr_db)
        for snr_db in settings.snrs_db
    }


def _audible(rng: np.random.Generator, noise: NoiseRecordings, speech: Real) -> Real:
    """Noise for this speech. Digital silence cannot be scaled to an SNR, so it is drawn again."""
    for _ in range(MAX_SILENT_DRAWS):
        recording, offset = noise.draw(rng, speech.shape[1])
        if level(excerpt := read_excerpt(Path(noise.rows[recording]["wav.scp"]), offset, speech.shape[1])):
            return excerpt
    raise UserError("--noise: the recordings are digital silence, or nearly all of them is")
