"""enhance, recognize and score, and the same through the Python API."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from recipe_runs import cli
from scipy.signal import resample_poly

from binaural_asr import api
from binaural_asr.io.datadir import read_table
from binaural_asr.io.hypotheses import read_hypotheses


@pytest.fixture(scope="module")
def moved(tiny, tmp_path_factory):
    """Model folders away from their experiment, and one talker's test files."""
    folder = tmp_path_factory.mktemp("moved")
    for system in "jasper-bp", "jasper-bfup", "rover-12":
        shutil.copytree(tiny.exp / system / "model", folder / system)
    (folder / "audio").mkdir()
    talker, names = next(iter(read_table(tiny.data / "test/spk2utt").items()))
    for name, path in read_table(tiny.data / "test/wav.scp").items():
        if name in names.split():
            shutil.copy(path, folder / "audio" / f"{name}.wav")
    return folder, talker, sorted((folder / "audio").iterdir())


def test_a_moved_model_names_no_path(tiny, moved):
    assert not any(bytes(tiny.work.parent) in path.read_bytes() for path in moved[0].rglob("[!.]*") if path.is_file())


@pytest.mark.parametrize(("system", "results"), [("jasper-bfup", "decode_test"), ("rover-12", "fused/test")])
def test_recognize_says_what_the_recipe_said(tiny, moved, system, results):
    folder, talker, files = moved
    lines = cli("recognize", "--model", folder / system, "--talker", talker, folder / "audio").splitlines()
    expected = read_table(tiny.exp / system / results / "text")
    assert lines == [f"{path.stem} {expected[path.stem]}" for path in files]


def test_formats_and_the_api_agree(tiny, moved):
    folder, talker, (path, *_) = moved
    options = "recognize", "--model", folder / "jasper-bfup", "--talker", talker, path, "--format"
    expected = read_hypotheses(tiny.exp / "jasper-bfup/decode_test")[path.stem]
    assert api.Model(folder / "jasper-bfup").recognize(api.read_audio(path), talker) == expected
    assert cli(*options, "ctm") in (tiny.exp / "jasper-bfup/decode_test/ctm").read_text()
    words = json.loads(cli(*options, "json"))["words"]
    assert [(word["word"], word["start_s"]) for word in words] == [(word.text, word.start_s) for word in expected]


def test_an_unknown_talker_other_formats_and_empty_clips(moved, tmp_path):
    folder, _, (path, *_) = moved
    audio, model = api.read_audio(path), api.Model(folder / "jasper-bp")
    soundfile.write(tmp_path / "my täke.FLAC", resample_poly(audio, 3, 1, axis=1).T, 48_000, "PCM_24")
    soundfile.write(tmp_path / "short.wav", audio[:, :100].T, 16_000)
    words = " ".join(word.text for word in model.recognize(audio))
    assert len(words.split()) == 6
    assert cli("recognize", "--model", folder / "jasper-bp", tmp_path) == f"my_täke {words}\nshort\n"
    assert len(model.recognize(np.zeros((2, 16_000)))) == 6


def test_enhance_gives_the_recipes_audio_and_overwrites_nothing(tiny, moved, tmp_path):
    folder, _, files = moved
    command = "enhance", "--model", folder / "jasper-bp", folder / "audio", "-o"
    cli(*command, tmp_path)
    ours = api.read_audio(tmp_path / files[0].name)
    recipes = api.read_audio(read_table(tiny.data / "enhanced/bp/test/wav.scp")[files[0].stem])
    assert np.corrcoef(ours.ravel(), recipes.ravel())[0, 1] > 0.9999
    np.testing.assert_allclose(api.Model(folder / "jasper-bp").enhance(api.read_audio(files[0])), ours, atol=2e-5)
    assert "--overwrite" in cli(*command, tmp_path, status=1)
    assert "would be lost" in cli(*command, folder / "audio", "--overwrite", status=1)


def test_enhance_needs_no_model(moved, tmp_path):
    cli("enhance", moved[2][0], "-o", tmp_path / "out.wav")
    expected = api.read_audio(moved[2][0]).mean(axis=0, keepdims=True)
    np.testing.assert_allclose(api.read_audio(tmp_path / "out.wav"), expected, atol=2e-5)


