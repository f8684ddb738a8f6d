"""The neural rows in plans, and through run.sh with networks too small to be any good."""

import csv
import subprocess
import sys

import pytest

from binaural_asr.errors import UserError
from binaural_asr.recipe.start import plan_run

TINY = "network: {channels: 4, width: 16, dilations: [1], steps: 3, batch: 2}"
LIVING_ROOM = f"""
extends: demo
corpus: {{voices: 1, train_sentences: 50, evaluation_sentences: 2, snrs_db: [9],
         train_noise_minutes: 0.2, evaluation_noise_minutes: 0.2}}
front_ends: {{learned-mvdr: {{{TINY}}}}}
models: {{neural: {{{TINY}, lattice_beam: 0.01}}}}
systems: {{both: {{fuse: [neural, jasper-mvdr-mixed]}}}}
"""
MOVING = f"""
extends: demo-moving
sentences: 2
corpus: {{voices: 2, train_sentences: 30, devel_scenes: 2, test_scenes: 2, tmrs_db: [0]}}
models: {{neural: {{{TINY}, lattice_beam: 0.01}}}}
"""


@pytest.fixture
def plan(root, tmp_path):
    def plan(text, systems=""):
        (tmp_path / "own.yaml").write_text(text)
        options = dict.fromkeys(["corpus", "noise", "responses", "steering"], "")
        options |= {"experiment": str(tmp_path / "own.yaml"), "work_dir": str(tmp_path), "systems": systems}
        return plan_run(options, "own", root, "")

    return plan


@pytest.mark.parametrize(("systems", "expected"), [("", False), ("neural", True), ("jasper-mvdr-mixed", True)])
def test_only_neural_rows_ask_for_torch(plan, systems, expected):
    assert plan("extends: demo", systems).needs_torch == expected


def test_the_submitting_process_does_not_import_torch():
    stages = ", ".join(f"binaural_asr.recipe.stages.{name}" for name in ("network", "mask_network", "decode"))
    code = f"import sys, binaural_asr.systems.system, {stages}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_tracked_and_oracle_rows_share_their_networks(plan):
    modules = [task.step.module for task in plan("extends: demo-moving", "neural,neural-oracle").tasks]
    assert (modules.count("network"), modules.count("assemble"), modules.count("enhance")) == (
        1,
        3,
        0,
    )  # and the aligner


def test_another_post_filter_keeps_the_mask_network(plan):
    def key(change, module):
        tasks = plan(f"extends: demo\nfront_ends: {{learned-mvdr: {{{change}}}}}", "jasper-mvdr-mixed").tasks
        return next(task.key for task in tasks if task.step.module == module)

    assert key("exponent: 1", "mask_network") == key("", "mask_network") != key("bands: 32", "mask_network")
    assert key("exponent: 1", "features") != key("", "features")


def test_decoding_settings_keep_the_networks(plan):
    def key(change, module):
        tasks = plan(f"extends: demo\nmodels: {{neural: {{{change}}}}}", "neural").tasks
        return next(task.key for task in tasks if task.step.module == module)

    decoding = "lattice_beam: 1, posterior_scale: 1, prior_scale: 0, path_scale: null"
    assert key(decoding, "network") == key("", "network") != key("networks: 3", "network")
    assert key(decoding, "decode") != key("", "decode")


@pytest.mark.parametrize(("share", "expected"), [(0.5, {"reverberated", "dry"}), (0, {"reverberated"})])
def test_dry_speech_is_aligned_on_its_own_and_only_if_used(plan, share, expected):
    tasks = plan(f"extends: demo\nmodels: {{neural: {{excerpts: {{dry_share: {share}}}}}}}", "neural").tasks
    assert {task.step.data.name for task in tasks if task.step.module == "align"} == expected


@pytest.mark.parametrize(("systems", "is_read"), [("neural", True), ("jasper-bp-mixed", False)])
def test_chimes_clean_speech_redoes_only_the_row_that_reads_it(plan, tmp_path, systems, is_read):
    def keys():
        tasks = plan(f"extends: chime2\nsources: {{corpus: {tmp_path}/chime, noise: {tmp_path}/noise}}", systems).tasks
        return {task.step.module: task.key for task in tasks}

    for folder in "chime/train/reverberated", "chime/train/clean/id1", "noise":
        (tmp_path / folder).mkdir(parents=True)
    before = keys()
    assert "dry_speech" not in before
    for content in "1", "12":
        (tmp_path / "chime/train/clean/id1/bgaa9a.wav").write_text(content)
        after = keys()
        assert ("dry_speech" in after) == (after["decode"] != before["decode"]) == is_read
        assert after["prepare"] == before["prepare"]
        before = after


@pytest.mark.parametrize(
    ("change", "message"),
    [("features: mfcc", "go together"), ("front_end: bp", "unprocessed or mvdr"), ("train: isolated", "train: mixed")],
)
def test_rows_that_cannot_work_are_refused(plan, change, message):
    with pytest.raises(UserError, match=message):
        plan(f"extends: demo\nsystems: {{neural: {{{change}}}}}", "neural")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "systems"),
    [(LIVING_ROOM, "both,neural,jasper-mvdr-mixed"), (MOVING, "neural,neural-oracle")],
    ids=["room", "moving"],
)
def test_the_rows_reach_the_table(root, tmp_path, text, systems):
    pytest.importorskip("torch")
    (tmp_path / "own.yaml").write_text(text)
    options = "--experiment", tmp_path / "own.yaml", "--work-dir", tmp_path, "--systems", systems, "--nj", "1"
    subprocess.run([root / "run.sh", *options], check=True)
    with (tmp_path / "exp/own/results/accuracy.csv").open(encoding="utf-8-sig") as table:
        assert {row["system"] for row in csv.DictReader(table)} == set(systems.split(","))
    assert (tmp_path / "exp/own/neural/decode_test/lat.1.gz").stat().st_size > 100
