"""What all of Kaldi's launchers share: `[options] [NAME=a:b] LOG command...`."""

import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from binaural_asr.errors import UserError

MAX_TASKS = 100_000
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
USAGE = "[options] [NAME=FIRST:LAST] LOG command..."

_VALUES_PER_OPTION = {"-V": 0, "-pe": 2}
_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d{1,9})(?::(\d{1,9}))?", re.ASCII)


class Call(NamedTuple):
    options: list[list[str]]
    """Each option with its values."""
    name: str | None
    tasks: range
    log: str
    line: str
    """The command, as one line of bash."""

    def for_task(self, text: str, task: object) -> str:
        return text.replace(self.name, str(task)) if self.name else text

    def log_of(self, task: object) -> Path:
        return Path(self.for_task(self.log, task))

    def values(self, *spellings: str) -> list[str]:
        return [option[-1] for option in self.options if option[0].replace("_", "-") in spellings]

    def counts(self, *spellings: str) -> list[int]:
        for value in self.values(*spellings):
            if not re.fullmatch(r"0*[1-9][0-9]{0,8}", value):
                raise UserError(f"{spellings[0]} needs a whole number of at least 1, not '{value}'")
        return [int(value) for value in self.values(*spellings)]

    @property
    def threads(self) -> int:
        return [1, *self.counts("--num-threads", "-pe")][-1]

    @property
    def max_jobs_run(self) -> int | None:
        return min(self.counts("--max-jobs-run", "-tc"), default=None)


def parse_call(arguments: Sequence[str]) -> Call:
    rest = list(arguments)
    options, name, tasks = [], None, range(1, 2)
    while rest:
        if rest[0].startswith("-"):
            length = 1 + _VALUES_PER_OPTION.get(rest[0], 1)
            options.append(rest[:length])
            del rest[:length]
        elif name is None and (match := _RANGE.fullmatch(rest[0])):
            name, tasks = match[1], range(int(match[2]), int(match[3] or match[2]) + 1)
            if not 1 <= len(tasks) <= MAX_TASKS or tasks.start < 1:
                raise UserError(f"{rest[0]}: a range needs 1 <= FIRST <= LAST and at most {MAX_TASKS} tasks")
            del rest[0]
        elif re.fullmatch(r"\w+=[^/]*:[^/]*", rest[0]):
            raise UserError(f"{rest[0]}: expected one range of tasks, such as JOB=1:4")
        else:
            break
    if len(rest) < 2:
        raise UserError(f"expected {USAGE}")
    if name and len(tasks) > 1 and name not in rest[0]:
        raise UserError(f"the tasks would share the log {rest[0]}; put {name} in its name")
    return Call(options, name, tasks, rest[0], " ".join(map(_kaldi_quote, rest[1:])))


def _kaldi_quote(argument: str) -> str:
    """Bare unless it holds whitespace, so that callers can pass `|` and `>` as shell syntax."""
    if re.fullmatch(r"\S+", argument, re.ASCII):
        return argument
    return f"'{argument}'" if '"' in argument else f'"{argument}"'


def default_job_count() -> int:
    """The cores that this process may use, which on a shared machine are fewer than it has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def launch(run: Callable[[Call], list[int]], help_text: str | None) -> int:
    """A launcher's main function. `run` returns the tasks that failed. The exit status is 2 after a signal."""
    program = Path(sys.argv[0]).name
    if sys.argv[1:] in (["--help"], ["-h"]):
        print(f"usage: {program} {USAGE}\n\n{help_text}")
        return 0
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        call = parse_call(sys.argv[1:])
        failed = run(call)
        if failed and len(call.tasks) == 1:
            raise UserError(f"job failed, log is in {call.log_of(failed[0])}")
        if failed:
            raise UserError(f"{len(failed)} / {len(call.tasks)} failed, log is in {call.log_of('*')}")
    except (UserError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"{program}: interrupted; its tasks were stopped", file=sys.stderr)
        return 2
    return 0
