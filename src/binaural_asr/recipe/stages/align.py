"""Kaldi alignments of a data directory's transcripts, from a trained system."""

import gzip
from pathlib import Path

from binaural_asr.recipe.parts import cached_table, data_parts, gather
from binaural_asr.recipe.steps import Align


def items(step: Align) -> list[list[str]]:
    return data_parts(step.data, by_talker=True)


def work(step: Align, utterances: list[str], number: int, out: Path) -> None:
    from binaural_asr.recipe.recognition import model_and_features

    text = cached_table(step.data / "text")
    model, features = model_and_features(step.system, step.data, utterances)
    alignments = model.align({utterance: text[utterance].split() for utterance in utterances}, features)
    (out / f"ali.{number}.gz").write_bytes(gzip.compress(alignments, mtime=0))


def finish(step: Align, parts: list[Path], out: Path) -> None:
    gather(parts, out)
    (out / "num_jobs").write_text(f"{len(parts)}\n")
    for name in "final.mdl", "tree":
        (out / name).write_bytes((step.system / name).read_bytes())
