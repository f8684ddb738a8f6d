"""Stage 1: the lang directory of a grammar and a topology. It takes milliseconds, and so needs no job."""

from pathlib import Path

from binaural_asr.kaldi.lang import write_lang
from binaural_asr.models.topology import Topology
from binaural_asr.recipe.steps import MakeLang
from binaural_asr.settings.models import HmmSettings


def items(step: MakeLang) -> list[None]:
    return []


def finish(step: MakeLang, parts: list[Path], out: Path) -> None:
    settings = HmmSettings(states_per_phoneme=step.states_per_phoneme, silence_states=step.silence_states)
    write_lang(out, Topology(step.grammar, settings))
