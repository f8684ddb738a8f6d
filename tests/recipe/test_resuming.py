"""Whatever happens to a run, the same command finishes it and gives the same result."""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from recipe_runs import TINY, Recipe

ROW = "--systems", "jasper-bp"


@pytest.fixture
def recipe(root, tmp_path):
    return Recipe(root, tmp_path, TINY)


def copy_of_recipe(root, folder):
    """A recipe whose scripts and code can be changed. It shares the tools."""
    for name in "conf", "local", "utils", "src":
        shutil.copytree(root / name, folder / name)
    for name in "run.sh", "path.sh", "cmd.sh":
        shutil.copy(root / name, folder)
    (folder / "tools").symlink_to(root / "tools")
    (folder / "utils/setup.sh").write_text("#!/bin/sh\n")
    return folder


def use_launcher(root, command):
    (root / "cmd.sh").write_text("".join(f'export {name}_cmd="{command}"\n' for name in ("train", "decode", "enhance")))


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, "the run ended first"
        time.sleep(0.01)


def test_only_what_changed_is_redone_and_users_files_stay(recipe, tiny):
    assert recipe.stages_run(*ROW, "--nj", 1, "--stop-stage", 4) == [0, 1, 2, 3, 4]
    assert "rerun from --stage 5" in recipe.fail(*ROW, "--stage", 6)
    german = os.environ | {"LC_ALL": "de_DE.UTF-8", "LANG": "de_DE.UTF-8"}
    recipe.run(*ROW, "--nj", 5, env=german)
    assert recipe.posteriors("jasper-bp") == tiny.posteriors("jasper-bp")

    (recipe.exp / "results/notes.txt").write_text("mine")
    assert recipe.stages_run(*ROW, "--stage", 6) == [6, 8]
    assert (recipe.exp / "results/notes.txt").read_text() == "mine"

    (recipe.exp / "jasper-bp/decode_test/lat.1.gz").write_bytes(b"")
    assert recipe.stages_run(*ROW) == [6, 8]

    # What follows a remade folder is stale, and decoding settings retrain nothing.
    trained = next(recipe.exp.glob("models/*/general/final.mdl")).stat().st_mtime_ns
    assert recipe.stages_run(*ROW, "--stage", 6, "--stop-stage", 6) == [6]
    assert recipe.stages_run(*ROW) == [8]
    recipe.file.write_text(TINY + "  jasper: {lattice_beam: 5}")
    recipe.run(*ROW)
    assert next(recipe.exp.glob("models/*/general/final.mdl")).stat().st_mtime_ns == trained

    recipe.file.write_text(TINY + "  jasper: {gaussians: 1}")
    assert "out of date; rerun from --stage 5" in recipe.fail(*ROW, "--stage", 8)
    assert recipe.stages_run(*ROW) == [5, 6, 8]
    assert recipe.posteriors("jasper-bp") != tiny.posteriors("jasper-bp")


def test_a_folder_that_the_recipe_did_not_make_is_left_alone(recipe):
    (recipe.data / "devel").mkdir(parents=True)
    (recipe.data / "devel/text").write_text("mine")
    assert "the recipe did not make it" in recipe.fail(*ROW)
    assert (recipe.data / "devel/text").read_text() == "mine"


def test_a_second_run_is_turned_away(recipe):
    with subprocess.Popen(recipe.command(*ROW, "--stop-stage", 0), stderr=subprocess.DEVNULL) as first:
        wait_for((recipe.exp / "plan.json").exists, first)
        first.send_signal(signal.SIGSTOP)
        try:
            assert "another run is at work" in recipe.fail("--systems", "baseline")
        finally:
            first.send_signal(signal.SIGCONT)
    assert first.returncode == 0


