"""From an experiment's rows to the tasks that make them. Work that rows share becomes one task."""

from collections.abc import Iterable
from pathlib import Path

from binaural_asr.corpora.inputs import input_files, optional_dry_files
from binaural_asr.corpora.layouts import PARTS, given
from binaural_asr.errors import UserError
from binaural_asr.io.config import read_grammar
from binaural_asr.io.text import read_csv
from binaural_asr.recipe import steps
from binaural_asr.recipe.fingerprints import code_digest, digest, files_digest, versions
from binaural_asr.recipe.stages.plugin import plugin_digest
from binaural_asr.recipe.steps import Step, Task
from binaural_asr.settings.corpora import check_sources
from binaural_asr.settings.experiment import ORACLE, Experiment, Fusion, Recogniser
from binaural_asr.settings.features import MfccSettings
from binaural_asr.settings.front_ends import BinauralMaskSettings, UncertaintySettings, UnprocessedSettings
from binaural_asr.settings.models import HmmSettings, KaldiGmmSettings
from binaural_asr.settings.neural import LearnedMvdrSettings, MaskNetworkSettings, NeuralSettings, PlaneSettings
from binaural_asr.settings.plugins import CommandSettings, FunctionSettings
from binaural_asr.settings.systems import AnyFeatureSettings, FrontEndSettings, SystemSettings
from binaural_asr.settings.tracking import MvdrSettings

SETS = "devel", "test"
UNSTORED_SET = "mixed"
"""Its enhanced audio would be 60 hours for the whole challenge, so it goes straight to features."""
RESERVED_NAMES = "front_ends", "listeners", "listening_test", "log", "models", "results", "tracks", "plan.json"


def make_task(stage: int, step: Step, output: Path, needs: Iterable[Task] = (), outside: object = None) -> Task:
    """`outside` stands for whatever the step reads that no task makes."""
    keys = {task.output: task.key for task in needs}
    code = code_digest(f"recipe.stages.{step.module}"), code_digest("recipe.execution")
    key = digest(step.model_dump_json(), str(output), list(keys.values()), outside, code, versions())
    return Task(stage=stage, step=step, output=output, needs=tuple(keys), key=key)


def features_label(front_end: FrontEndSettings, features: AnyFeatureSettings) -> str:
    """Such as "binaural-mask+mfcc-1a2b3c4d". Features of the same width are otherwise not told apart."""
    settings = [part.model_dump_json(exclude={"folder"}, exclude_defaults=True) for part in (front_end, features)]
    return f"{front_end.kind}+{features.kind}-{digest(settings)[:8]}"


def chosen_rows(experiment: Experiment, systems: str) -> list[str]:
    """The rows that --systems names and those that they fuse, in the experiment's order."""
    rows = experiment.systems
    if systems == "all":
        return list(rows)
    names = [name.strip() for name in systems.split(",") if name.strip()]
    names = names or [name for name, row in rows.items() if not row.on_request]
    for name in names:
        if name not in rows:
            raise UserError(f"--systems: there is no row '{name}'; choose from all, {', '.join(rows)}")
        names += (member for member in getattr(rows[name], "fuse", ()) if member not in names)
    return [name for name in rows if name in names]


