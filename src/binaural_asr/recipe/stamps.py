"""Outputs appear whole or not at all, with a stamp that says what they were made from and which files are theirs."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from binaural_asr.errors import UserError
from binaural_asr.recipe.steps import Task

STAMP_FILE = ".stamp.json"


class _Stamp(NamedTuple):
    key: str
    step: str
    inputs: list[list[int]]  # the size and time of their stamps, which change when an input is made again
    files: dict[str, list[int]]


def is_current(task: Task) -> bool:
    """Whether this very task made the output, from its inputs as they are now, and no file has changed since."""
    stamp = _read_stamp(task.output)
    try:
        is_ours = (stamp.key, stamp.inputs) == (task.key, _input_states(task))
        return is_ours and all(_state(f"{task.output}/{name}") == state for name, state in stamp.files.items())
    except OSError:
        return False


def require_replaceable(task: Task) -> None:
    output = task.output
    if output.is_symlink() or output.is_file() or (not (output / STAMP_FILE).exists() and _files(output)):
        raise UserError(f"{output}: exists, but the recipe did not make it; move it away or choose another --work-dir")
    if (step := _read_stamp(output).step) not in ("", task.step.module):
        raise UserError(f"{output}: holds the output of another step ({step}); move it away or choose another name")


def publish(task: Task, made: Path, discarded: Path) -> None:
    """Stamp the folder `made` and put it in the output's place. Files that a user added or edited there stay."""
    files = {name: _state(f"{made}/{name}") for name in _files(made)}
    (made / STAMP_FILE).write_text(json.dumps(_Stamp(task.key, task.step.module, _input_states(task), files)._asdict()))
    require_replaceable(task)
    if task.output.exists():
        ours = _read_stamp(task.output).files
        for name in set(_files(task.output)) - {STAMP_FILE}:
            if name in ours and not _is_edited(task.output / name, ours[name]):
                continue
            kept = made / (f"{name}.kept" if name in files else name)
            if name in files:
                print(f"{task.output / name} is made anew; yours is kept as {kept.name}", file=sys.stderr)
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(task.output / name, kept, follow_symlinks=False)
        task.output.rename(discarded)
    made.rename(task.output)


def copy_output(output: Path, target: Path) -> None:
    """Copy the files that the recipe made in `output`; all of them, if it was copied here without its stamp."""
    stamp = _read_stamp(output)
    for name in stamp.files if stamp.key else _files(output):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(output / name, target / name)


def _read_stamp(output: Path) -> _Stamp:
    try:
        return _Stamp(**json.loads((output / STAMP_FILE).read_bytes()))
    except OSError, ValueError, TypeError:
        return _Stamp("", "", [], {})


def _input_states(task: Task) -> list[list[int]]:
    return [_state(f"{need}/{STAMP_FILE}") for need in task.needs]


def _is_edited(path: Path, made_state: list[int]) -> bool:
    """By size alone, since copying a work directory changes every file's time."""
    return path.stat().st_size != made_state[0]


def _state(path: str) -> list[int]:
    status = os.stat(path)  # noqa: PTH116 (a rerun does this for every file, and pathlib triples the cost)
    return [status.st_size, status.st_mtime_ns]


def _files(folder: Path) -> list[str]:
    """Relative names; a link to a folder counts as a file."""
    return [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
