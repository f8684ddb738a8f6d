"""Stage 3: a data directory whose wav.scp holds a front end's audio."""

from pathlib import Path

from binaural_asr.io.datadir import read_data_dir, write_table
from binaural_asr.io.files import file_name
from binaural_asr.recipe.parts import data_parts, gather_data_dir
from binaural_asr.recipe.steps import Enhance

PEAK = 0.9
"""Suppressed bins of a quiet recording would otherwise sink below the 16-bit rounding noise."""


def items(step: Enhance) -> list[list[str]]:
    return data_parts(step.data)


def work(step: Enhance, utterances: list[str], number: int, out: Path) -> None:
    import numpy as np

    from binaural_asr.frontends.interface import enhance_blocks
    from binaural_asr.io.audio import write_audio
    from binaural_asr.recipe.listening import with_context
    from binaural_asr.systems.parts import load_front_end

    front_end, table = load_front_end(step.front_end, step.trained), {}
    for utterance, audio, context in with_context(step, utterances):
        enhanced = np.concatenate(list(enhance_blocks(front_end, [audio], context)), axis=1)
        table[utterance] = out / "audio" / file_name(utterance, ".wav")
        write_audio(table[utterance], enhanced * (PEAK / max(float(np.abs(enhanced).max(initial=0)), 1e-10)))
    write_table(out / "wav.scp", table)


def finish(step: Enhance, parts: list[Path], out: Path) -> None:
    source = read_data_dir(step.data)
    gather_data_dir(parts, out, {name: source[name] for name in source.keys() - {"mixtures", "utt2recipe"}}, "wav.scp")