def test_bad_input_is_named(moved, tmp_path):
    folder, _, (path, *_) = moved
    soundfile.write(tmp_path / "mono.wav", np.zeros(8000), 16_000)
    soundfile.write(tmp_path / "long.wav", np.zeros((31 * 16_000, 2)), 16_000)
    soundfile.write(tmp_path / "nan.wav", np.full((8000, 2), np.nan), 16_000, "FLOAT")
    (tmp_path / "cut.wav").write_bytes(path.read_bytes()[:5000])
    model = "--model", folder / "jasper-bp"
    for name, message in ("mono", "1 channel, but 2"), ("nan", "NaN"), ("cut", "cut.wav"), ("absent", "absent.wav"):
        assert message in cli("recognize", *model, tmp_path / f"{name}.wav", status=1)
        assert message in cli("enhance", *model, tmp_path / f"{name}.wav", "-o", tmp_path / "out.wav", status=1)
        assert not (tmp_path / "out.wav").exists()
    assert "at most 30 s" in cli("recognize", *model, tmp_path / "long.wav", status=1)
    assert "known: " in cli("recognize", *model, "--talker", "nobody", path, status=1)
    assert "no tracker" in cli("track", *model, "--azimuth", 0, path, "-o", tmp_path / "t.csv", status=1)
    assert "not a system's folder" in cli("recognize", "--model", tmp_path, path, status=1)
    for audio, message in (np.zeros((8000, 2)), "channels, samples"), (np.zeros((2, 80), np.int16), "floats"):
        with pytest.raises(api.UserError, match=message):
            api.Model(folder / "jasper-bp").recognize(audio)


def test_damaged_later_and_pickled_models_are_refused(moved, tmp_path):
    model, audio = shutil.copytree(moved[0] / "jasper-bp", tmp_path / "model"), np.zeros((2, 8000))
    np.savez(model / "mask.npz", format_version=1, posterior=np.array([print], object))
    with pytest.raises(api.UserError, match="damaged"):
        api.Model(model).enhance(audio)
    manifest = model / "system.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(api.UserError, match="later release"):
        api.Model(model)


def test_score_gives_the_recipes_table(tiny, tmp_path):
    text = tiny.exp / "htk-bp/decode_test/text"
    assert f"{tiny.accuracy('htk-bp', 'test'):.1f} (" in cli("score", tiny.data / "test", text)
    said = read_table(tiny.data / "test/text")
    lines = [f"{name}\t{words.upper()}" for name, words in said.items()][:4:-1]
    (tmp_path / "mine").write_text("\ufeff" + "\r\n".join(lines), newline="")
    table = cli("score", tiny.data / "test/text", tmp_path / "mine", text)
    assert all(part in table for part in ("75.0 (", "5 utterances have no hypothesis", "Against"))
    (tmp_path / "mine").write_text("".join(f"{name} sil {words}\n" for name, words in said.items()))
    assert "20 hypotheses are outside the grammar" in cli("score", tiny.data / "test", tmp_path / "mine")
    (tmp_path / "mine").write_text("stranger bin blue at a one now")
    assert "stranger" in cli("score", tiny.data / "test", tmp_path / "mine", status=1)


def test_the_manuals_examples_run(root, tiny, moved, tmp_path):
    shutil.copytree(tiny.exp / "jasper-bp-mixed/model", tmp_path / "exp/demo/jasper-bp-mixed/model")
    shutil.copy(moved[2][0], tmp_path / "take1.wav")
    (example, *_) = re.findall(r"```python\n(.*?)```", (root / "docs/own-audio.md").read_text(), re.DOTALL)
    printed = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines()[-1] == "50.0 {0.0: 50.0}"
    assert api.read_audio(tmp_path / "take1-enhanced.wav").shape == api.read_audio(tmp_path / "take1.wav").shape


@pytest.mark.slow
def test_a_long_file_takes_no_more_memory_than_a_short_one(moved, tmp_path):
    peaks_kb, minute = [], 0.1 * np.random.default_rng(0).normal(size=(960_000, 2))
    for minutes in 1, 60:
        with soundfile.SoundFile(tmp_path / "in.wav", "w", 16_000, 2) as file:
            for _ in range(minutes):
                file.write(minute)
        report = "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]); print(r.getrusage(-1)[2])"
        command = ["binaural-asr", "enhance", "--model", moved[0] / "jasper-bp", "in.wav", "-o", f"{minutes}.wav"]
        peaks_kb.append(int(subprocess.check_output([sys.executable, "-c", report, *command], cwd=tmp_path)))
    assert soundfile.info(tmp_path / "60.wav").duration == 3600
    assert peaks_kb[1] < 1.2 * peaks_kb[0]
