"""Training one acoustic model's folder, with either trainer."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.errors import UserError
from binaural_asr.io.ark import load_matrix, read_matrices, save_matrix
from binaural_asr.io.datadir import Tables, write_table
from binaural_asr.io.stored_arrays import load_arrays, save_arrays
from binaural_asr.kaldi.alignment import Transcripts
from binaural_asr.kaldi.gmm_files import write_gmms
from binaural_asr.kaldi.lang import make_graph
from binaural_asr.kaldi.training import adapt_gmms, train_gmms
from binaural_asr.models.gaussians import DiagonalGmms
from binaural_asr.models.topology import Topology
from binaural_asr.settings.models import JasperSettings, KaldiGmmSettings
from binaural_asr.settings.systems import LEFT_OUT_FILE, STATE_MOMENTS_FILE, GmmModelSettings

MAX_LEFT_OUT = 0.01


def train_model(
    out: Path,
    lang: Path,
    topology: Topology,
    settings: GmmModelSettings,
    tables: Tables,
    utterances: list[str],
    general: Path | None = None,
) -> None:
    """Train on these utterances of a data directory. `general` is the talker-independent model to lean on, if any."""
    transcripts, too_short = {}, {}
    for utterance in sorted(utterances):
        words, frames = tables["text"][utterance].split(), int(tables["utt2num_frames"][utterance])
        if frames >= (states := len(topology.chain(words))):
            transcripts[utterance] = words
        else:
            too_short[utterance] = f"{frames} frames for {states} states"
    if len(too_short) > MAX_LEFT_OUT * len(utterances):
        raise UserError(
            f"{len(too_short)} of {len(utterances)} training utterances are too short for their words, such as "
            f"{min(too_short)} ({too_short[min(too_short)]}); check their audio, or lower states_per_phoneme or the "
            "grammar's phoneme counts"
        )
    entries = [tables["feats.scp"][utterance] for utterance in transcripts]
    write_table(out / LEFT_OUT_FILE, too_short)
    if isinstance(settings, JasperSettings):
        _train_jasper(out, topology, settings, transcripts, entries, general)
    else:
        _train_with_kaldi(out, topology, settings, transcripts, entries, general)
    (out / "HCLG.fst").write_bytes(make_graph(lang, out, settings.acoustic_scale))


def _train_jasper(
    out: Path,
    topology: Topology,
    settings: JasperSettings,
    transcripts: Transcripts,
    entries: list[str],
    general: Path | None,
) -> None:
    from binaural_asr.models.jasper import train_jasper

    prior = load_arrays(general / STATE_MOMENTS_FILE, "moments")[0] if general else None
    chains = [topology.chain(words) for words in transcripts.values()]
    model = train_jasper(list(read_matrices(entries)), chains, topology.size, settings, prior)
    mixtures = model.mixtures
    write_gmms(out, topology, model.self_loops, DiagonalGmms(mixtures.weights, mixtures.means, mixtures.variances))
    save_matrix(out / "final.mat", model.transform.astype(np.float32))
    if settings.talkers == "known" and not general:
        save_arrays(out / STATE_MOMENTS_FILE, moments=model.state_moments)


def _train_with_kaldi(
    out: Path,
    topology: Topology,
    settings: KaldiGmmSettings,
    transcripts: Transcripts,
    entries: list[str],
    general: Path | None,
) -> None:
    if general:
        for name in "final.mdl", "final.mat", "tree":
            shutil.copy(general / name, out)
    else:
        save_matrix(out / "final.mat", _standardising(entries))
    transform = load_matrix(out / "final.mat")
    scale, offset = transform.diagonal().copy(), transform[:, -1].copy()

    def features() -> Iterator[Real]:
        return (values * scale + offset for values in read_matrices(entries))

    (adapt_gmms if general else train_gmms)(out, topology, transcripts, features, settings)


def _standardising(entries: list[str]) -> Real:
    """Kaldi's variance floor is one number for all dimensions, so each is given unit variance."""
    moments = (np.stack([np.ones_like(values), values, values**2]).sum(axis=1) for values in read_matrices(entries))
    count, total, squares = np.sum(list(moments), axis=0, dtype=float)
    scale = 1 / np.sqrt(np.maximum(squares / count - (total / count) ** 2, 1e-8))
    return np.c_[np.diag(scale), -scale * total / count].astype(np.float32)
