"""Outputs appear whole or not at all, with a stamp that says what they were made from and which files are theirs."""

import json
import os
import shutil
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.recipe.steps import Task

STAMP_FILE = ".stamp.json"


def is_current(task: Task) -> bool:
    """Whether the output was made by this very task, and none of its files has been changed or lost since."""
    key, files = _read_stamp(task.output)
    try:
        return key == task.key and all(_state(f"{task.output}/{name}") == state for name, state in files.items())
    except OSError:
        return False


def require_replaceable(output: Path) -> None:
    if output.is_symlink() or output.is_file() or (not (output / STAMP_FILE).exists() and _files(output)):
        raise UserError(f"{output}: exists, but the recipe did not make it; move it away or choose another --work-dir")


def publish(task: Task, made: Path, discarded: Path) -> None:
    """Stamp the folder `made` and put it in the output's place. Files that a user left in the old output stay."""
    files = {name: _state(f"{made}/{name}") for name in _files(made)}
    stamp = {"key": task.key, "step": task.step.model_dump(mode="json"), "files": files}
    (made / STAMP_FILE).write_text(json.dumps(stamp))
    require_replaceable(task.output)
    if task.output.exists():
        for name in set(_files(task.output)) - _read_stamp(task.output)[1].keys() - {STAMP_FILE}:
            kept = made / (f"{name}.kept" if name in files else name)
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(task.output / name, kept, follow_symlinks=False)
        task.output.rename(discarded)
    made.rename(task.output)


def copy_output(output: Path, target: Path) -> None:
    """Copy the files that the recipe made in `output`."""
    for name in _read_stamp(output)[1]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(output / name, target / name)


def _read_stamp(output: Path) -> tuple[str | None, dict[str, list[int]]]:
    try:
        stamp = json.loads((output / STAMP_FILE).read_bytes())
        return stamp["key"], stamp["files"]
    except (OSError, ValueError, KeyError):
        return None, {}


def _state(path: str) -> list[int]:
    status = os.stat(path)  # noqa: PTH116 (a rerun does this for every file, and pathlib triples the cost)
    return [status.st_size, status.st_mtime_ns]


def _files(folder: Path) -> list[str]:
    """Relative names; a link to a folder counts as a file."""
    return [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
