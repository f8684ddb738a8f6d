"""The submitting side of a run: which tasks are due, their jobs, and putting the parts together."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.progress import tqdm
from binaural_asr.jobs.submit import submit
from binaural_asr.recipe import stamps
from binaural_asr.recipe.parts import gather
from binaural_asr.recipe.steps import STAGES, Plan, Task
from binaural_asr.recipe.work import Item, Queue, part_folder, stage_module, unfinished_folder


def run_stage(plan: Plan, stage: int, cmd: str, jobs: int) -> None:
    """Tasks that do not need each other share one array of jobs, which keeps every job busy."""
    is_forced = plan.redo_from is not None and stage >= plan.redo_from
    due: list[Task] = []
    for task in plan.tasks:
        is_input_due = any(earlier.output in task.needs for earlier in due)
        if task.stage == stage and (is_forced or is_input_due or not stamps.is_current(task)):
            due.append(task)
    if due:
        print(f"Stage {stage}: {STAGES[stage]}", file=sys.stderr)
    wave = 0
    while due:
        awaited, wave = {task.output for task in due}, wave + 1
        ready = [task for task in due if awaited.isdisjoint(task.needs)]
        try:
            run_tasks(ready, cmd, jobs, plan.folder / f"log/stage{stage}.{wave}.JOB.log")
        except (UserError, OSError) as error:
            raise UserError(f"{error}\nWhen that is mended, this resumes the run:\n  {plan.resume_command}") from None
        due = [task for task in due if task not in ready]


def run_tasks(tasks: Sequence[Task], cmd: str, jobs: int, log: Path) -> None:
    """Make the outputs of independent tasks. Parts that an interrupted run finished are kept."""
    items = []
    for index, task in enumerate(tasks):
        stamps.require_replaceable(task)
        _clear_leftovers(task)
        contents = stage_module(task).items(task.step)
        items += [Item(task=index, number=number, content=content) for number, content in enumerate(contents, 1)]
    # A long part that came last would keep one job busy and the others waiting.
    sizes = [getattr(stage_module(task), "size", lambda _: 0)(task.step) for task in tasks]
    items.sort(key=lambda item: -sizes[item.task])
    pending = {part_folder(tasks[item.task], item.number): item for item in items}
    pending = {part: item for part, item in pending.items() if not part.is_dir()}
    if pending:
        _run_jobs(Queue(tasks=tuple(tasks), items=tuple(pending.values())), list(pending), cmd, jobs, log)
    for index, task in enumerate(tasks):
        _finish(task, sum(item.task == index for item in items))


def _run_jobs(queue: Queue, parts: list[Path], cmd: str, jobs: int, log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    shape, is_terminal = "  {bar:30} {n}/{total} parts, {elapsed}", sys.stderr.isatty()
    with (
        tempfile.TemporaryDirectory(prefix=".queue.", dir=log.parent, ignore_cleanup_errors=True) as folder,
        tqdm(
            total=len(parts), bar_format=shape, delay=0.5 if is_terminal else 30, mininterval=0.2 if is_terminal else 30
        ) as progress,
    ):

        def count_parts() -> None:
            # Items are taken in order, so only the first few that are left can have been finished.
            finished = [part for part in parts[: 4 * jobs] if part.is_dir()]
            for part in finished:
                parts.remove(part)
            progress.update(len(finished))

        Path(folder, "queue.json").write_text(queue.model_dump_json(), encoding="utf-8")
        submit(cmd, min(jobs, len(parts)), log, ["python", "-m", "binaural_asr.recipe.job", folder], poll=count_parts)
        # Kaldi's own launchers can report success for a job that failed.
        if missing := [part for part in parts if not part.is_dir()]:
            raise UserError(f"the jobs ended without making {missing[0]}; see {str(log).replace('JOB', '*')}")
        progress.update(len(parts))


def _clear_leftovers(task: Task) -> None:
    """Remove what interrupted runs left, but for the finished parts and checkpoint files of this same task."""
    own = part_folder(task, 1).parent
    own.mkdir(parents=True, exist_ok=True)
    for path in [*own.parent.iterdir(), *own.iterdir()]:
        if path.is_dir() and path != own and not (path.parent == own and path.name.isdigit()):
            shutil.rmtree(path, ignore_errors=True)


def _finish(task: Task, count: int) -> None:
    unfinished = unfinished_folder(task.output)
    # Finishing takes the parts apart, so from here on an interrupted run must not find them.
    folder = part_folder(task, 1).parent.rename(unfinished / "finishing")
    parts, made = [folder / str(number) for number in range(1, count + 1)], folder / "made"
    made.mkdir()
    if finish := getattr(stage_module(task), "finish", None):
        finish(task.step, parts, made)
    else:
        gather(parts, made)
    stamps.publish(task, made, discarded=folder / "discarded")
    shutil.rmtree(unfinished, ignore_errors=True)
