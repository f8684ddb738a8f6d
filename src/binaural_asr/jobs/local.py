"""Running a launcher's tasks on this machine."""

import os
import shutil
import subprocess
import time

from binaural_asr.errors import UserError
from binaural_asr.jobs import logs
from binaural_asr.jobs.call import THREAD_VARIABLES, Call, default_job_count
from binaural_asr.jobs.watchdog import Children, supervised

_GRACE_S = 1
_OVERSUBSCRIPTION = 1.4
"""Up to this many tasks a core all start at once, as with Kaldi's run.pl; a short second round would idle cores."""


def run_locally(call: Call) -> list[int]:
    """Run all tasks, whether or not some fail, and return those that did."""
    waiting, failed = _pick(call)
    slots = _slots(call)
    running: dict[int, tuple[int, subprocess.Popen[bytes], float]] = {}
    with supervised(_GRACE_S) as children:
        while waiting or running:
            if waiting and len(running) < slots:
                task = waiting.pop(0)
                process = _start(children, call, task)
                running[process.pid] = task, process, time.monotonic()
                continue
            pid, status = os.wait()
            if pid in running:
                task, process, started = running.pop(pid)
                process.returncode = os.waitstatus_to_exitcode(status)
                _write_footer(call, task, process.returncode, round(time.monotonic() - started))
                if process.returncode:
                    failed.append(task)
    return failed


def _pick(call: Call) -> tuple[list[int], list[int]]:
    """The tasks to run, and those that stay failed, going by `--pick` and the old logs."""
    pick = ["all", *call.values("--pick")][-1]
    if pick == "all":
        return list(call.tasks), []
    if pick not in ("failed", "incomplete"):
        raise UserError(f"--pick takes all, failed or incomplete, not '{pick}'")
    outcomes = {task: logs.succeeded(call.log_of(task)) for task in call.tasks}
    unfinished = [task for task in call.tasks if outcomes[task] is None]
    failed = [task for task in call.tasks if outcomes[task] is False]
    return (sorted(unfinished + failed), []) if pick == "failed" else (unfinished, failed)


def _slots(call: Call) -> int:
    if call.max_jobs_run:
        return call.max_jobs_run
    if call.values("--gpu")[-1:] not in ([], ["0"]):
        return max(_gpu_count(), 1)
    slots = max(default_job_count() // call.threads, 1)
    return len(call.tasks) if len(call.tasks) < _OVERSUBSCRIPTION * slots else slots


def _gpu_count() -> int:
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout
    return sum(line.startswith(b"GPU ") for line in listing.splitlines())


def _start(children: Children, call: Call, task: int) -> subprocess.Popen[bytes]:
    line, log = call.for_task(call.line, task), call.log_of(task)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(os.fsencode(f"# {line}\n# Started at {time.ctime()}\n#\n"))
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(call.threads))
    with log.open("ab") as stream:
        return children.start(["bash", "-o", "pipefail", "-c", line], stdout=stream, stderr=stream, env=environment)


def _write_footer(call: Call, task: int, returncode: int, elapsed_s: int) -> None:
    code = returncode if returncode >= 0 else f"{128 - returncode}; signal {-returncode}"
    with call.log_of(task).open("a") as stream:
        stream.write(f"# Accounting: time={elapsed_s} threads={call.threads}\n")
        stream.write(f"# Ended (code {code}) at {time.ctime()}, elapsed time {elapsed_s} seconds\n")
