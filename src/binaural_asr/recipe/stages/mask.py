"""Stage 2: the binaural processor's look-up table; Meutzner et al., section 4.2."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from binaural_asr.arrays import seeded_rng
from binaural_asr.corpora.sets import open_set
from binaural_asr.io.datadir import read_table
from binaural_asr.io.stored_arrays import load_arrays, save_arrays
from binaural_asr.recipe.steps import TrainMask
from binaural_asr.systems.parts import MASK_FILE

MIXTURES_PER_PART = 1500


def items(step: TrainMask) -> list[list[str]]:
    audio_set, mixtures = open_set(step.mixtures), defaultdict(list)
    for utterance in filter(audio_set.has_parts, audio_set.tables["utt2spk"]):
        mixtures[audio_set.tables["utt2uniq"][utterance]].append(utterance)
    chosen = [
        str(utterance)
        for sentence, utterances in mixtures.items()
        for utterance in seeded_rng("mask", sentence).permutation(utterances)[: step.settings.mixtures_per_sentence]
    ]
    size = min(MIXTURES_PER_PART, -(-len(chosen) // 2))
    return [chosen[first : first + size] for first in range(0, len(chosen), size)]


def work(step: TrainMask, utterances: list[str], number: int, out: Path) -> None:
    from binaural_asr.frontends.binaural_mask import count_histograms
    from binaural_asr.recipe.listening import cached_set

    histograms = count_histograms(map(cached_set(step.mixtures).load_parts, utterances), step.settings)
    save_arrays(out / "histograms.npz", counts=histograms.astype(np.float32))


def finish(step: TrainMask, parts: list[Path], out: Path) -> None:
    from binaural_asr.frontends.binaural_mask import target_posterior

    total = sum(load_arrays(part / "histograms.npz", "counts")[0].astype(float) for part in parts)
    talker_mean = np.asarray(total) / len(read_table(step.mixtures / "spk2utt"))
    save_arrays(out / MASK_FILE, posterior=target_posterior(talker_mean, step.settings.min_count))
