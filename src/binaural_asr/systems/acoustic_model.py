"""One acoustic model's folder: final.mdl, tree and HCLG.fst as Kaldi keeps them, and final.mat or a network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from binaural_asr.arrays import Real
from binaural_asr.errors import UserError
from binaural_asr.io.ark import load_matrix
from binaural_asr.kaldi.alignment import alignment_line
from binaural_asr.kaldi.decoding import Decoder
from binaural_asr.kaldi.gmm_files import read_gmms
from binaural_asr.models.gaussians import extended
from binaural_asr.models.state_posteriors import StatePosteriors
from binaural_asr.models.topology import Topology
from binaural_asr.settings.neural import NeuralSettings
from binaural_asr.settings.systems import ModelSettings
from binaural_asr.words import Hypothesis


class AcousticModel:
    def __init__(self, folder: Path, lang: Path, topology: Topology, settings: ModelSettings) -> None:
        self.log_likelihoods = _load_likelihoods(folder, settings)
        self.decoder = Decoder(folder, lang, topology, settings)
        self._decoding_scores = _decoding_scores(topology, self.decoder.self_loops, settings)

    def decode(self, features: Iterable[tuple[str, Real]]) -> tuple[bytes, dict[str, Hypothesis]]:
        """A Kaldi archive of lattices, and each utterance's words."""
        return self.decoder.decode(
            (utterance, self._decoding_scores(self.log_likelihoods(values))) for utterance, values in features
        )

    def align(self, transcripts: Mapping[str, Sequence[str]], features: Iterable[tuple[str, Real]]) -> bytes:
        """A Kaldi text archive of transition ids."""
        lines = []
        for utterance, values in features:
            chain = self.decoder.topology.chain(transcripts[utterance])
            lines.append(
                alignment_line(utterance, chain, self.log_likelihoods(values)[:, chain], self.decoder.self_loops)
            )
        return b"".join(lines)


def _decoding_scores(topology: Topology, self_loops: Real, settings: ModelSettings) -> Callable[[Real], Real]:
    """From log likelihoods to what Kaldi searches. The papers' GMMs search the likelihoods themselves."""
    if isinstance(settings, NeuralSettings) and settings.path_scale:
        return StatePosteriors(topology, self_loops, settings.path_scale)
    return lambda log_likelihoods: log_likelihoods


def _load_likelihoods(folder: Path, settings: ModelSettings) -> Callable[[Real], Real]:
    """From (frames, dimensions) features to (frames, states) log likelihoods."""
    if isinstance(settings, NeuralSettings):
        from binaural_asr.systems.networks import load_recogniser

        return load_recogniser(folder, settings)
    transform, gmms = load_matrix(folder / "final.mat"), read_gmms(folder)

    def log_likelihoods(features: Real) -> Real:
        if features.shape[1] != (needed := transform.shape[1] - 1):
            raise UserError(f"the features have {features.shape[1]} dimensions, but {folder} needs {needed}")
        return gmms.log_likelihoods(extended(features) @ transform.T)

    return log_likelihoods
