"""The start of a run: read the experiment, take its folder, plan, and find the first stage with work to do."""

import fcntl
import shlex
from contextlib import chdir
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.experiment_file import read_experiment
from binaural_asr.io.text import write_text
from binaural_asr.recipe.planning import Planner, chosen_rows
from binaural_asr.recipe.results_planning import plan_results
from binaural_asr.recipe.stamps import is_current
from binaural_asr.recipe.steps import STAGES, Plan


def lock(descriptor: int, folder: Path) -> None:
    """Lock an open file. The lock lasts until every process that has inherited the file has ended, however it ends."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError(f"another run is at work in {folder}; wait for it, or choose another --work-dir") from None


def plan_run(options: dict[str, str], name: str, recipe: Path, stage: str) -> Plan:
    """`options` are run.sh's that decide the result, by name; those not given are empty."""
    experiment = read_experiment(options["experiment"], recipe / "conf")
    given = {key: Path(options[key]).resolve() for key, _ in experiment.sources if options[key]}
    experiment = experiment.model_copy(update={"sources": experiment.sources.model_copy(update=given)})
    work_dir = Path(options["work_dir"] or recipe).resolve()
    if any(character in str(work_dir) for character in "\n\r|"):
        raise UserError(f"--work-dir {str(work_dir)!r}: Kaldi's tables cannot hold a path with a line break or a |")
    words = [word for key, value in options.items() if value for word in (f"--{key.replace('_', '-')}", value)]
    # Jobs run in the recipe's folder, so that is where a relative path in wav.scp may start.
    with chdir(recipe):
        planner = Planner(experiment, name, work_dir)
    plan_results(planner, chosen_rows(experiment, options["systems"]), shlex.join(["./run.sh", *words]))
    command = shlex.join(["./run.sh" if Path.cwd() == recipe else str(recipe / "run.sh"), *words])
    redo_from = int(stage) if stage else None
    return Plan(folder=planner.exp, tasks=tuple(planner.tasks.values()), redo_from=redo_from, resume_command=command)


def first_stage(plan: Plan) -> int:
    """One past the last stage if all is current."""
    stale = next((task for task in sorted(plan.tasks, key=lambda task: task.stage) if not is_current(task)), None)
    if plan.redo_from is None:
        return stale.stage if stale else len(STAGES)
    if stale and stale.stage < plan.redo_from:
        raise UserError(
            f"--stage {plan.redo_from}: {stale.output} is {'out of date' if stale.output.exists() else 'missing'}; "
            f"rerun from --stage {stale.stage} ({STAGES[stale.stage]}), or leave --stage out"
        )
    return plan.redo_from


def save_plan(plan: Plan) -> None:
    write_text(plan.folder / "plan.json", plan.model_dump_json())
