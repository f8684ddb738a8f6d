"""Names for the arrays that pass between layers."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE = 16_000

Real = NDArray[np.floating[Any]]
Complex = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
Audio = NDArray[np.float32]
"""(channels, samples) at RATE, full scale 1. Left before right: front pair first, then middle and rear."""


def seeded_rng(*names: object) -> np.random.Generator:
    """A generator that depends on the names alone, so that job count and order never change a result."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "little"))
