"""Paired tests of mean accuracy between systems."""

from collections.abc import Sequence

import numpy as np

from binaural_asr.arrays import Real, seeded_rng
from binaural_asr.scoring.bootstrap import Tally

PERMUTATIONS = 20_000
AT_ONCE = 1000


def paired_p_values(pairs: Sequence[tuple[Tally, Tally]]) -> Real:
    """Two-sided permutation test of each pair: the two systems' outputs are swapped at random, a scene at a time."""
    differences = np.stack([_shares(first) - _shares(second) for first, second in pairs], axis=1)  # (scenes, pairs)
    observed = np.abs(differences.sum(axis=0)) - 1e-9  # rounding must not hide a tie
    rng = seeded_rng("permutation", len(differences))
    as_large = np.zeros(len(pairs))
    for _ in range(PERMUTATIONS // AT_ONCE):
        signs = 1.0 - 2 * rng.integers(2, size=(AT_ONCE, len(differences)), dtype=np.int8)
        as_large += (np.abs(signs @ differences) >= observed).sum(axis=0)
    return (as_large + 1) / (PERMUTATIONS + 1)


def holm(p_values: Real) -> Real:
    """Holm's adjustment for making all these tests at once."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)


def _shares(tally: Tally) -> Real:
    """(scenes,): what each scene adds to the mean accuracy."""
    return (tally.correct.astype(float) / np.maximum(tally.keywords.sum(axis=0), 1)).mean(axis=1)
