import json

import espeakng_loader
import numpy as np
import pytest

from binaural_asr.corpora.espeak import Request, speak
from binaural_asr.corpora.prepare import steering_responses
from binaural_asr.corpora.sets import open_set
from binaural_asr.corpora.voices import OTHER_PEOPLE, TALKERS, genders, say_sentences
from binaural_asr.io.config import read_grammar
from binaural_asr.settings.corpora import MAX_VOICES, Demo, DemoMoving, Sources

TINY = Demo(voices=2, train_sentences=2, evaluation_sentences=3, train_noise_minutes=0.2, evaluation_noise_minutes=0.2)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".scp")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def pitch_hz(sound):
    frames = sound[: len(sound) // 800 * 800].reshape(-1, 800)
    loud = frames[frames.std(axis=1) > sound.std()]
    return 16000 / np.median([40 + np.correlate(frame, frame, "full")[839:1050].argmax() for frame in loud])


def test_the_demo_depends_on_its_seed_alone(prepare):
    first = prepare("devel", TINY, into="first")
    other = prepare("devel", TINY.model_copy(update={"seed": 1}), into="other")
    assert contents(first) == contents(prepare("devel", TINY, into="again")) != contents(other)
    assert len(open_set(first).tables["text"]) == 3 * 6
    assert json.loads((first / "description.json").read_text())["synthetic"] is True


def test_the_demos_training_sets(prepare):
    train = prepare("train", TINY)
    assert {path.name for path in train.iterdir() if path.is_dir()} == TINY.training_sets(Sources())
    assert len(open_set(train / "mixed").tables["text"]) == 7 * 4
    assert not [name for name, data in contents(train).items() if bytes(train) in data]


def test_every_voice_exists_and_has_its_gender():
    voices = [*TALKERS, *(f"en+{variant}" for variant in OTHER_PEOPLE), "en"]
    sounds = [speak([Request("lay red by nine now", voice, 175, 50, 50, 1)])[0] for voice in voices]
    assert len({sound.tobytes() for sound in sounds}) == len(voices)
    heard = ["f" if pitch_hz(sound) > 150 else "m" for sound in sounds[: len(TALKERS)]]
    assert heard == list(genders(MAX_VOICES).values())


def test_the_synthesiser_works_from_a_deep_folder(tmp_path, monkeypatch):
    request = Request("set blue", "en+m3", 175, 50, 50, 1)
    expected = speak([request])[0]
    (deep := tmp_path / ("a" * 200) / ("b" * 200)).mkdir(parents=True)
    (deep / "espeak-ng-data").symlink_to(espeakng_loader.get_data_path())
    monkeypatch.setattr(espeakng_loader, "get_data_path", lambda: str(deep / "espeak-ng-data"))
    np.testing.assert_array_equal(speak([request])[0], expected)


def test_a_voice_says_every_word_equally_often(root):
    sentences = say_sentences(read_grammar(root / "conf/grammars/grid.yaml"), "train", [25], seed=0)
    assert "".join(sorted(sentence.text.split()[3] for sentence in sentences)) == "abcdefghijklmnopqrstuvxyz"


@pytest.mark.slow
def test_the_moving_demo(prepare):
    settings = DemoMoving(voices=2, train_sentences=3, devel_scenes=2, tmrs_db=(0,))
    train, devel = (prepare(part, settings, "matrix-en", sentences=3) for part in ("train", "devel"))
    for scenes in open_set(train / "scenes"), open_set(devel):
        assert scenes.tables["spk2gender"] == {"v01": "m", "v02": "f"}
        for name, duration_s in scenes.tables["utt2dur"].items():
            assert scenes.load(name).shape == (6, round(float(duration_s) * 16000))
    assert steering_responses(settings, Sources()).filters.shape[:2] == (72, 6)
