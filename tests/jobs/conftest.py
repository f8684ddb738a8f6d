import os
import shlex
import subprocess
import time

import pytest


@pytest.fixture(autouse=True)
def recipe(root, tmp_path, monkeypatch):
    """The current folder: a stand-in for a recipe, with an awkward name."""
    folder = tmp_path / "my récipe's $HOME 5%"
    folder.mkdir()
    (folder / "path.sh").write_text(f". {shlex.quote(str(root / 'path.sh'))}\nexport FROM_PATH_SH=yes\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def slurm():
    """Only a Slurm that was started for the tests is used, never a cluster that happens to be there."""
    if not os.environ.get("BINAURAL_ASR_TEST_SLURM"):
        pytest.skip("needs the Slurm that .ci/run starts")
    return "slurm.py"


@pytest.fixture(params=["run.py", pytest.param("slurm.py", marks=pytest.mark.slow)])
def launcher(request):
    return request.getfixturevalue("slurm") if request.param == "slurm.py" else request.param


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


class Sleeper:
    """A task whose child sleeps and keeps a named pipe open. The pipe closes when that child dies."""

    line = "sh -c 'exec 3>alive; touch started; exec sleep 600' & wait"

    def __init__(self, folder, wait_until):
        os.mkfifo(folder / "alive")
        self.pipe = os.open(folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
        self.folder, self.wait_until = folder, wait_until
        (folder / "sleeper.sh").write_text(self.line)

    def start(self, *argv):
        process = subprocess.Popen(argv, stderr=subprocess.PIPE, text=True)
        self.wait_until((self.folder / "started").exists)
        assert not self.is_dead()
        return process

    def is_dead(self):
        try:
            return os.read(self.pipe, 1) == b""
        except BlockingIOError:
            return False


@pytest.fixture
def sleeper(recipe, wait_until):
    task = Sleeper(recipe, wait_until)
    yield task
    os.close(task.pipe)
