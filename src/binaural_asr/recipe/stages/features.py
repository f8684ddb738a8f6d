"""Stage 4: a data directory with feats.scp."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import Tables, read_data_dir, write_table
from binaural_asr.recipe.parts import data_parts, gather_data_dir
from binaural_asr.recipe.steps import MakeFeatures


def items(step: MakeFeatures) -> list[list[str]]:
    return data_parts(step.data)


def work(step: MakeFeatures, utterances: list[str], number: int, out: Path) -> None:
    import numpy as np

    from binaural_asr.io.ark import append_matrix
    from binaural_asr.recipe.listening import with_context
    from binaural_asr.systems.parts import load_feature_front_end

    front_end = load_feature_front_end(step.front_end, step.features, step.trained)
    tables: Tables = defaultdict(dict)
    with ExitStack() as files:
        archives = {}
        for utterance, audio, context in with_context(step, utterances):
            features = front_end.features([audio], context)
            tables["utt2num_frames"][utterance] = str(len(features.values))
            tables["utt2features"][utterance] = step.label
            for name, matrix in ("feats", features.values), ("vars", features.variances):
                if matrix is None:
                    continue
                if not np.isfinite(matrix).all():
                    raise UserError(f"the features of {utterance} are not finite")
                if name not in archives:
                    archives[name] = files.enter_context((out / f"{name}.{number}.ark").open("wb"))
                tables[f"{name}.scp"][utterance] = append_matrix(archives[name], utterance, matrix)
    for name, table in tables.items():
        write_table(out / name, table)


def finish(step: MakeFeatures, parts: list[Path], out: Path) -> None:
    gather_data_dir(parts, out, read_data_dir(step.data), "feats.scp")
