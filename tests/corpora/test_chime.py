import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from binaural_asr.corpora import chime as chime_module
from binaural_asr.corpora.inputs import input_files
from binaural_asr.corpora.sets import open_set
from binaural_asr.errors import UserError
from binaural_asr.io.config import read_grammar
from binaural_asr.settings.corpora import Chime1, Chime2, Demo, Moving, Sources, check_sources

SNRS = ("m6dB", "m3dB", "0dB", "3dB", "6dB", "9dB")


@pytest.fixture
def chime(tmp_path, record):
    root = tmp_path / "my CHiME ü/aasp-chime-grid"
    for talker in 1, 12:
        for kind in "reverberated", "isolated":
            record(root / f"train/{kind}/id{talker}/bgaa9a.wav")
            record(root / f"train/{kind}/id{talker}/SWWPZS.WAV")
        for part in "devel", "test":
            for snr in (*SNRS, "clean"):
                record(root / f"{part}/isolated/{snr}/s{talker}_lrbz1n.wav")
    (root / "train/isolated/id1/._bgaa9a.wav").write_text("litter")
    return root


@pytest.fixture
def noise(tmp_path, record):
    record(tmp_path / "noise/too short.wav", seconds=0.1)
    return record(tmp_path / "noise/lounge.wav", seconds=5).parent


def test_an_evaluation_set_refers_to_the_corpus(prepare, chime):
    tables = open_set(prepare("devel", Chime2(), corpus=chime.parent)).tables
    assert len(tables["text"]) == 12
    assert {name: table["s12-lrbz1n-m6dB"] for name, table in tables.items() if name != "spk2utt"} == {
        "wav.scp": str(chime / "devel/isolated/m6dB/s12_lrbz1n.wav"),
        "reference.scp": str(chime / "devel/isolated/clean/s12_lrbz1n.wav"),
        "text": "lay red by z one now",
        "utt2spk": "s12",
        "utt2snr": "-6",
        "utt2scene": "s12-lrbz1n",
        "utt2dur": "0.5",
    }


def test_the_mixed_set_is_sevenfold_and_is_never_stored(prepare, chime, noise):
    train = prepare("train", Chime2(), corpus=chime, noise=noise)
    assert not list(train.rglob("*.wav"))
    mixed = open_set(train / "mixed")
    assert len(mixed.tables["text"]) == 7 * 4
    assert mixed.tables["text"]["s01-swwpzs-3dB"] == "set white with p zero soon"
    assert not mixed.has_parts("s01-bgaa9a")
    np.testing.assert_array_equal(
        mixed.load("s01-bgaa9a").T, soundfile.read(chime / "train/isolated/id1/bgaa9a.wav")[0]
    )

    lounge = soundfile.read(noise / "lounge.wav")[0].T
    for name in filter(mixed.has_parts, mixed.tables["text"]):
        speech, scaled = mixed.load_parts(name)
        np.testing.assert_array_equal(speech, open_set(train / "reverberated").load(mixed.tables["utt2uniq"][name]))
        np.testing.assert_array_equal(mixed.load(name), speech + scaled)
        excerpt = lounge[:, int(mixed.tables["mixtures"][name].split()[2]) :][:, :8000]
        np.testing.assert_allclose(scaled / scaled.std(), excerpt / excerpt.std(), atol=1e-4)
        assert 20 * np.log10(speech.std() / scaled.std()) == pytest.approx(int(mixed.tables["utt2snr"][name]), abs=0.1)


@pytest.mark.parametrize("settings", [Chime1(), Chime2()])
@pytest.mark.parametrize("with_noise", [False, True])
def test_the_planner_knows_which_sets_there_will_be(prepare, chime, noise, settings, with_noise):
    sources = {"corpus": chime, "noise": noise if with_noise else None}
    made = {path.name for path in prepare("train", settings, **sources).iterdir() if path.is_dir()}
    assert made == settings.training_sets(Sources(**sources))


def test_chime1_has_its_noisy_set_mixed(prepare, chime, noise):
    shutil.rmtree(chime / "train/isolated")
    isolated = open_set(prepare("train", Chime1(), corpus=chime, noise=noise) / "isolated")
    assert [isolated.has_parts(name) for name in isolated.tables["text"]] == [True] * 4
    with pytest.raises(UserError, match="--experiment chime1"):
        prepare("train", Chime2(), corpus=chime)


