"""Networks on disk: training with checkpoints, and loading. Importing this needs PyTorch."""

import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from binaural_asr.arrays import Integers, Real
from binaural_asr.errors import UserError
from binaural_asr.frontends.learned_mvdr import LearnedMvdr
from binaural_asr.io.stored_arrays import load_arrays, save_arrays
from binaural_asr.models.example import Example
from binaural_asr.settings.neural import LearnedMvdrSettings, NetworkSettings, NeuralSettings

try:
    from binaural_asr.models.neural.network import Network, best_device
    from binaural_asr.models.neural.trainer import Trainer
except ModuleNotFoundError as error:
    raise UserError(f"neural systems need PyTorch ({error}); install it with utils/setup.sh --torch") from None

log = logging.getLogger(__name__)

MASK_NETWORK_FILE = "mask_network.npz"
CHECKPOINT_STEPS = 100


def recogniser_file(folder: Path, member: int) -> Path:
    return folder / f"network.{member + 1}.npz"


def train_network(
    path: Path, settings: NetworkSettings, draw: Callable[[int], Example], keywords: Integers, checkpoint: Path
) -> None:
    """Train into `path`, from `checkpoint` on if an earlier attempt has left it."""
    trainer, losses = Trainer(settings, draw, keywords), []
    if checkpoint.exists():
        trainer.resume(_load(checkpoint, *trainer.checkpoint()))
        log.info("Resuming at step %d", trainer.step)
    while trainer.step < settings.steps:
        losses.append(trainer.advance())
        if not np.isfinite(losses[-1]):
            raise UserError(f"the network's training diverged at step {trainer.step}; lower its learning_rate")
        if trainer.step % CHECKPOINT_STEPS == 0:
            partial = checkpoint.with_suffix(f".{os.urandom(8).hex()}.npz")
            save_arrays(partial, **trainer.checkpoint())
            partial.replace(checkpoint)
            progress = trainer.step, settings.steps, np.mean(losses[-CHECKPOINT_STEPS:]), time.process_time()
            log.info("Step %d of %d: loss %.3f, %.0f s of processor time", *progress)
    save_arrays(path, **trainer.model())


def load_network(path: Path, settings: NetworkSettings) -> Network:
    (bands, planes), counts = load_arrays(path, "frame_shape", "state_counts")
    network = Network(settings, int(planes), int(bands), len(counts))
    try:
        network.restore(_load(path, *network.arrays()))
    except RuntimeError:
        raise UserError(f"{path}: does not fit the system's settings; train the system again") from None
    return network.to(best_device()).eval()


def load_recogniser(folder: Path, settings: NeuralSettings) -> Callable[[Real], Real]:
    """From (frames, bands * planes) features to (frames, states) log likelihoods, but for a constant in each frame."""
    paths = [recogniser_file(folder, member) for member in range(settings.networks)]
    frame_shape, counts = load_arrays(paths[0], "frame_shape", "state_counts")
    networks = [load_network(path, settings.network) for path in paths]
    log_priors = (settings.prior_scale * np.log(counts / counts.sum())).astype(np.float32)

    def log_likelihoods(features: Real) -> Real:
        planes = features.reshape(len(features), *frame_shape)
        return np.mean([network.infer(planes)[0] for network in networks], axis=0) - log_priors

    return log_likelihoods


def load_learned_mvdr(folder: Path, settings: LearnedMvdrSettings) -> LearnedMvdr:
    network = load_network(folder / MASK_NETWORK_FILE, settings.network)
    return LearnedMvdr(settings, lambda planes: network.infer(planes)[1])


def _load(path: Path, *names: str) -> dict[str, Real]:
    return dict(zip(names, load_arrays(path, *names), strict=True))
