"""Stage 6: lattices, and each utterance's words with times and posteriors."""

import gzip
from pathlib import Path

from binaural_asr.io.datadir import read_table
from binaural_asr.io.hypotheses import write_hypotheses
from binaural_asr.recipe.parts import data_parts, gather, require_all
from binaural_asr.recipe.steps import Decode


def items(step: Decode) -> list[list[str]]:
    return data_parts(step.data, by_talker=True)


def work(step: Decode, utterances: list[str], number: int, out: Path) -> None:
    from binaural_asr.recipe.recognition import model_and_features

    model, features = model_and_features(step.system, step.data, utterances)
    lattices, hypotheses = model.decode(features)
    (out / f"lat.{number}.gz").write_bytes(gzip.compress(lattices, compresslevel=1, mtime=0))
    write_hypotheses(out, hypotheses)


def finish(step: Decode, parts: list[Path], out: Path) -> None:
    gather(parts, out)
    require_all(out / "text", read_table(step.data / "utt2spk"))
    (out / "num_jobs").write_text(f"{len(parts)}\n")
