"""The finished tiny experiment, and Kaldi's own programs on its folders."""

import subprocess

import numpy as np
import pytest
from kaldi_tools import kaldi, matrices

from binaural_asr.io.datadir import read_table

ROWS = [
    *["baseline", "htk-bp", "jasper-bp", "jasper-bfup", "jasper-bp-mixed", "jasper-bfup-mixed", "jasper-bp-lda-mixed"],
    *["rover-12", "rover-123", "rover-1234"],
]


def test_all_ten_rows_are_printed_and_marked_synthetic(tiny):
    assert "SYNTHETIC" in tiny.output
    assert [
        line.split()[0] for line in tiny.output.splitlines() if line.split()[:1] in [[row] for row in ROWS]
    ] == 2 * ROWS
    assert {(row["system"], row["set"], row["snr_db"], row["keywords"]) for row in tiny.counts()} == {
        (system, name, snr, "20") for system in ROWS for name in ("devel", "test") for snr in ("0", "9")
    }


@pytest.mark.parametrize("system", ROWS)
def test_every_row_is_far_above_chance(tiny, system):
    assert (tiny.accuracy(system) + tiny.accuracy(system, "test")) / 2 > 25  # guessing gives 7


def test_the_table_counts_what_was_decoded(tiny):
    said, heard = read_table(tiny.data / "test/text"), read_table(tiny.exp / "htk-bp/decode_test/text")
    right = sum(said[name].split()[slot] == heard[name].split()[slot] for name in said for slot in (3, 4))
    assert tiny.accuracy("htk-bp", "test") == pytest.approx(100 * right / (2 * len(said)))


def test_mixed_audio_is_never_stored(tiny):
    mixed = tiny.data / "features/bp_mfcc/mixed"
    assert len(read_table(mixed / "feats.scp")) == 3 * 2 * 40  # the isolated set, and one mixture at each SNR
    assert not [path for path in tiny.data.rglob("*.wav") if "mixed" in path.relative_to(tiny.data).parts]


def test_kaldi_reads_the_data_directories(tiny):
    folder = tiny.data / "features/bp_mfcc/devel"
    subprocess.run([tiny.root / "utils/validate_data_dir.sh", folder], check=True)
    features = matrices(kaldi("copy-feats scp:feats.scp ark:-", folder))
    assert {values.shape[1] for values in features.values()} == {39}
    kaldi("wav-to-duration scp:wav.scp ark,t:-", folder)
    variances = matrices(kaldi("copy-feats scp:vars.scp ark:-", tiny.data / "features/bfup_mfcc/devel"))
    assert all(variances[name].shape == values.shape and variances[name].min() > 0 for name, values in features.items())


@pytest.mark.parametrize(("system", "dimension"), [("htk-bp", 39), ("jasper-bp-lda-mixed", 37)])
def test_kaldi_decodes_a_talkers_model_as_the_recipe_does(tiny, system, dimension):
    model = tiny.exp / system / "model/models/1"
    assert f"feature dimension {dimension}" in kaldi("gmm-info final.mdl", model).decode()
    ours = kaldi(
        "gunzip -c lat.1.gz | lattice-best-path --acoustic-scale=0.1 ark:- ark,t:-", model / "../../../decode_devel"
    )
    entries, names = read_table(tiny.data / "features/bp_mfcc/devel/feats.scp"), ours.decode().split("\n")[:-1]
    scp = "".join(f"{name} {entries[name]}\n" for name, *_ in map(str.split, names))
    command = "transform-feats final.mat scp:- ark:- | gmm-decode-faster --beam=1000 final.mdl HCLG.fst ark:- ark,t:-"
    assert len(names) == 10
    assert kaldi(command, model, scp.encode()) == ours


def test_single_steps_repeat_the_recipe(tiny, tmp_path):
    def step(name, *folders):
        subprocess.run([tiny.root / f"steps/{name}.py", "--nj", "1", *folders], check=True, cwd=tiny.root)

    model = tiny.exp / "jasper-bfup/model"
    step("train", tiny.data / "features/bfup_mfcc/isolated", model, tmp_path / "again")
    step("make_features", tiny.data / "test", tmp_path / "again/model", tmp_path / "features")
    step("decode", tmp_path / "features", tmp_path / "again/model", tmp_path / "decode")
    assert (tmp_path / "decode/posteriors").read_text() == tiny.posteriors("jasper-bfup")

    step("align", tmp_path / "features", model, tmp_path / "ali")
    aligned = kaldi("gunzip -c ali.*.gz | ali-to-phones final.mdl ark:- ark,t:-", tmp_path / "ali").decode()
    words = np.array(list(read_table(model / "lang/words.txt").items()))
    words = dict(zip(words[:, 1], words[:, 0], strict=True))
    found = {
        name: " ".join(words[phone] for phone in phones[1:-1]) for name, *phones in map(str.split, aligned.splitlines())
    }
    assert found == read_table(tiny.data / "test/text")

    subprocess.run([tiny.root / "utils/mkgraph.sh", model / "lang", model, tmp_path / "graph"], check=True)
    assert (tmp_path / "graph/HCLG.fst").read_bytes() == (model / "HCLG.fst").read_bytes()


@pytest.mark.parametrize("name", ["train", "align", "decode"])
def test_a_step_refuses_another_front_ends_features_of_the_same_width(tiny, tmp_path, name):
    def step(features):
        folders = tiny.data / "features" / features / "isolated", tiny.exp / "htk-bp/model", tmp_path / "out"
        return subprocess.run([tiny.root / f"steps/{name}.py", *folders], capture_output=True, text=True)

    done = step("unprocessed_mfcc")
    assert done.returncode == 1
    assert "the features are unprocessed+mfcc" in done.stderr
    assert not (tmp_path / "out").exists()
    assert step("bp_mfcc").returncode == 0


def test_a_step_never_replaces_its_input_or_another_steps_output(tiny):
    model, features = tiny.exp / "baseline/model", tiny.data / "features/unprocessed_mfcc/test"
    for out in model, features, tiny.exp / "htk-bp/model":
        done = subprocess.run([tiny.root / "steps/decode.py", features, model, out], capture_output=True, text=True)
        assert (done.returncode, "choose" in done.stderr) == (1, True)
        assert not (out / "num_jobs").exists()


def test_a_rerun_does_nothing(tiny):
    again = tiny.run()
    assert (again.stdout, again.stderr) == (tiny.output, "")
