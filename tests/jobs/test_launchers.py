"""Kaldi's launcher contract."""

import re
import signal
import subprocess
from pathlib import Path

import pytest


def call(*argv):
    return subprocess.run(argv, capture_output=True, text=True)


def test_tasks_syntax_and_logs(launcher):
    line = ["echo", "MY_TASKS", "two  words", 'a "quote"', "$OPENBLAS_NUM_THREADS", "|", "cat", ">", "out.TASK"]
    assert call(launcher, "--mem", "1G", "TASK=2:3", "--num-threads", "2", "x/log/a.TASK.log", *line).returncode == 0
    assert sorted(path.name for path in Path().glob("out.*")) == ["out.2", "out.3"]
    assert Path("out.2").read_text() == 'MY_2S two  words a "quote" 2\n'
    log = Path("x/log/a.3.log").read_text()
    assert "# echo MY_3S" in log
    assert re.search(r"# Accounting: time=\d+ threads=2\n# (Ended \(code 0\) at .*|Finished at .* status 0)\n$", log)


def test_one_failure_fails_the_call_but_not_the_other_tasks(launcher):
    reply = call(launcher, "JOB=1:3", "log/JOB.log", "test", "JOB", "!=", "1", "|", "cat", "&&", "touch", "done.JOB")
    assert (reply.returncode, reply.stderr) == (1, f"{launcher}: 1 / 3 failed, log is in log/*.log\n")
    assert sorted(path.name for path in Path().glob("done.*")) == ["done.2", "done.3"]


def test_a_killed_task_is_a_failure_and_both_streams_are_logged(launcher):
    reply = call(launcher, "a.log", "echo", "out$((1))", ";", "echo", "err$((2))", ">&2", ";", "kill", "-9", "$$")
    assert (reply.returncode, reply.stderr) == (1, f"{launcher}: job failed, log is in a.log\n")
    assert "out1\nerr2\n" in Path("a.log").read_text()


def test_max_jobs_run(launcher):
    line = ["mkdir", "busy", "&&", "sleep", "0.2", "&&", "rmdir", "busy"]
    assert call(launcher, "--max-jobs-run", "3", "-tc", "1", "JOB=1:3", "JOB.log", *line).returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_tasks_do_not_outlive_the_launcher(launcher, sleeper, wait_until, number):
    process = sleeper.start(launcher, "a.log", "sh", "sleeper.sh")
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (-9 if number == signal.SIGKILL else 2)
    wait_until(sleeper.is_dead)


@pytest.mark.parametrize(("pick", "rerun", "status"), [("all", "123", 0), ("failed", "23", 0), ("incomplete", "3", 1)])
def test_pick(pick, rerun, status):
    call("run.py", "JOB=1:2", "JOB.log", "test", "JOB", "=", "1")
    assert call("run.py", "--pick", pick, "JOB=1:3", "JOB.log", "touch", "JOB.ran").returncode == status
    assert "".join(sorted(path.stem for path in Path().glob("*.ran"))) == rerun


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("JOB=0:2 JOB.log true", "1 <= FIRST <= LAST"),
        ("JOB=3:2 JOB.log true", "1 <= FIRST <= LAST"),
        ("JOB=1:x JOB.log true", "expected one range"),
        ("JOB=1:2 a.log true", "put JOB in its name"),
        ("--num-threads many a.log true", "whole number"),
        ("a.log", "expected [options]"),
        ("--mem", "expected [options]"),
    ],
)
def test_bad_calls(arguments, message):
    reply = call("run.py", *arguments.split())
    assert reply.returncode == 1
    assert message in reply.stderr
    assert not list(Path().glob("*.log"))
