"""The jobs' side of a run: a queue of work items in a folder, from which each job takes the next that is free.

Items do not depend on the number of jobs, so neither do results. An item's files appear by one rename, so a killed job
leaves nothing half done, and one that outlives its run can do no harm.
"""

import importlib
import logging
import os
import time
from pathlib import Path
from types import ModuleType
from typing import Any

from binaural_asr.recipe.steps import Task
from binaural_asr.settings.base import Settings

log = logging.getLogger(__name__)


class Item(Settings):
    task: int
    number: int
    """Within its task, from 1."""
    content: Any
    """What the step's `items` gave."""


class Queue(Settings):
    tasks: tuple[Task, ...]
    items: tuple[Item, ...]


def stage_module(task: Task) -> ModuleType:
    """It has items(step), work(step, content, number, out) and, where gathering the parts is not all, finish.

    Where parts differ much in length, size(step) ranks the tasks of a stage; the largest go first.
    """
    return importlib.import_module(f"binaural_asr.recipe.stages.{task.step.module}")


def unfinished_folder(output: Path) -> Path:
    return output.with_name(f".{output.name}.unfinished")


def part_folder(task: Task, number: int) -> Path:
    return unfinished_folder(task.output) / task.key[:16] / str(number)


def checkpoint_file(out: Path, number: int) -> Path:
    """Where a long item that works in `out` may keep its progress. Later attempts at the same task find it there."""
    return out.with_name(f"checkpoint.{number}.npz")


def run_job(queue_folder: Path) -> None:
    queue = Queue.model_validate_json((queue_folder / "queue.json").read_bytes())
    for place, item in enumerate(queue.items):
        try:
            (queue_folder / f"taken.{place}").mkdir()
        except FileExistsError:
            continue
        try:
            _run_item(queue.tasks[item.task], item)
        except BaseException:
            (queue_folder / "failed").touch()
            raise
        if (queue_folder / "failed").exists():
            log.info("Stopping, because another job has failed")
            return


def _run_item(task: Task, item: Item) -> None:
    log.info("%s, part %d", task.output, item.number)
    started, part = time.monotonic(), part_folder(task, item.number)
    attempt = part.with_name(f"{item.number}.{os.urandom(8).hex()}")
    attempt.mkdir()
    stage_module(task).work(task.step, item.content, item.number, attempt)
    for table in attempt.rglob("*.scp"):
        table.write_bytes(table.read_bytes().replace(bytes(attempt), bytes(task.output)))
    try:
        attempt.rename(part)
    except OSError:
        if not part.is_dir():
            raise
    log.info("Done in %.1f s", time.monotonic() - started)
