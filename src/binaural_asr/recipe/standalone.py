"""Single steps on any data directory, outside an experiment. steps/ holds their scripts."""

from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import Tables, read_data_dir
from binaural_asr.io.tables import place_of
from binaural_asr.recipe import steps
from binaural_asr.recipe.execution import run_tasks
from binaural_asr.recipe.fingerprints import files_digest
from binaural_asr.recipe.planning import features_label, make_task
from binaural_asr.settings.models import JasperSettings, KaldiGmmSettings
from binaural_asr.systems.system import System


def make_features(data: Path, model: Path, out: Path, cmd: str, jobs: int) -> None:
    system, tracks = System(model), None
    settings = system.settings
    _require_apart(out, [data])
    if not (data / "mixtures").exists() and not (data / "utt2recipe").exists():
        checked = out.with_name(f"{out.name}_checked")
        check = steps.Import(data=data, grammar=system.manifest.grammar, channels=system.manifest.channels)
        _run(check, checked, [data], cmd, jobs)
        data = checked
    if settings.tracker:
        _require_tables(data, "utt2start_azimuth")
        tracks = out.with_name(f"{out.name}_tracks")
        _run(steps.Track(data=data, tracker=settings.tracker, trained=model), tracks, [data, model], cmd, jobs)
    if settings.front_end.kind == "mvdr" and not tracks and not (data / "utt2recipe").exists():
        _require_tables(data, "tracks.scp")
    oracle = not tracks and settings.front_end.kind in ("mvdr", "function", "command")
    step = steps.MakeFeatures(
        data=data,
        front_end=settings.front_end,
        trained=model,
        tracks=tracks,
        oracle=oracle,
        features=settings.features,
        label=features_label(settings.front_end, settings.features),
    )
    _run(step, out, [data, model], cmd, jobs)


def train(data: Path, model: Path, out: Path, cmd: str, jobs: int) -> None:
    manifest = _require_transcripts(data, model).manifest
    if not isinstance(manifest.settings.model, KaldiGmmSettings | JasperSettings):
        raise UserError(f"{model}: a network learns from audio, not from stored features; train it with run.sh")
    step = steps.Train(data=data, lang=model / "lang", grammar=manifest.grammar, model=manifest.settings.model)
    folders = [out / "general"]
    _require_apart(out, [model])
    _run(step, folders[0], [data, model], cmd, jobs)
    if step.model.talkers == "known":
        folders.append(out / "talkers")
        _run(step.model_copy(update={"general": folders[0]}), folders[1], [data, folders[0]], cmd, jobs)
    parts = {name: value for name, value in manifest if name in ("settings", "grammar", "channels")}
    _run(steps.Assemble(**parts, lang=step.lang, folders=(model, *folders)), out / "model", folders, cmd, jobs)


def align(data: Path, model: Path, out: Path, cmd: str, jobs: int) -> None:
    _require_transcripts(data, model)
    _run(steps.Align(system=model, data=data), out, [data, model], cmd, jobs)


def decode(data: Path, model: Path, out: Path, cmd: str, jobs: int) -> None:
    _require_features(data, System(model))
    _run(steps.Decode(system=model, data=data), out, [data, model], cmd, jobs)


def _require_tables(data: Path, *names: str) -> Tables:
    tables = read_data_dir(data)
    if missing := sorted(set(names) - tables.keys()):
        raise UserError(f"{data}: has no {' and no '.join(missing)}")
    return tables


def _require_features(data: Path, system: System, *names: str) -> Tables:
    """Features from other programs have no label, and are taken on trust."""
    tables = _require_tables(data, "feats.scp", *names)
    wanted = features_label(system.settings.front_end, system.settings.features)
    for utterance, label in tables.get("utt2features", {}).items():
        if label != wanted:
            raise UserError(
                f"{place_of(data / 'utt2features', utterance)}: the features are {label}, but the system hears "
                f"{wanted}; make them with steps/make_features.py and this system"
            )
    return tables


def _require_transcripts(data: Path, model: Path) -> System:
    system = System(model)
    for utterance, text in _require_features(data, system, "utt2num_frames", "text")["text"].items():
        if fault := system.manifest.grammar.fault(text.split()):
            raise UserError(f"{place_of(data / 'text', utterance)}: {fault}")
    return system


def _require_apart(output: Path, inputs: list[Path]) -> None:
    for folder in inputs:
        if folder.is_relative_to(output):
            raise UserError(f"{output}: would replace the input {folder}; choose a new folder for the output")


def _run(step: steps.Step, output: Path, inputs: list[Path], cmd: str, jobs: int) -> None:
    """The jobs' logs go in log/ beside the output. `inputs` are the folders that the step reads."""
    _require_apart(output, inputs)
    task = make_task(0, step, output, outside=files_digest(path for folder in inputs for path in folder.rglob("*")))
    run_tasks([task], cmd, jobs, output.parent / "log" / f"{step.module}.JOB.log")
