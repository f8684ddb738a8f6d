import subprocess
import sys


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "binaural_asr.cli", *arguments], capture_output=True, text=True)


def test_doctor_passes_here():
    reply = command("doctor")
    assert reply.returncode == 0, reply.stdout


def test_doctor_runs_the_programs_and_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "gmm-est").write_text("#!/bin/sh\necho libfst.so is missing >&2\nexit 127\n")
    (tmp_path / "gmm-est").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    reply = command("doctor")
    assert (reply.returncode, reply.stderr.count("\n")) == (1, 1)
    assert "gmm-est: does not run (status 127) libfst.so is missing" in reply.stdout
    assert "sox: not on PATH" in reply.stdout
    assert "utils/setup.sh" in reply.stdout


def test_init_never_overwrites(tmp_path):
    (tmp_path / "run.sh").write_text("mine")
    reply = command("init", tmp_path)
    assert (reply.returncode, reply.stderr.count("\n")) == (1, 1)
    assert "not an empty folder" in reply.stderr
    assert (tmp_path / "run.sh").read_text() == "mine"


def test_a_missing_or_unknown_command_is_a_usage_error():
    for reply in command(), command("dance"):
        assert reply.returncode == 2
        assert "doctor" in reply.stderr
