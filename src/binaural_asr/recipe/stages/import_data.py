"""A checked, tidy copy of a user's data directory, for the single steps."""

from pathlib import Path

from binaural_asr.io.datadir import import_data_dir
from binaural_asr.recipe.steps import Import


def items(step: Import) -> list[None]:
    return [None]


def work(step: Import, item: None, number: int, out: Path) -> None:
    import_data_dir(step.data, out, step.grammar, step.channels)
