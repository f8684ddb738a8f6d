"""Stage 5: acoustic models. A part is one whole model: the talker-independent one, a talker's or a fold's."""

import shutil
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import read_table, write_table
from binaural_asr.recipe.parts import cached_data_dir, gather
from binaural_asr.recipe.steps import Train, TrainNetwork
from binaural_asr.settings.models import HmmSettings, JasperSettings


def items(step: Train) -> list[list[str]]:
    """The talkers that each model is for; none for the talker-independent model."""
    if not step.general:
        return held_out_talkers(step.data, step.model)
    talkers = _talkers(step.data)
    # JASPER would train the same model again.
    is_redundant = len(talkers) == 1 and isinstance(step.model, JasperSettings)
    return [] if is_redundant else [[talker] for talker in talkers]


def size(step: Train) -> int:
    return len(read_table(step.data / "utt2spk"))


def held_out_talkers(data: Path, model: HmmSettings) -> list[list[str]]:
    """Of each fold; or one empty list, for one model of everyone."""
    if model.talkers != "held-out":
        return [[]]
    if len(talkers := _talkers(data)) < 2:
        raise UserError(f"{data}: holding talkers out needs at least two of them")
    folds = min(model.folds or len(talkers), len(talkers))
    return [talkers[fold::folds] for fold in range(folds)]


def _talkers(data: Path) -> list[str]:
    return sorted(set(read_table(data / "utt2spk").values()))


def work(step: Train, talkers: list[str], number: int, out: Path) -> None:
    from binaural_asr.arrays import seeded_rng
    from binaural_asr.models.topology import Topology
    from binaural_asr.systems.training import train_model

    tables = cached_data_dir(step.data)
    # A talker's own model hears only that talker; a fold's hears all but the fold.
    utterances = [name for name, talker in tables["utt2spk"].items() if (talker in talkers) == bool(step.general)]
    if step.model.talkers == "known" and not step.general and len(tables["spk2utt"]) > 1:
        utterances = seeded_rng("general").permutation(utterances)[: step.model.max_utterances].tolist()
    folder = out / "models" / str(number) if talkers else out
    train_model(folder, step.lang, Topology(step.grammar, step.model), step.model, tables, utterances, step.general)
    write_table(out / "spk2model", dict.fromkeys(talkers, number))


def finish(step: Train | TrainNetwork, parts: list[Path], out: Path) -> None:
    gather(parts, out)
    if step.model.talkers == "held-out":
        # Talkers whom no fold knows get the first fold's model.
        shutil.copytree(out / "models/1", out, dirs_exist_ok=True)
