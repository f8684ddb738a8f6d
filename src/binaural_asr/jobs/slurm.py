"""Running a launcher's tasks as one Slurm job array."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.jobs import logs
from binaural_asr.jobs.call import THREAD_VARIABLES, Call
from binaural_asr.jobs.slurm_config import sbatch_line
from binaural_asr.jobs.watchdog import watchdog

FILE_SYSTEM_LAG_S = 60
CONTROLLER_OUTAGE_S = 600

_FAILED_STATES = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
_SCRIPT = """\
#!/bin/bash
task=$SLURM_ARRAY_TASK_ID name={name} log={log} line={line}
if [[ -n $name ]]; then log=${{log//$name/$task}} line=${{line//$name/$task}}; fi
cd {folder} || exit 1
printf '# Running on %s\\n# Started at %s\\n# %s\\n' "$HOSTNAME" "$(date)" "$line" >"$log" || exit 1
(
  set -- "$line"
  if [[ -f path.sh ]]; then . ./path.sh || exit; fi
  export {threads_exported}
  exec bash -o pipefail -c "$1"
) >>"$log" 2>&1
status=$?
printf '# Accounting: time=%s threads={threads}\\n' "$SECONDS" >>"$log"
printf '# Finished at %s with status %s\\n' "$(date)" "$status" >>"$log"
touch {markers}/"$task.$status"
exit "$status"
"""


def run_on_slurm(call: Call) -> list[int]:
    """Run all tasks and return those that failed. A task succeeds only if both it and Slurm say so."""
    sbatch = sbatch_line(call)
    if not shutil.which("squeue"):
        raise UserError("Slurm's commands are not on PATH; use run.py in cmd.sh to run on this machine")
    for task in call.tasks:
        call.log_of(task).parent.mkdir(parents=True, exist_ok=True)
        call.log_of(task).unlink(missing_ok=True)
    log_folder = call.log_of(call.tasks[0]).absolute().parent
    queue_folder = (log_folder.parent if log_folder.name.lower() == "log" else log_folder) / "q"
    stem = re.sub(r"[^\w.-]", "_", call.log_of("").name.removesuffix(".log").strip(".")) or "job"
    markers = queue_folder / f"done.{os.urandom(8).hex()}"
    markers.mkdir(parents=True)
    try:
        script = queue_folder / f"{stem}.sh"
        script.write_bytes(os.fsencode(_script(call, markers)))
        with _submitted(sbatch, call, script) as job:
            states = _wait(job, call.tasks, markers)
        return _failed_tasks(call, job, states, markers)
    finally:
        shutil.rmtree(markers, ignore_errors=True)


def _script(call: Call, markers: Path) -> str:
    texts = {"name": call.name or "", "log": call.log, "line": call.line, "folder": Path.cwd(), "markers": markers}
    return _SCRIPT.format(
        threads=call.threads,
        threads_exported=" ".join(f"{name}={call.threads}" for name in THREAD_VARIABLES),
        **{key: shlex.quote(str(text)) for key, text in texts.items()},
    )


@contextmanager
def _submitted(sbatch: str, call: Call, script: Path) -> Iterator[str]:
    """The array's job id. It is cancelled if the block is interrupted or this process is killed."""
    array = f"{call.tasks[0]}-{call.tasks[-1]}" + (f"%{call.max_jobs_run}" if call.max_jobs_run else "")
    output = str(script.with_suffix(".log")).replace("%", "%%")
    script.with_suffix(".log").unlink(missing_ok=True)
    options = ["--parsable", f"--array={array}", "--open-mode=append", f"--output={output}", str(script)]
    # A signal that came between submitting and learning the id would leave the array running, so it has to wait.
    signals = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    reply = _run(["bash", "-c", f"{sbatch} {shlex.join(options)}"])
    found = re.search(r"^(\d+)(?:;(\S+))?$", reply.stdout, re.MULTILINE)
    if reply.returncode or not found:
        raise UserError(f"'{sbatch}' did not submit the job: {(reply.stderr + reply.stdout).strip()}")
    job = found[1]
    if found[2]:
        os.environ["SLURM_CLUSTERS"] = found[2]
    try:
        signal.pthread_sigmask(signal.SIG_SETMASK, signals)
        with watchdog(f"scancel {job}"):
            yield job
    except BaseException:
        _run(["scancel", job])
        raise


def _wait(job: str, tasks: range, markers: Path) -> dict[int, str]:
    """Each task's last known state, once none is left in the queue.

    Looking at the markers is cheap. The controller, which everyone shares, is asked ever less often, up to 30 s apart.
    """
    started = asked = answered = time.monotonic()
    all_marked_at = None
    states: dict[int, str] = {}
    while True:
        now = time.monotonic()
        if all_marked_at is None and len(_statuses(markers)) == len(tasks):
            all_marked_at = now
        if now - asked >= min((now - all_marked_at) / 4 if all_marked_at else 1 + (now - started) / 4, 30):
            asked = now
            listed = _states(job)
            if listed is not None:
                answered = now
                states |= listed
                if set(listed.values()) <= _FAILED_STATES | {"COMPLETED"}:
                    return states
            elif now - answered > CONTROLLER_OUTAGE_S:
                raise UserError(f"squeue has not answered about job {job} for {CONTROLLER_OUTAGE_S} s")
        time.sleep(min(0.1 + (now - started) / 100, 2))


def _states(job: str) -> dict[int, str] | None:
    """The tasks that Slurm still remembers; None if it does not answer."""
    reply = _run(["squeue", "--noheader", "--array", "--states=all", "--format=%K %T", f"--jobs={job}"])
    if reply.returncode:
        return {} if "Invalid job id" in reply.stderr else None
    return {int(task): state for task, state in re.findall(r"^(\d+) (\w+)", reply.stdout, re.MULTILINE)}


def _statuses(markers: Path) -> dict[int, int]:
    """The exit status of each task that reached its end."""
    return {int(marker.stem): int(marker.suffix[1:]) for marker in markers.iterdir()}


def _failed_tasks(call: Call, job: str, states: dict[int, str], markers: Path) -> list[int]:
    stopped = {task for task, state in states.items() if state in _FAILED_STATES}
    deadline = time.monotonic() + FILE_SYSTEM_LAG_S
    while set(call.tasks) - stopped - _statuses(markers).keys() and time.monotonic() < deadline:
        time.sleep(1)
        os.utime(markers)  # Makes an NFS client drop its cached listing.
    statuses = _statuses(markers)
    failed = [task for task in call.tasks if task in stopped or statuses.get(task) != 0]
    for task in failed:
        if states.get(task) != "FAILED" or logs.succeeded(call.log_of(task)) is not False:
            state = states[task] if task in stopped else "gone from the queue"
            with call.log_of(task).open("a") as log:
                log.write(f"# Slurm job {job}_{task} is {state}; Slurm's own messages are in {markers.parent}\n")
    return failed


def _run(argv: list[str]) -> subprocess.CompletedProcess[str]:
    # Users' SQUEUE_* and SCANCEL_* variables are filters, which could hide the job.
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("SQUEUE_", "SCANCEL_"))}
    return subprocess.run(argv, capture_output=True, errors="replace", env=environment, process_group=0, check=False)
