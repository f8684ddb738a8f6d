"""path.sh and utils/setup.sh."""

import shutil
import subprocess
import sys

import pytest

SYSTEM_PATH = "/usr/bin:/bin"


def make_program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


@pytest.fixture
def recipe(root, tmp_path):
    folder = tmp_path / "my [récipe] *"
    make_program(folder / "tools/kaldi/bin/gmm-est")
    shutil.copy(root / "path.sh", folder)
    return folder


def source(recipe, **environment):
    """PATH after path.sh, and the gmm-est that it finds."""
    line = 'set -eu; . "$0"; echo "$PATH"; command -v gmm-est'
    return subprocess.check_output(["bash", "-c", line, recipe / "path.sh"], env=environment, text=True).splitlines()


def test_path_sh_needs_only_path_and_is_idempotent(recipe):
    path, program = source(recipe, PATH=SYSTEM_PATH)
    assert path == f"{recipe}/tools/venv/bin:{recipe}/utils:{recipe}/tools/kaldi/bin:{SYSTEM_PATH}"
    assert source(recipe, PATH=path) == [path, program]


@pytest.mark.parametrize("layout", ["bin", "src/gmmbin"])
def test_the_users_kaldi_wins_also_on_a_node_without_kaldi_root(recipe, tmp_path, layout):
    own = make_program(tmp_path / "own kaldi" / layout / "gmm-est")
    earlier_path, _ = source(recipe, PATH=SYSTEM_PATH)
    path, program = source(recipe, PATH=earlier_path, KALDI_ROOT=str(tmp_path / "own kaldi"))
    assert program == str(own)
    assert source(recipe, PATH=path) == [path, program]


def test_set_up_that_is_current_starts_no_python(root, monkeypatch):
    monkeypatch.setenv("PYTHON", "false")
    reply = subprocess.run([root / "utils/setup.sh"], capture_output=True, text=True)
    assert (reply.returncode, reply.stderr) == (0, "")


def test_a_kaldi_root_without_kaldi_is_refused(root, tmp_path, monkeypatch):
    monkeypatch.setenv("KALDI_ROOT", str(tmp_path))
    reply = subprocess.run([root / "utils/setup.sh"], capture_output=True, text=True)
    assert reply.returncode == 1
    assert "build Kaldi there, or unset KALDI_ROOT" in reply.stderr


@pytest.mark.parametrize(
    ("python", "message"), [("", "python3.99 was not found"), (sys.executable, "is not Python 3.99 or newer")]
)
def test_too_old_a_python_is_refused_and_the_old_environment_is_kept(root, tmp_path, monkeypatch, python, message):
    shutil.copytree(root / "utils", tmp_path / "utils")
    for name in "pyproject.toml", "constraints.txt":
        shutil.copy(root / name, tmp_path)
    (tmp_path / "src/binaural_asr").mkdir(parents=True)
    (tmp_path / ".python-version").write_text("3.99\n")
    earlier = make_program(tmp_path / "tools/venv/bin/python")
    monkeypatch.setenv("PYTHON", python)
    reply = subprocess.run([tmp_path / "utils/setup.sh"], capture_output=True, text=True)
    assert reply.returncode == 1
    assert message in reply.stderr
    assert earlier.exists()


@pytest.mark.slow
def test_two_set_ups_at_once_in_a_fresh_checkout_with_an_awkward_name(root, tmp_path, monkeypatch):
    """Downloads the Python packages and Kaldi."""
    checkout = tmp_path / "my récipe"
    shutil.copytree(root, checkout, ignore=shutil.ignore_patterns(".git", ".*_cache", "tools", "data", "exp"))
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.delenv("KALDI_ROOT", raising=False)
    both = [subprocess.Popen([checkout / "utils/setup.sh"], stderr=subprocess.PIPE, text=True) for _ in range(2)]
    messages = "".join(process.communicate()[1] for process in both)
    assert [process.returncode for process in both] == [0, 0], messages
    assert messages.count("Making tools/venv") == 1

    line = ". ./path.sh && binaural-asr doctor && python -c 'import binaural_asr; print(binaural_asr.__file__)'"
    output = subprocess.check_output(["bash", "-c", line], cwd=checkout, env={"PATH": SYSTEM_PATH}, text=True)
    assert f"{checkout}/tools/kaldi/bin" in output
    assert f"{checkout}/src/binaural_asr" in output
