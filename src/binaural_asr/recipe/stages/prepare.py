"""Stage 0: one of a corpus's three parts, as Kaldi data directories."""

from pathlib import Path

from binaural_asr.recipe.steps import Prepare


def items(step: Prepare) -> list[None]:
    return [None]


def work(step: Prepare, item: None, number: int, out: Path) -> None:
    from binaural_asr.corpora.prepare import prepare_part

    prepare_part(step.part, step.corpus, step.sources, step.grammar, out)
