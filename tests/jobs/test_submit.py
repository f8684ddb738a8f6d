import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from binaural_asr.errors import UserError
from binaural_asr.jobs.submit import default_job_count, shell_word, submit

AWKWARD = ["", "a  b", "it's", '"$HOME"', "`touch ran`", "|", "zwölf\\n\n", "*", "/MY_JOBS/JOB/a", "/data/JOB", "~"]
NAIVE_LAUNCHER = """#!/bin/bash
# Pastes the log's path and the arguments into a shell line, as Kaldi's launchers do.
last=${1#JOB=1:} log=$2
shift 2
line="( $* ) >$log 2>&1"
for job in $(seq "$last"); do bash -c "${line//JOB/$job}" || exit 1; done
"""


def check_arguments_arrive(cmd, recipe):
    folder = recipe / 'JOB "x" $(touch ran)'
    code = "import json, sys; print('got', json.dumps(sys.argv[1:]))"
    submit(cmd, 2, folder / "a.JOB.log", [sys.executable, "-c", code, "JOB", f"{folder}/lat.JOB.gz", *AWKWARD])
    (line,) = (line for line in (folder / "a.2.log").read_text().splitlines() if line.startswith("got "))
    assert json.loads(line[4:]) == ["2", f"{folder}/lat.2.gz", *AWKWARD]
    assert not Path("ran").exists()


def test_arguments_are_never_syntax(launcher, recipe):
    check_arguments_arrive(f"{launcher} --mem 1G", recipe)


def test_nor_with_a_launcher_that_quotes_nothing(recipe):
    Path("naive.sh").write_text(NAIVE_LAUNCHER)
    check_arguments_arrive("bash naive.sh", recipe)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0J"), max_size=12))
def test_bash_reads_back_any_word(text):
    word = shell_word(text)
    assert word.split() == [word]
    assert subprocess.check_output(["bash", "-c", f"printf %s {word}"]) == text.encode()


def test_a_failure_shows_the_end_of_the_right_log(launcher):
    argv = ["sh", "-c", 'echo "job $0 has $OMP_NUM_THREADS threads"; test $0 != 2', "JOB"]
    with pytest.raises(UserError, match=r"(?s)1 of 3 jobs failed; log/a.2.log ends:.*job 2 has 2 threads"):
        submit(launcher, 3, Path("log/a.JOB.log"), argv, threads=2)


@pytest.mark.parametrize(
    ("cmd", "message"),
    [("absent.pl", "cannot run the launcher absent.pl"), (" ", "is empty"), ("run.py --pick x", "--pick takes")],
)
def test_a_faulty_launcher_is_not_blamed_on_an_old_log(cmd, message):
    Path("1.log").write_text("an old failure\n")
    with pytest.raises(UserError, match=message):
        submit(cmd, 1, Path("JOB.log"), ["true"])


def test_poll_is_called_while_the_jobs_run():
    argv = ["sh", "-c", "for i in $(seq 600); do test -e polled && exit; sleep 0.1; done; exit 1"]
    submit("run.py", 1, Path("JOB.log"), argv, poll=Path("polled").touch)
    assert "(code 0)" in Path("1.log").read_text()


def test_jobs_do_not_outlive_a_killed_caller(launcher, sleeper, wait_until):
    code = (
        f"from binaural_asr.jobs.submit import Path, submit; submit('{launcher}', 1, Path('JOB'), ['sh', 'sleeper.sh'])"
    )
    with sleeper.start(sys.executable, "-c", code) as caller:
        caller.kill()
    wait_until(sleeper.is_dead)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_the_default_job_count_follows_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert default_job_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)
