"""Stage 2: the network that estimates the target's mask."""

from pathlib import Path

from binaural_asr.io.datadir import read_data_dir
from binaural_asr.recipe.steps import TrainMaskNetwork


def items(step: TrainMaskNetwork) -> list[None]:
    return [None]


def work(step: TrainMaskNetwork, item: None, number: int, out: Path) -> None:
    import numpy as np

    from binaural_asr.features.planes import STFT
    from binaural_asr.recipe.excerpt_sources import Noise, make_splicer
    from binaural_asr.recipe.work import checkpoint_file
    from binaural_asr.scenes.splicing import StateRoles
    from binaural_asr.systems.excerpts import LivingRoomExcerpts
    from binaural_asr.systems.networks import MASK_NETWORK_FILE, train_network

    speech, settings = read_data_dir(step.speech), step.settings
    # Nothing is aligned yet: a sentence is one long state, and so is never spliced.
    frames = {name: max(int(100 * float(duration_s)) - 2, 1) for name, duration_s in speech["utt2dur"].items()}
    alignments = {name: np.zeros(count, np.int8) for name, count in frames.items()}
    splicer = make_splicer(speech, alignments, StateRoles(np.zeros(1, int), np.zeros(1), np.zeros(1)))
    excerpts = LivingRoomExcerpts(settings.excerpts, splicer, STFT.hop, settings.bands, Noise(step.noise))
    train_network(out / MASK_NETWORK_FILE, settings.network, excerpts, np.zeros(0, int), checkpoint_file(out, number))
