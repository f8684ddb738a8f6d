"""Stage 8: the listening test, as a folder that can be handed to listeners."""

from pathlib import Path

from binaural_asr.io.datadir import read_data_dir
from binaural_asr.recipe.steps import ExportListeningTest


def items(step: ExportListeningTest) -> list[None]:
    return [None]


def work(step: ExportListeningTest, item: None, number: int, out: Path) -> None:
    from binaural_asr.report.listening_page import export_test

    devel, test = read_data_dir(step.devel), read_data_dir(step.test)
    export_test(step.grammar, devel, test, step.training_scenes, step.scenes, out)
