"""Kaldi's GMM model files."""

import re
from pathlib import Path

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.kaldi.lang import topology_text
from binaural_asr.kaldi.programs import run
from binaural_asr.models.gaussians import DiagonalGmms
from binaural_asr.models.topology import Topology

_FIELDS = "WEIGHTS", "MEANS_INVVARS", "INV_VARS"


def write_transitions(folder: Path, topology: Topology, self_loops: Real) -> None:
    """Write tree, and a final.mdl that has these transitions and no use as an acoustic model."""
    run(folder, "gmm-init-mono - 1 final.mdl tree", stdin=topology_text(topology, self_loops).encode())


def write_gmms(folder: Path, topology: Topology, self_loops: Real, gmms: DiagonalGmms) -> None:
    """Write final.mdl and tree."""
    write_transitions(folder, topology, self_loops)
    parts = [
        run(folder, "copy-transition-model --binary=false final.mdl -").decode(),
        f"<DIMENSION> {gmms.means.shape[-1]} <NUMPDFS> {len(gmms.weights)}",
    ]
    for arrays in zip(gmms.weights, gmms.means / gmms.variances, 1 / gmms.variances, strict=True):
        fields = (f"<{name}> [ {_text(array)} ]" for name, array in zip(_FIELDS, arrays, strict=True))
        parts += ["<DiagGMM>", *fields, "</DiagGMM>\n"]
    run(folder, "gmm-copy - final.mdl", stdin="\n".join(parts).encode())


def read_gmms(folder: Path) -> DiagonalGmms:
    """Read a model whose states all have the same number of components."""
    text = run(folder, "gmm-copy --binary=false final.mdl -").decode()
    weights, scaled_means, precisions = (_numbers(field, text) for field in _FIELDS)
    variances = 1 / precisions.reshape(*weights.shape, -1)
    return DiagonalGmms(weights, scaled_means.reshape(variances.shape) * variances, variances)


def read_self_loops(folder: Path) -> Real:
    """Each state's probability of staying. Transition ids start at 1 and alternate between staying and leaving."""
    text = run(folder, "copy-transition-model --binary=false final.mdl -").decode()
    return np.exp(_numbers("LogProbs", text)[0, 1::2])


def _numbers(field: str, text: str) -> Real:
    return np.array([np.fromstring(numbers, sep=" ") for numbers in re.findall(rf"<{field}>\s*\[([^\]]*)\]", text)])


def _text(array: Real) -> str:
    return "\n".join(" ".join(map("{:.8g}".format, row)) for row in np.atleast_2d(array).tolist())
