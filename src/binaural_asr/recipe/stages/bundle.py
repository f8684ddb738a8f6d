"""Stage 7: a fused system's self-contained folder: its members, and the voting rule."""

import shutil
from pathlib import Path

from binaural_asr.recipe.stamps import copy_output
from binaural_asr.recipe.steps import Bundle
from binaural_asr.settings.systems import MEMBERS_FOLDER, VOTING_FILE


def items(step: Bundle) -> list[None]:
    return []


def finish(step: Bundle, parts: list[Path], out: Path) -> None:
    shutil.copy(step.fused / VOTING_FILE, out)
    for number, member in enumerate(step.members, 1):
        copy_output(member, out / MEMBERS_FOLDER / str(number))