class Planner:
    """Each method returns the task that makes one thing, and plans what that needs first."""

    def __init__(self, experiment: Experiment, name: str, work_dir: Path) -> None:
        check_sources(experiment.corpus, experiment.sources)
        self.experiment, self.name = experiment, name
        self.data, self.exp = work_dir / "data" / name, work_dir / "exp" / name
        grammar = read_grammar(experiment.grammar)
        self.grammar = grammar.model_copy(update={"sentences": experiment.sentences or grammar.sentences})
        own = {part: files_digest(input_files(experiment.corpus, experiment.sources, part)) for part in PARTS}
        self.digests: dict[str, str] = {part: digest(own["train"], own[part]) for part in PARTS}
        if experiment.published:
            read_csv(experiment.published, ["source", "system"])  # A fault in it would otherwise show only at the end.
        self.tasks: dict[Path, Task] = {}

    def add(self, stage: int, step: Step, output: Path, *needs: Task | None, outside: object = None) -> Task:
        if output not in self.tasks:
            self.tasks[output] = make_task(stage, step, output, filter(None, needs), outside)
        if self.tasks[output].step != step:
            raise UserError(f"two parts of the experiment would both be made in {output}; rename one")
        return self.tasks[output]

    def part(self, part: str) -> Task:
        experiment = self.experiment
        step = steps.Prepare.model_validate(
            {"part": part, "corpus": experiment.corpus, "sources": experiment.sources, "grammar": self.grammar}
        )
        return self.add(0, step, self.data / part, outside=self.digests[part])

    def data_set(self, name: str) -> tuple[Task, Path]:
        """`name` is devel, test or a training set."""
        return (self.part(name), self.data / name) if name in SETS else (self.part("train"), self.data / "train" / name)

    def dry_set(self) -> tuple[Task, Path] | None:
        corpus, sources = self.experiment.corpus, self.experiment.sources
        if files := optional_dry_files(corpus, sources):
            step = steps.PrepareDrySpeech(corpus=given(sources.corpus), grammar=self.grammar)
            task = self.add(0, step, self.data / "train_dry", outside=files_digest(files))
            return task, task.output
        return self.data_set("dry") if "dry" in corpus.training_sets(sources) else None

    def require_training_set(self, name: str, row: str) -> None:
        corpus, sources = self.experiment.corpus, self.experiment.sources
        if name in (available := corpus.training_sets(sources) - {"noise", "dry"}):
            return
        if name in corpus.training_sets(sources.model_copy(update={"noise": Path()})):
            raise UserError(
                f"'{row}' needs background noise, to mix the training set '{name}': give --noise DIR, a folder of "
                "two-ear recordings, or leave the row out with --systems"
            )
        raise UserError(f"'{row}' needs the training set '{name}', but this corpus has {', '.join(sorted(available))}")

    def lang(self, model: str) -> Task:
        shape = self.experiment.models[model].model_dump(include={"states_per_phoneme", "silence_states"})
        return self.add(1, steps.MakeLang(grammar=self.grammar, **shape), self.data / f"lang_{model}")

    def steering(self) -> Task:
        step = steps.Steer(corpus=self.experiment.corpus, sources=self.experiment.sources)
        return self.add(2, step, self.exp / "front_ends/steering", outside=self.digests["train"])

    def trained_front_end(self, name: str) -> Task | None:
        settings = self.experiment.front_ends[name]
        if isinstance(settings, BinauralMaskSettings):
            source, mixtures = self.data_set("mixed")
            step = steps.TrainMask(mixtures=mixtures, settings=settings)
            return self.add(2, step, self.exp / "front_ends" / name, source)
        if isinstance(settings, LearnedMvdrSettings):
            (source, speech), (_, noise) = self.data_set("reverberated"), self.data_set("noise")
            network = MaskNetworkSettings(bands=settings.bands, network=settings.network, excerpts=settings.excerpts)
            learn = steps.TrainMaskNetwork(speech=speech, noise=noise, settings=network)
            return self.add(2, learn, self.exp / "front_ends" / name, source)
        if isinstance(settings, FunctionSettings | CommandSettings):
            output = self.exp / "front_ends" / name
            return self.tasks.get(output) or self.add(
                2, steps.CopyPlugin(settings=settings), output, outside=plugin_digest(settings)
            )
        return self.steering() if isinstance(settings, MvdrSettings) else None

    def tracks(self, tracker: str, set_name: str) -> Task:
        (source, data), steering = self.data_set(set_name), self.steering()
        step = steps.Track(data=data, tracker=self.experiment.trackers[tracker], trained=steering.output)
        return self.add(3, step, self.exp / "tracks" / tracker / set_name, source, steering)

    def features(self, row: Recogniser, set_name: str) -> Task:
        front_end, features = self.experiment.front_ends[row.front_end], self.experiment.features[row.features]
        (source, data), trained = self.data_set(set_name), self.trained_front_end(row.front_end)
        # Training scenes are always beamformed at the true angles.
        tracker = row.tracker if set_name in SETS and row.tracker != ORACLE else None
        tracks = self.tracks(tracker, set_name) if tracker else None
        folder = self.data / "enhanced" / "_".join(filter(None, [row.front_end, tracker or (row.tracker and ORACLE)]))
        output = self.data / "features" / f"{folder.name}_{row.features}" / set_name
        listen = steps.Listen(
            data=data,
            front_end=front_end,
            trained=_output(trained),
            tracks=_output(tracks),
            oracle=bool(row.tracker and not tracker),
        )
        needs = [source, trained, tracks]
        has_audio = not isinstance(front_end, UnprocessedSettings | UncertaintySettings)
        if has_audio and set_name != UNSTORED_SET and not isinstance(features, PlaneSettings):
            needs = [self.add(3, steps.Enhance(**dict(listen)), folder / set_name, *needs)]
            listen = steps.Listen(data=folder / set_name, front_end=UnprocessedSettings())
        step = steps.MakeFeatures(features=features, label=features_label(front_end, features), **dict(listen))
        return self.add(4, step, output, *needs)

    def models(self, row: Recogniser) -> list[Task]:
        """The talker-independent model or the folds', then the talkers' own if there are to be any."""
        if isinstance(model := self.experiment.models[row.model], NeuralSettings):
            return [self.network(row, model)]
        data, lang = self.features(row, row.train), self.lang(row.model)
        folder = self.exp / "models" / "_".join([row.model, data.output.parent.name, row.train])
        step = steps.Train(data=data.output, lang=lang.output, grammar=self.grammar, model=_as_trained(model))
        general = self.add(5, step, folder / "general", data, lang)
        if model.talkers != "known":
            return [general]
        step = step.model_copy(update={"general": general.output})
        return [general, self.add(5, step, folder / "talkers", data, lang, general)]

    def network(self, row: Recogniser, model: NeuralSettings) -> Task:
        """It makes its own scenes from the speech and noise of the row's training set."""
        settings, lang, steering = (
            self.experiment.system(row),
            self.lang(row.model),
            self.trained_front_end(row.front_end),
        )
        if (row.train, settings.front_end.kind) not in (("mixed", "unprocessed"), ("scenes", "mvdr")):
            raise UserError(
                f"the neural model '{row.model}' needs 'train: mixed' with an unprocessed front end, "
                "or 'train: scenes' with an mvdr one"
            )
        speech, noise = ("dry", "scenes") if steering else ("reverberated", "noise")
        dry = self.dry_set() if not steering and model.excerpts.dry_share else None
        alignments = self.alignments(row.model, {speech: self.data_set(speech)} | ({"dry": dry} if dry else {}))
        step = steps.TrainNetwork.model_validate(
            {
                "speech": self.data_set(speech)[1],
                "alignments": alignments[0].output,
                "dry": (dry[1], alignments[1].output) if dry else None,
                "noise": self.data_set(noise)[1],
                "lang": lang.output,
                "grammar": self.grammar,
                "features": settings.features,
                "model": _as_trained(model),
                "beams": settings.front_end if steering else None,
                "steering": _output(steering),
            }
        )
        output = self.exp / "models" / "_".join([row.model, row.front_end, row.features, row.train])
        return self.add(5, step, output, self.part("train"), lang, *alignments, steering)

    def alignments(self, model: str, sets: dict[str, tuple[Task, Path]]) -> list[Task]:
        """Of noise-free sets, by a small Kaldi GMM that has this model's states and is trained on the first."""
        folder, is_dry = self.exp / "models" / f"{model}_aligner", next(iter(sets)) == "dry"
        grammar = self.grammar.model_copy(update={"sentences": 1}) if is_dry else self.grammar
        shape = self.experiment.models[model].model_dump(include={"states_per_phoneme", "silence_states"})
        gmm = KaldiGmmSettings(talkers="pooled", gaussians=2, variance_floor=0.1, **shape)
        settings = SystemSettings(front_end=UnprocessedSettings(), features=MfccSettings(), model=gmm)
        lang = self.add(1, steps.MakeLang(grammar=grammar, **shape), folder / "lang")
        features, label = [], features_label(settings.front_end, settings.features)
        for name, (source, data) in sets.items():
            extract = steps.MakeFeatures(
                data=data, front_end=settings.front_end, features=settings.features, label=label
            )
            features.append(self.add(4, extract, self.data / "features/aligner" / name, source))
        train = steps.Train(data=features[0].output, lang=lang.output, grammar=grammar, model=gmm)
        general = self.add(5, train, folder / "general", features[0], lang)
        assemble = steps.Assemble(
            settings=settings, grammar=grammar, channels=1 if is_dry else 2, lang=lang.output, folders=(general.output,)
        )
        system = self.add(5, assemble, folder / "model", lang, general)
        return [
            self.add(5, steps.Align(system=system.output, data=task.output), folder / f"ali_{name}", system, task)
            for name, task in zip(sets, features, strict=True)
        ]

    def system(self, name: str, row: Recogniser) -> Task:
        self.require_training_set(row.train, name)
        settings, lang = self.experiment.system(row), self.lang(row.model)
        if isinstance(settings.front_end, BinauralMaskSettings | LearnedMvdrSettings):
            self.require_training_set("mixed", name)
        trained = [self.trained_front_end(row.front_end), self.steering() if settings.tracker else None]
        made = [*filter(None, trained), *self.models(row)]
        step = steps.Assemble(
            settings=settings,
            grammar=self.grammar,
            channels=self.experiment.corpus.channels,
            lang=lang.output,
            folders=tuple(task.output for task in made),
        )
        return self.add(5, step, self.exp / name / "model", lang, *made)

    def hypotheses(self, name: str) -> dict[str, tuple[Task, Path]]:
        """For each set, the task that makes a row's hypotheses and their folder."""
        row = self.experiment.systems[name]
        if name in RESERVED_NAMES:
            raise UserError(f"a row cannot be called '{name}': the recipe has a folder of that name")
        if isinstance(row, Fusion):
            members, devel = [self.hypotheses(member) for member in row.fuse], self.part("devel")
            folders = tuple({set_name: member[set_name][1] for set_name in SETS} for member in members)
            step = steps.Fuse(members=folders, devel=devel.output, grammar=self.grammar, settings=row.voting)
            needs = [task for member in members for task, _ in member.values()]
            fused = self.add(7, step, self.exp / name / "fused", devel, *needs)
            models = [self.tasks[self.exp / member / "model"] for member in row.fuse]
            bundle = steps.Bundle(members=tuple(model.output for model in models), fused=fused.output)
            self.add(7, bundle, self.exp / name / "model", fused, *models)
            return {set_name: (fused, fused.output / set_name) for set_name in SETS}
        system, decoded = self.system(name, row), {}
        for set_name in SETS:
            data, output = self.features(row, set_name), self.exp / name / f"decode_{set_name}"
            task = self.add(6, steps.Decode(system=system.output, data=data.output), output, system, data)
            decoded[set_name] = task, output
        return decoded


def _as_trained[Model: HmmSettings](model: Model) -> Model:
    """Decoding settings change no model, so they retrain none."""
    decoding = {"lattice_beam", "posterior_scale", "prior_scale", "path_scale"}
    return model.model_validate(model.model_dump(exclude=decoding))


def _output(task: Task | None) -> Path | None:
    return task.output if task else None
