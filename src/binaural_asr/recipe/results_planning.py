"""The last stage's tasks, which pull in all others: the results, and the listening test."""

from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.recipe import steps
from binaural_asr.recipe.fingerprints import files_digest, versions
from binaural_asr.recipe.planning import SETS, Planner
from binaural_asr.recipe.steps import Task
from binaural_asr.settings.corpora import MovingTalkers
from binaural_asr.settings.experiment import ORACLE, Experiment, Fusion, Recogniser
from binaural_asr.settings.neural import PlaneSettings
from binaural_asr.settings.systems import VOTING_FILE


def plan_results(planner: Planner, names: list[str], command: str) -> Task:
    experiment, parts = planner.experiment, [planner.part(part) for part in ("train", *SETS)]
    rows = [_scored_row(planner, name, names) for name in names]
    trackers = dict.fromkeys(row.tracker for row in rows if row.tracker)
    listening_test = _listening_test(planner)
    listeners = _listeners_files(planner) if listening_test else []
    step = steps.Score(
        name=planner.name,
        grammar=planner.grammar,
        sets={name: planner.data / name for name in SETS},
        train=parts[0].output,
        rows=tuple(rows),
        tracks={tracker: {name: planner.tracks(tracker, name).output for name in SETS} for tracker in trackers},
        reference=experiment.reference if experiment.reference in names else None,
        published=experiment.published,
        versions=versions(),
        command=command,
        listening_test=listening_test.output if listening_test else None,
        listeners=tuple(listeners),
    )
    outside = files_digest(filter(None, [experiment.published, *listeners]))
    return planner.add(8, step, planner.exp / "results", *planner.tasks.values(), outside=outside)


def _listening_test(planner: Planner) -> Task | None:
    settings = planner.experiment.listening_test
    if not (isinstance(planner.experiment.corpus, MovingTalkers) and settings.scenes):
        return None
    devel, test = map(planner.part, SETS)
    size = settings.model_dump(include={"scenes", "training_scenes"})
    step = steps.ExportListeningTest(grammar=planner.grammar, devel=devel.output, test=test.output, **size)
    return planner.add(8, step, planner.exp / "listening_test", devel, test)


def _listeners_files(planner: Planner) -> list[Path]:
    """No task makes or removes this folder: it is the user's."""
    named = planner.experiment.listening_test.listeners
    if named and not named.is_dir():
        raise UserError(f"listening_test.listeners: {named}: no such folder")
    folder = named or planner.exp / "listeners"
    # Hidden files, and those that begin with ~$, are the litter of spreadsheets and file managers.
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [folder / name for name in names if not any(part.startswith((".", "~$")) for part in name.parts)]


def _scored_row(planner: Planner, name: str, chosen: list[str]) -> steps.ScoredRow:
    row, hypotheses = planner.experiment.systems[name], planner.hypotheses(name)
    scored = steps.ScoredRow(
        name=name,
        training_set=" and ".join(sorted(_training_sets(planner.experiment, name))),
        method=row.method or name,
        hypotheses={set_name: folder for set_name, (_, folder) in hypotheses.items()},
    )
    if isinstance(row, Fusion):
        return scored.model_copy(update={"voting": hypotheses["devel"][0].output / VOTING_FILE})
    enhanced = {
        set_name: need
        for set_name in SETS
        for need in planner.features(row, set_name).needs
        if isinstance(planner.tasks[need].step, steps.Enhance)
    }
    is_planes = isinstance(planner.experiment.features[row.features], PlaneSettings)
    front_end = ", ".join(filter(None, [row.features if is_planes else row.front_end, row.tracker]))
    scored = scored.model_copy(
        update={"system": planner.system(name, row).output, "front_end": front_end, "enhanced": enhanced}
    )
    if row.tracker in (None, ORACLE):
        return scored
    wanted = row.model_dump(include={"train", "front_end", "features", "model"}) | {"tracker": ORACLE}
    twins = (other for other in chosen if wanted.items() <= planner.experiment.systems[other].model_dump().items())
    return scored.model_copy(update={"tracker": row.tracker, "oracle_row": next(twins, None)})


def _training_sets(experiment: Experiment, name: str) -> set[str]:
    row = experiment.systems[name]
    return (
        {row.train}
        if isinstance(row, Recogniser)
        else {each for member in row.fuse for each in _training_sets(experiment, member)}
    )
