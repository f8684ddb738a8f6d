"""Stage 5: a system's self-contained folder, copied together from what rows share."""

import shutil
from pathlib import Path

from binaural_asr.io.datadir import read_table
from binaural_asr.io.text import write_text
from binaural_asr.recipe.stamps import copy_output
from binaural_asr.recipe.steps import Assemble
from binaural_asr.settings.plugins import Plugin
from binaural_asr.settings.systems import MANIFEST_FILE, STATE_MOMENTS_FILE, Manifest


def items(step: Assemble) -> list[None]:
    return []


def finish(step: Assemble, parts: list[Path], out: Path) -> None:
    copy_output(step.lang, out / "lang")
    for folder in step.folders:
        copy_output(folder, out)
    talkers = {talker: int(number) for talker, number in read_table(out / "spk2model").items()}
    settings = step.settings
    if isinstance(settings.front_end, Plugin):
        # The folder holds its own copy of the front end's files.
        settings = settings.model_copy(update={"front_end": settings.front_end.model_copy(update={"folder": Path()})})
    manifest = Manifest(settings=settings, grammar=step.grammar, channels=step.channels, talkers=talkers)
    write_text(out / MANIFEST_FILE, manifest.model_dump_json(indent=1))
    for folder in (out / "models").glob("*"):
        if int(folder.name) not in talkers.values():
            shutil.rmtree(folder)
    for name in "spk2model", STATE_MOMENTS_FILE:
        (out / name).unlink(missing_ok=True)