def test_only_the_challenges_sizes_count_as_the_full_challenge(prepare, chime, monkeypatch):
    def full(part):
        return json.loads((prepare(part, Chime2(), corpus=chime) / "description.json").read_text())["full_challenge"]

    assert [full("train"), full("test")] == [False, False]
    monkeypatch.setattr(chime_module, "TALKERS", 2)
    monkeypatch.setattr(chime_module, "TRAIN_SENTENCES", 2)
    monkeypatch.setattr(chime_module, "EVALUATION_SENTENCES", dict.fromkeys(chime_module.EVALUATION_SENTENCES, 2))
    assert [full("train"), full("test")] == [True, True]


@pytest.mark.parametrize(("settings", "kind"), [(Chime1(), "reverberated"), (Chime2(), "isolated")])
def test_talkers_without_training_data_are_left_out_and_named(prepare, chime, settings, kind):
    shutil.rmtree(chime / f"train/{kind}/id12")
    devel = prepare("devel", settings, corpus=chime)
    assert list(open_set(devel).tables["spk2utt"]) == ["s01"]
    assert "talkers s12" in (devel / "description.json").read_text()


def test_faults_are_found_at_once(prepare, chime, noise, record):
    def refuses(message, part="train", **sources):
        with pytest.raises(UserError, match=message):
            prepare(part, Chime2(), **{"corpus": chime} | sources)

    refuses("not a CHiME folder", corpus=noise)
    refuses("holds the speech", noise=chime)
    refuses("not in the grammar's slot", grammar="crm")
    record(noise / "lounge.wav", seconds=0.2)
    refuses("the longest noise recording lasts 0.2 s", noise=noise)
    record(noise / "mono.wav", channels=1)
    refuses(r"mono.wav: has 1 channel, but 2", noise=noise)
    cut = chime / "test/isolated/9dB/s1_lrbz1n.wav"
    cut.write_bytes(cut.read_bytes()[:5000])
    refuses("s1_lrbz1n.wav: truncated", part="test")
    record(chime / "train/isolated/id1/bgaw9a.wav")
    refuses("'bgaw9a' is not a GRID sentence code")


def test_options_are_checked(tmp_path):
    (tmp_path / "room.sofa").touch()
    for settings, sources, message in [
        (Chime2(), Sources(), "needs --corpus: the CHiME-2"),
        (Chime2(), Sources(corpus=tmp_path / "typo"), "typo: no such file"),
        (Demo(), Sources(corpus=tmp_path), "takes no --corpus"),
        (Moving(), Sources(corpus=tmp_path, responses=tmp_path / "room.sofa"), "needs --steering"),
    ]:
        with pytest.raises(UserError, match=message):
            check_sources(settings, sources)


def test_input_files_are_the_audio_that_is_used(chime, noise, record):
    record(chime / "train/embedded/long.wav")
    used = {path for path in chime.rglob("[!.]*.*") if "embedded" not in path.parts} | set(noise.iterdir())
    assert set(input_files(Chime2(), Sources(corpus=chime, noise=noise))) == used
    by_part = [input_files(Chime2(), Sources(corpus=chime, noise=noise), part) for part in ("train", "devel", "test")]
    assert sorted(path for paths in by_part for path in paths) == sorted(used)
    assert set(by_part[2]) == {path for path in used if "test" in path.parts}


@pytest.mark.parametrize(("module", "heavy"), [("inputs", "numpy"), ("sets", "scipy.signal"), ("prepare", "h5py")])
def test_imports_stay_light(module, heavy):
    check = f"import sys, binaural_asr.corpora.{module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_clean_training_speech_becomes_the_dry_set(chime, record, root, tmp_path):
    clean = record(chime / "train/clean/id12/bgaa9a.wav", channels=1)
    chime_module.prepare_dry_speech(chime.parent, read_grammar(root / "conf/grammars/grid.yaml"), tmp_path / "dry")
    dry = open_set(tmp_path / "dry")
    assert dry.tables["wav.scp"] == {"s12-bgaa9a": str(clean)}
    assert dry.tables["text"] == {"s12-bgaa9a": "bin green at a nine again"}


def test_the_other_training_sets_do_not_read_clean_speech(prepare, chime, noise, record):
    record(chime / "train/clean/id12/bgaa9a.wav").write_text("damaged")
    assert (prepare("train", Chime2(), corpus=chime, noise=noise) / "mixed").is_dir()
