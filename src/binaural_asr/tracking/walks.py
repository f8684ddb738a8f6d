"""Exact inference over two talkers' walks on the frontal half circle: a hidden Markov model, a leg at a time.

A leg is a straight walk that turns back at +-90 degrees; a talker's state is its speed and its first azimuth.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from binaural_asr.arrays import Integers, Real

CELL_DEG = 5.0
AZIMUTHS_DEG = np.arange(-90, 90 + CELL_DEG, CELL_DEG)
LEG_STEPS = 8
LEGS_AT_ONCE, LEGS_AHEAD = 16, 4
LEAP = 1e-6  # probability a leg of being anywhere at all: a lost talker can be found again
START_SPREAD_DEG = 3.0
MODE_WIDTH_DEG = 10.0


class Walks:
    def __init__(self, max_cells: int, drift: float, jump: float) -> None:
        """Speeds are whole cells a leg. Between legs they change by one (`drift`) or to any other (`jump`)."""
        speeds = np.arange(-max_cells, max_cells + 1)
        change = drift / 2 * (np.abs(speeds[:, None] - speeds) == 1) + jump / len(speeds)
        self._change = (change + np.diag(1 - change.sum(axis=0))).astype(np.float32)
        speed, self._first_deg = (grid.ravel() for grid in np.meshgrid(speeds, AZIMUTHS_DEG, indexing="ij"))
        fractions = (np.arange(LEG_STEPS)[:, None] + 0.5) / LEG_STEPS
        self._paths_deg = turn_back(self._first_deg + CELL_DEG * speed * fractions)  # (steps, states)
        self._cells = _cell(self._paths_deg)
        # (states, steps * azimuths): 1 where a state's path passes.
        self._visits = csr_array(np.hstack(list(np.eye(len(AZIMUTHS_DEG), dtype=np.float32)[self._cells])))
        end_deg = self._first_deg + CELL_DEG * speed
        following = (max_cells + np.where(np.abs(end_deg) > 90, -speed, speed)) * len(AZIMUTHS_DEG)
        following += _cell(turn_back(end_deg))
        states = len(speed)
        self._leap = np.full(states, LEAP / states, np.float32)
        self._move = csr_array((np.ones(states, np.float32), (following, np.arange(states))), (states, states))

    def follow(self, legs: Iterable[Real], start_azimuth_deg: float) -> Iterator[Real]:
        """Each leg's (steps, azimuths, azimuths) log-likelihoods to its (2, steps) azimuths, the target's first."""
        start = np.exp(-0.5 * ((self._first_deg - start_azimuth_deg) / START_SPREAD_DEG) ** 2) + LEAP
        belief = np.outer(start, np.ones_like(start)).astype(np.float32)  # (target's state, masker's state)
        held: list[tuple[Real, Real, int]] = []  # each leg's belief, likelihood and number of steps
        for leg in legs:
            if held:
                belief = self._ahead(self._ahead(held[-1][0]).T).T
            if len(held) == LEGS_AT_ONCE:
                yield from self._look_back(held)[:-LEGS_AHEAD]
                held = held[-LEGS_AHEAD:]
            likelihood = self._likelihood(leg)
            held.append((_normalised(np.multiply(belief, likelihood, order="C")), likelihood, len(leg)))
        yield from self._look_back(held)

    def _likelihood(self, leg: Real) -> Real:
        """(target's state, masker's state): the product of the steps' likelihoods along both paths."""
        masker_placed = np.zeros((LEG_STEPS, len(AZIMUTHS_DEG), len(self._first_deg)), np.float32)
        masker_placed[: len(leg)] = [step.take(cells, axis=1) for step, cells in zip(leg, self._cells, strict=False)]
        total = self._visits @ masker_placed.reshape(-1, len(self._first_deg))
        total -= total.max()
        return np.exp(np.maximum(total, -45, out=total), out=total)  # keeps products within single precision

    def _ahead(self, belief: Real) -> Real:
        """One talker's transition, on the first axis."""
        return self._change_speed(self._move @ belief)

    def _back(self, future: Real) -> Real:
        """The transpose of `_ahead`."""
        return self._move.T @ self._change_speed(future)

    def _change_speed(self, weights: Real) -> Real:
        changed = (self._change @ weights.reshape(len(self._change), -1)).reshape(weights.shape)
        changed += self._leap @ changed
        return changed

    def _look_back(self, held: list[tuple[Real, Real, int]]) -> list[Real]:
        future = np.ones(self._move.shape, np.float32)
        azimuths_deg: list[Real] = []
        for belief, likelihood, steps in reversed(held):
            posterior = belief * future
            azimuths_deg.append(np.stack([self._estimate(posterior.sum(axis=other))[:steps] for other in (1, 0)]))
            if len(azimuths_deg) < len(held):
                future = self._back(self._back(_normalised(future * likelihood)).T).T.copy()
        return azimuths_deg[::-1]

    def _estimate(self, posterior: Real) -> Real:
        """Each step's mean azimuth near its median: the plain mean of two rival paths would point at neither."""
        below = np.cumsum([np.bincount(cells, posterior, len(AZIMUTHS_DEG)) for cells in self._cells], axis=1)
        median_deg = AZIMUTHS_DEG[(below < below[:, -1:] / 2).sum(axis=1)]
        near = posterior * np.exp(-0.5 * ((self._paths_deg - median_deg[:, None]) / MODE_WIDTH_DEG) ** 2)
        return (near * self._paths_deg).sum(axis=1) / near.sum(axis=1)


def turn_back(azimuths_deg: Real) -> Real:
    """Mirror azimuths at +-90 degrees into the frontal half circle."""
    return np.abs((azimuths_deg + 270) % 360 - 180) - 90


def _cell(azimuths_deg: Real) -> Integers:
    return np.rint((azimuths_deg + 90) / CELL_DEG).astype(int)


def _normalised(weights: Real) -> Real:
    weights *= 1 / weights.max()
    return weights
