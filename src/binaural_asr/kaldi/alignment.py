"""Forced alignment."""

from collections.abc import Iterable, Mapping, Sequence
from typing import IO

import numpy as np

from binaural_asr.arrays import Integers, Real
from binaural_asr.errors import UserError
from binaural_asr.io.ark import write_matrix
from binaural_asr.kaldi.programs import Feed
from binaural_asr.models.pruning import best_path

Transcripts = Mapping[str, Sequence[str]]


def feed_matrices(matrices: Iterable[tuple[str, Real]]) -> Feed:
    def feed(pipe: IO[bytes]) -> None:
        for key, matrix in matrices:
            write_matrix(pipe, key, matrix)

    return feed


def alignment_line(utterance: str, chain: Integers, log_likelihoods: Real, self_loops: Real) -> bytes:
    """What gmm-align-compiled writes with no beam, from the (frames, chain) likelihoods of an utterance's own states.

    Transition ids start at 1 and alternate between staying and leaving. Kaldi puts each state's leaving first.
    """
    if len(log_likelihoods) < len(chain):
        raise UserError(f"{utterance} could not be aligned: it is too short for its words")
    nodes = best_path(log_likelihoods, self_loops[chain])
    transition_ids = 2 * chain[nodes] + 1 + np.diff(nodes, prepend=-1)
    return f"{utterance} {' '.join(map(str, transition_ids.tolist()))} \n".encode()
