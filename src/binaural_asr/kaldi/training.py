"""Viterbi training and talker adaptation of diagonal GMM-HMMs with Kaldi's programs."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import compress
from pathlib import Path

import numpy as np

from binaural_asr.arrays import Integers, Real
from binaural_asr.kaldi.alignment import Transcripts, alignment_line, feed_matrices
from binaural_asr.kaldi.gmm_files import read_gmms, read_self_loops, write_gmms
from binaural_asr.kaldi.programs import Feed, run, scratch_links
from binaural_asr.models.em import flat_start_sample
from binaural_asr.models.gaussians import DiagonalGmms
from binaural_asr.models.seed import seed_likelihoods
from binaural_asr.models.topology import Topology
from binaural_asr.settings.models import KaldiGmmSettings

FeatureSource = Callable[[], Iterator[Real]]
"""Gives the standardised features afresh for each pass, in the transcripts' order, so they need not fit in memory."""


def train_gmms(
    out: Path,
    topology: Topology,
    transcripts: Transcripts,
    features: FeatureSource,
    settings: KaldiGmmSettings,
) -> None:
    """From a flat start to final.mdl and tree, doubling the Gaussians of every state on the way."""
    chains = [topology.chain(words) for words in transcripts.values()]
    sample = flat_start_sample(len(chains), settings)
    chosen = np.isin(np.arange(len(chains)), sample)
    seed = seed_likelihoods(list(compress(features(), chosen)), list(compress(chains, chosen)), topology.size, settings)
    shape = topology.size, 1, next(features()).shape[1]
    flat = DiagonalGmms(np.ones(shape[:2]), np.zeros(shape), np.ones(shape))
    write_gmms(out, topology, np.full(topology.size, 0.75), flat)
    with _training_folder(out) as folder:
        trainer = _Trainer(folder, topology, transcripts, features, settings.variance_floor)
        trainer.reestimate(trainer.align(seed))
        gaussians = 1
        while True:
            alignments = trainer.align()
            for _ in range(settings.iterations if gaussians > 1 else 1):
                trainer.reestimate(alignments)
            if gaussians == settings.gaussians:
                return
            gaussians = min(2 * gaussians, settings.gaussians)
            # With a least count of 0, the states of a word that nobody said would stay unsplit.
            equally = f"--mix-up={gaussians * topology.size} --power=0 --min-count=-1 --perturb-factor=0.1"
            run(folder, f"gmm-mixup {equally} final.mdl final.occs final.mdl")


def adapt_gmms(
    out: Path,
    topology: Topology,
    transcripts: Transcripts,
    features: FeatureSource,
    settings: KaldiGmmSettings,
) -> None:
    """Move the means and weights of out/final.mdl toward one talker, as far as their data bears out (MAP)."""
    with _training_folder(out) as folder:
        trainer = _Trainer(folder, topology, transcripts, features, settings.variance_floor)
        shutil.copy(out / "final.mdl", folder / "prior.mdl")
        weights = f"--mean-tau={settings.adaptation_frames} --weight-tau={settings.adaptation_frames}"
        for _ in range(settings.adaptation_iterations):
            trainer.accumulate(trainer.align())
            run(folder, f"gmm-est-map --update-flags=mw {weights} prior.mdl final.acc final.mdl")


def _training_folder(out: Path) -> AbstractContextManager[Path]:
    return scratch_links(**{"final.mdl": out / "final.mdl"})


class _Trainer:
    def __init__(
        self, folder: Path, topology: Topology, transcripts: Transcripts, features: FeatureSource, variance_floor: float
    ) -> None:
        self.folder, self.features, self.variance_floor = folder, features, variance_floor
        self.utterances, self.chains = list(transcripts), [topology.chain(words) for words in transcripts.values()]

    def feed(self) -> Feed:
        return feed_matrices(zip(self.utterances, self.features(), strict=True))

    def align(self, score: Callable[[Real, Integers], Real] | None = None) -> bytes:
        score, self_loops = score or read_gmms(self.folder).log_likelihoods, read_self_loops(self.folder)
        return b"".join(
            alignment_line(utterance, chain, score(values, chain), self_loops)
            for utterance, chain, values in zip(self.utterances, self.chains, self.features(), strict=True)
        )

    def accumulate(self, alignments: bytes) -> None:
        (self.folder / "ali").write_bytes(alignments)
        run(self.folder, "gmm-acc-stats-ali final.mdl ark:- ark,s,cs:ali final.acc", stdin=self.feed())

    def reestimate(self, alignments: bytes) -> None:
        self.accumulate(alignments)
        options = f"--min-variance={self.variance_floor} --min-gaussian-occupancy=3 --remove-low-count-gaussians=false"
        run(self.folder, f"gmm-est {options} --write-occs=final.occs final.mdl final.acc final.mdl")
