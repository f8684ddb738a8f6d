"""Mistakes are named before any work starts."""

import subprocess

import pytest
from recipe_runs import Recipe

from binaural_asr.errors import UserError
from binaural_asr.io.experiment_file import read_experiment


def test_help(root):
    done = subprocess.run([root / "run.sh", "--help"], capture_output=True, text=True, check=True)
    assert all(option in done.stderr for option in ("--stage", "--stop-stage", "--nj", "--work-dir", "--systems"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stage", "abc"], "whole number"),
        (["--stage"], "needs a value"),
        (["--stage", "9"], "from 0 to 8"),
        (["--stage", "3", "--stop-stage", "2"], "before"),
        (["--nj", "0"], "at least 1"),
        (["--jobs", "2"], "unknown option"),
        (["extra"], "unexpected argument"),
        (["--systems", "jasper"], "no row 'jasper'"),
        (["--experiment", "chime3"], "chime2"),
        (["--experiment", "chime2"], "needs --corpus"),
        (["--experiment", "chime2", "--corpus", "absent"], "no such file"),
        (["--stage", "4"], "rerun from --stage 0"),
    ],
)
def test_bad_options(root, tmp_path, options, message):
    assert message in Recipe(root, tmp_path, "extends: demo").fail(*options)
    assert not (tmp_path / "data").exists()


def test_a_wrong_corpus_folder_and_missing_noise(root, tmp_path):
    recipe = Recipe(root, tmp_path / "work", "extends: chime2")
    (tmp_path / "corpus").mkdir()
    assert "train/" in recipe.fail("--corpus", tmp_path / "corpus", "--systems", "baseline")
    for part in "train/isolated/id1", "train/reverberated/id1", "devel/isolated/0dB", "test/isolated/0dB":
        (tmp_path / "corpus" / part).mkdir(parents=True)
        (tmp_path / "corpus" / part / ("bgaa9a.wav" if "train" in part else "s1_bgaa9a.wav")).touch()
    assert "give --noise DIR" in recipe.fail("--corpus", tmp_path / "corpus", "--systems", "htk-bp")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("front_ends:\n  bp:\n    flor: 0.1", r"mine.yaml:4: .*did you mean 'floor'"),
        ("models:\n  htk: {gaussians: many}", r"mine.yaml:3: .*integer"),
        ("systems:\n  baseline: {model: hmm}", "mine.yaml:3: .*'hmm' is not defined"),
        (
            "systems:\n  rover-12: {fuse: [rover-123, baseline]}\n  rover-123: {fuse: [rover-12, baseline]}",
            "each other",
        ),
        ("systems:\n  ../up: {fuse: [baseline, htk-bp]}", r"mine.yaml:3"),
        ("systems:\n  baseline: {tracker: oracle}", "moving talkers"),
        ("features:\n  mfcc: {kind: gabor}", "too long for full covariances"),
        ("models:\n  jasper-lda: {lda_dimensions: 40}", "39"),
        ("grammar: absent.yaml", "no such file"),
    ],
)
def test_bad_experiment_files(root, tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(f"extends: demo\n{text}\n")
    with pytest.raises(UserError, match=message):
        read_experiment(str(tmp_path / "mine.yaml"), root / "conf")


def test_a_file_that_extends_itself(root, tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: mine.yaml")
    with pytest.raises(UserError, match="extends itself"):
        read_experiment(str(tmp_path / "mine.yaml"), root / "conf")


def test_extending_changes_only_what_is_named(root, tmp_path):
    text = "\ufeffextends: chime2\r\nsources: {corpus: here}\r\npublished:\r\nfront_ends: {bp: {floor: 0.1}}"
    (tmp_path / "mine.yaml").write_text(text, newline="")
    mine, base = (read_experiment(name, root / "conf") for name in (str(tmp_path / "mine.yaml"), "chime2"))
    assert mine.front_ends["bp"] == base.front_ends["bp"].model_copy(update={"floor": 0.1})
    assert (mine.systems, mine.sources.corpus, mine.published) == (base.systems, tmp_path / "here", None)


def test_options_and_features_arrive_as_written(root, tmp_path):
    options = "{a: no, b: 007, c: null, d: 1e-3, e: -2, f: inf, g: [.5, x], h: ''}"
    features = f"features: {{mfcc: {{kaldi_config: {root}/conf/mfcc.conf}}}}"
    (tmp_path / "mine.yaml").write_text(
        f"extends: demo-moving\n{features}\nfront_ends: {{mine: {{function: 'f.py:f', options: {options}}}}}"
    )
    experiment = read_experiment(str(tmp_path / "mine.yaml"), root / "conf")
    expected = {"a": False, "b": "007", "c": None, "d": 0.001, "e": -2, "f": "inf", "g": [0.5, "x"], "h": ""}
    assert experiment.front_ends["mine"].options == expected
    assert experiment.features["mfcc"].normalise == "mean-variance"


def test_every_shipped_experiment_is_valid(root):
    paths = list((root / "conf/experiments").glob("*.yaml"))
    assert {"demo", "demo-moving", "chime1", "chime2", "grid", "moving"} <= {path.stem for path in paths}
    for path in paths:
        assert read_experiment(path.stem, root / "conf").grammar.is_file()