@pytest.mark.slow
def test_kill_in_every_stage(recipe, tiny):
    rows = "--systems", "rover-12"
    for stage in 0, 2, 3, 4, 5, 6, 7, 8:
        with subprocess.Popen(recipe.command(*rows), stderr=subprocess.DEVNULL, start_new_session=True) as run:

            def is_at_work(stage=stage):
                return any("part" in log.read_text() for log in recipe.exp.glob(f"log/stage{stage}.*.log"))

            wait_for(is_at_work, run)
            os.killpg(run.pid, signal.SIGKILL)
        assert not (recipe.exp / "results").exists()
        time.sleep(0.2)  # for the killed processes to let go of the lock
    recipe.run(*rows)
    assert recipe.counts() == [row for row in tiny.counts() if row["system"] in {r["system"] for r in recipe.counts()}]
    assert recipe.posteriors("jasper-bp-mixed") == tiny.posteriors("jasper-bp-mixed")
    assert not list(recipe.work.rglob("*.unfinished"))


@pytest.mark.slow
def test_a_full_disk(recipe, tiny):
    """Writes fail past a size, as they do when the disk is full."""
    for limit in 300_000, 3_000_000:
        message = recipe.fail(
            *ROW, preexec_fn=lambda size=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        )
        assert "resumes the run" in message
    recipe.run(*ROW)
    assert recipe.posteriors("jasper-bp") == tiny.posteriors("jasper-bp")


@pytest.mark.slow
def test_failed_jobs_lying_launchers_and_changed_code(root, tmp_path, tiny):
    copy = copy_of_recipe(root, tmp_path / "recipe")
    recipe, environment = Recipe(copy, tmp_path / "work", TINY), os.environ | {"PYTHONPATH": str(copy / "src")}
    use_launcher(copy, "true")
    assert "the jobs ended without making" in recipe.fail(*ROW, env=environment)

    use_launcher(copy, "run.py")
    (copy / "utils/latgen-faster-mapped").write_text("#!/bin/sh\necho 'ERROR out of luck' >&2; exit 3\n")
    (copy / "utils/latgen-faster-mapped").chmod(0o755)
    message = recipe.fail(*ROW, env=environment)
    assert all(part in message for part in ("out of luck", "log/stage6", "run.sh --experiment"))
    (copy / "utils/latgen-faster-mapped").write_text("#!/bin/sh\ncat >/dev/null\n")
    assert "lost" in recipe.fail(*ROW, env=environment)
    (copy / "utils/latgen-faster-mapped").unlink()
    assert "Stage 5" not in recipe.run(*ROW, env=environment).stderr
    assert recipe.posteriors("jasper-bp") == tiny.posteriors("jasper-bp")

    source = copy / "src/binaural_asr/models/jasper.py"
    source.write_text(source.read_text().replace("settings.split_distance", "2 * settings.split_distance"))
    stages = recipe.run(*ROW, env=environment).stderr
    assert "Stage 5" in stages and "Stage 4" not in stages
    assert recipe.posteriors("jasper-bp") != tiny.posteriors("jasper-bp")


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("BINAURAL_ASR_TEST_SLURM"), reason="needs the Slurm that .ci/slurm.sh starts")
def test_slurm_gives_the_same_table(root, tmp_path, tiny):
    copy = copy_of_recipe(root, tmp_path / "recipe")
    use_launcher(copy, "slurm.py")
    # Slurm's jobs get only PATH from here, and other BLAS kernels would round differently.
    with (copy / "path.sh").open("a") as script:
        for name in filter(lambda name: name.startswith("OPENBLAS_"), os.environ):
            script.write(f"export {name}={shlex.quote(os.environ[name])}\n")
    recipe = Recipe(copy, tmp_path / "work", TINY)
    recipe.run("--nj", 3)
    assert "Finished at" in (recipe.exp / "log/stage5.1.3.log").read_text()
    assert (recipe.exp / "results/accuracy.csv").read_bytes() == (tiny.exp / "results/accuracy.csv").read_bytes()


@pytest.mark.slow
def test_nothing_is_written_outside_the_work_directory(recipe, tmp_path_factory):
    def files():
        found = subprocess.run(
            ["find", ".", "-name", "tools", "-prune", "-o", "-print"], cwd=recipe.root, capture_output=True
        )
        return found.stdout

    home, before = tmp_path_factory.mktemp("home"), files()
    recipe.run(*ROW, env=os.environ | {"HOME": str(home), "TMPDIR": str(home)}, cwd=home)
    assert not list(home.iterdir())
    assert files() == before
