"""The experiments that need no files."""

import csv
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from recipe_runs import Recipe, cli

from binaural_asr import api
from binaural_asr.io.datadir import read_table
from binaural_asr.io.tracks import read_tracks

pytestmark = pytest.mark.slow

MOVING_ROWS = "unprocessed", "mfcc-tracked", "gabor-tracked", "mfcc-oracle", "gabor-oracle", "gabor-joint"


def test_the_demo_is_hard_enough_for_the_systems_to_differ(root, tmp_path):
    demo = Recipe(root, tmp_path, "extends: demo")
    demo.run()
    plain, masked, best = (
        (demo.accuracy(row) + demo.accuracy(row, "test")) / 2 for row in ("baseline", "htk-bp", "rover-1234")
    )
    assert 30 < plain < masked - 2 < best - 4 < 95


@pytest.fixture(scope="module")
def moving(root, tmp_path_factory):
    recipe = Recipe(root, tmp_path_factory.mktemp("moving"), "extends: demo-moving")
    recipe.run()
    return recipe


@pytest.fixture(scope="module")
def scene(moving):
    """The id, file, starting angle and true tracks of a test scene at the best TMR."""
    tables = {name: read_table(moving.data / "test" / name) for name in ("wav.scp", "utt2start_azimuth", "tracks.scp")}
    name = next(name for name, snr in read_table(moving.data / "test/utt2snr").items() if float(snr) == 0)
    return name, *(table[name] for table in tables.values())


def test_moving_rows_are_scored_and_beamforming_helps(moving):
    with (moving.exp / "results/srt.csv").open(encoding="utf-8-sig") as file:
        assert {(row["system"], row["set"]) for row in csv.DictReader(file)} == {
            (system, name) for system in MOVING_ROWS for name in ("devel", "test")
        }
    assert moving.accuracy("mfcc-oracle") > moving.accuracy("unprocessed") + 10
    assert moving.accuracy("gabor-joint") > moving.accuracy("gabor-tracked")
    assert (moving.exp / "listening_test/index.html").is_file()


def test_each_talker_has_a_fold_and_the_first_is_kept(moving):
    model = moving.exp / "gabor-joint/model"
    folds = json.loads((model / "system.json").read_text())["talkers"]
    assert folds.keys() == read_table(moving.data / "test/spk2utt").keys()
    models = [(model / f"models/{fold}/final.mdl").read_bytes() for fold in sorted(set(folds.values()))]
    assert len(set(models)) == len(models) > 1
    assert (model / "final.mdl").read_bytes() == models[0]


def test_track_enhance_and_recognize(moving, scene, tmp_path):
    name, audio, azimuth, true_tracks = scene
    model = "--model", moving.exp / "gabor-joint/model"
    cli("track", *model, f"--azimuth={azimuth}", audio, "-o", tmp_path / "angles.csv")
    found = read_tracks(tmp_path / "angles.csv")
    assert np.abs(found.azimuths_deg[0] - read_tracks(true_tracks).at(found.times_s)[0]).mean() < 10
    assert (tmp_path / "angles.png").read_bytes().startswith(b"\x89PNG")
    assert "--azimuth" in cli("enhance", *model, audio, "-o", tmp_path / "out.wav", status=1)
    cli("enhance", *model, f"--azimuth={azimuth}", audio, "-o", tmp_path / "out.wav")
    assert api.read_audio(tmp_path / "out.wav").shape == (1, api.read_audio(audio).shape[1])
    assert "1 channel, but 6" in cli("recognize", *model, "--azimuth=0", tmp_path / "out.wav", status=1)

    oracle = "recognize", "--model", moving.exp / "gabor-oracle", audio
    assert "true angles" in cli(*oracle, status=1)
    talker = read_table(moving.data / "test/utt2spk")[name]
    words = cli(*oracle, "--tracks", true_tracks, "--talker", talker).split()[1:]
    assert words == read_table(moving.exp / "gabor-oracle/decode_test/text")[name].split()


def test_the_manuals_example(root, moving, scene, tmp_path):
    shutil.copytree(moving.exp / "gabor-joint/model", tmp_path / "exp/demo-moving/gabor-joint/model")
    shutil.copy(scene[1], tmp_path / "scene.wav")
    example = re.findall(r"```python\n(.*?)```", (root / "docs/own-audio.md").read_text(), re.DOTALL)[1]
    example = example.replace("start_azimuth_deg=30", f"start_azimuth_deg={scene[2]}")
    words, first_deg = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path).split()
    assert int(words) == 15
    assert abs(int(first_deg) - float(scene[2])) <= 10
