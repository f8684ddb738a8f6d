"""Sending work through whichever launcher cmd.sh names."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.jobs import logs
from binaural_asr.jobs.call import THREAD_VARIABLES, default_job_count
from binaural_asr.jobs.watchdog import supervised

__all__ = ["default_job_count", "submit"]

_POLL_S = 0.1
_GRACE_S = 10
"""Time for a cluster's launcher to cancel its jobs."""
_LOG_LINES_SHOWN = 15
_LINKS = Path("tools/cache/log-links")
_PLAIN = re.compile(r"[\w./+=:,@-]+", re.ASCII)
_JOB_NUMBER = re.compile(r"(?:^|(?<=[.=]))JOB(?=$|\.[^/]*$)|(?<=/)JOB(?=\.[^/]*$)")


def submit(
    cmd: str, jobs: int, log: Path, argv: Sequence[str], threads: int = 1, poll: Callable[[], None] | None = None
) -> None:
    """Run `argv` once for each job from 1 to `jobs`, and wait. The current folder must be the recipe's.

    Each argument reaches the program as it is, never as shell syntax. JOB becomes the job's number where it is a
    whole argument, follows `=`, or is a part between dots of a file's name (`lat.JOB.gz`); in folders it stays.
    """
    launcher = _split(cmd)
    if threads > 1:
        launcher += ["--num-threads", str(threads)]
        argv = [*(f"{name}={threads}" for name in THREAD_VARIABLES), *argv]
    job_logs = [log.with_name(log.name.replace("JOB", str(job))) for job in range(1, jobs + 1)]
    log.parent.mkdir(parents=True, exist_ok=True)
    for stale in job_logs:
        stale.unlink(missing_ok=True)
    with _plain_path(log.parent) as folder:
        call = [*launcher, f"JOB=1:{jobs}", str(folder / log.name), *map(shell_word, argv)]
        status, messages = _wait(call, poll)
    if status:
        raise UserError(_failure(cmd, status, messages, job_logs))
    sys.stderr.write(messages)


def shell_word(argument: str) -> str:
    """One bash word with no whitespace or double quote, which every launcher therefore passes on untouched."""
    parts = _JOB_NUMBER.split(argument)
    if _PLAIN.fullmatch(argument) and not any("JOB" in part for part in parts):
        return argument
    return "$'" + "JOB".join(map(_escape, parts)) + "'"


def _escape(text: str) -> str:
    """Octal escapes, for bash's $'...'. The launcher must not find the letters JOB."""
    escaped = (chr(byte) if _PLAIN.fullmatch(chr(byte)) else f"\\{byte:03o}" for byte in os.fsencode(text))
    return "".join(escaped).replace("JOB", "\\112OB")


def _split(cmd: str) -> list[str]:
    try:
        words = shlex.split(cmd)
    except ValueError as error:
        raise UserError(f"cmd.sh: the launcher '{cmd}' cannot be read: {error}") from None
    if not words:
        raise UserError("cmd.sh: a launcher is empty; use run.py for this machine")
    return words


@contextmanager
def _plain_path(folder: Path) -> Iterator[Path]:
    """A name for the folder that needs no quoting, since Kaldi's launchers paste the log's path into a shell line."""
    if _PLAIN.fullmatch(str(folder)) and not re.search("JOB|=|^-", str(folder)):
        yield folder
        return
    link = _LINKS / os.urandom(8).hex()
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(folder.resolve())
    try:
        yield link
    finally:
        link.unlink()


def _wait(call: Sequence[str], poll: Callable[[], None] | None) -> tuple[int, str]:
    """The launcher's exit status, and what it printed."""
    with tempfile.TemporaryFile() as output, supervised(_GRACE_S) as children:
        try:
            process = children.start(call, stdout=output, stderr=subprocess.STDOUT)
        except OSError as error:
            raise UserError(f"cmd.sh: cannot run the launcher {call[0]}: {error.strerror}; is it in utils/?") from None
        # Popen.wait(timeout) sleeps between looks, which would add up to 50 ms to every step.
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        while waiter.is_alive():
            waiter.join(_POLL_S)
            if poll:
                poll()
        output.seek(0)
        return process.returncode, output.read().decode(errors="replace")


def _failure(cmd: str, status: int, messages: str, job_logs: Sequence[Path]) -> str:
    failed = [log for log in job_logs if log.exists() and not logs.succeeded(log)]
    if not failed:
        return f"the launcher '{cmd}' ended with status {status}:\n{messages.strip()}"
    ending = "\n".join(f"  {line}" for line in logs.tail(failed[0], _LOG_LINES_SHOWN))
    return f"{len(failed)} of {len(job_logs)} jobs failed; {failed[0]} ends:\n{ending}"
