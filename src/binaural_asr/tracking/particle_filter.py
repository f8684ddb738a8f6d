"""Rao-Blackwellised Monte Carlo data association (Särkkä, Vehtari and Lampinen 2007) for two talkers.

Each particle is one guess at which glimpse came from which talker. Given that guess, a Kalman filter with a
nearly constant speed follows each talker exactly.
"""

from collections.abc import Iterable

import numpy as np
from numba import njit

from binaural_asr.arrays import RATE, Audio, Real, seeded_rng
from binaural_asr.settings.tracking import ParticleFilterSettings
from binaural_asr.spatial import Responses, Tracks
from binaural_asr.tracking.dietz import fine_cues
from binaural_asr.tracking.glimpses import STEP, AzimuthLookup, Clutter
from binaural_asr.tracking.steering import check_channels, check_frontal

STEP_S = STEP / RATE
STEPS_A_POINT = 4  # of the track that is returned
TARGET_SPREAD_DEG, MASKER_SPREAD_DEG = 2.0, 10.0
AZIMUTH, SPEED, AZIMUTH_VARIANCE, COVARIANCE, SPEED_VARIANCE = range(5)


class ParticleFilter:
    def __init__(self, settings: ParticleFilterSettings, steering: Responses) -> None:
        self._settings, self._microphones = settings, steering.filters.shape[1]
        self._lookup = AzimuthLookup(steering)
        self._clutter = Clutter(steering, self._lookup, settings.min_coherence)

    def track(self, blocks: Iterable[Audio], start_azimuth_deg: float) -> Tracks:
        check_frontal(start_azimuth_deg)
        cues = fine_cues((check_channels(block, self._microphones) for block in blocks), STEP)
        glimpses = (self._lookup.glimpses_deg(block, self._settings.min_coherence) for block in cues)
        return follow(((found, self._clutter.density(found)) for found in glimpses), start_azimuth_deg, self._settings)


def follow(blocks: Iterable[tuple[Real, Real]], start_azimuth_deg: float, settings: ParticleFilterSettings) -> Tracks:
    """Filter blocks of (times, bands) azimuths, STEP samples apart and NaN for none, with clutter's density at each."""
    rng = seeded_rng("particle filter", settings.seed)
    states = np.zeros((settings.particles, 2, 5))
    states[:, 0, AZIMUTH] = start_azimuth_deg
    states[:, 1, AZIMUTH] = (np.arange(settings.particles) + 0.5) / settings.particles * 180 - 90
    states[..., AZIMUTH_VARIANCE] = TARGET_SPREAD_DEG**2, MASKER_SPREAD_DEG**2
    states[..., SPEED_VARIANCE] = settings.start_speed_deg_s**2
    weights = np.full(settings.particles, 1 / settings.particles)
    odds = settings.clutter / ((1 - settings.clutter) / 2)  # of clutter against one talker
    acceleration, noise = float(settings.acceleration_deg2_s3), float(settings.glimpse_spread_deg) ** 2
    means = [np.empty((0, 2))]
    for glimpses, densities in blocks:
        draws = rng.random((np.isfinite(glimpses).sum(), settings.particles + 1))
        means.append(np.zeros((len(glimpses), 2)))
        _filter(glimpses, odds * densities, draws, states, weights, acceleration, noise, means[-1])
    points = np.concatenate(means) if len(means) > 1 else np.array([[start_azimuth_deg, 0.0]])
    azimuths_deg = points[::STEPS_A_POINT].T.clip(-90, 90)
    return Tracks(np.arange(azimuths_deg.shape[1]) * STEPS_A_POINT * STEP_S, azimuths_deg)


@njit(cache=True, error_model="numpy")
def _filter(
    glimpses: Real,
    clutters: Real,
    draws: Real,
    states: Real,
    weights: Real,
    acceleration: float,
    noise: float,
    means: Real,
) -> None:
    """Advances `states` and `weights`, and fills `means`. `draws` has a row of uniform numbers for each glimpse."""
    seen = 0
    for step in range(len(glimpses)):
        for band in range(glimpses.shape[1]):
            glimpse, clutter = glimpses[step, band], clutters[step, band]
            if np.isnan(glimpse):
                continue
            for particle in range(len(states)):
                target = _likelihood(states[particle, 0], glimpse, noise)
                masker = _likelihood(states[particle, 1], glimpse, noise)
                weights[particle] *= target + masker + clutter
                draw = draws[seen, particle] * (target + masker + clutter)
                if draw < target + masker:
                    _update(states[particle, 0 if draw < target else 1], glimpse, noise)
            _resample(states, weights, draws[seen, -1])
            seen += 1
        for particle in range(len(states)):
            for talker in range(2):
                means[step, talker] += weights[particle] * states[particle, talker, AZIMUTH]
                _predict(states[particle, talker], acceleration)


_inline = njit(error_model="numpy", forceinline=True)


@_inline
def _likelihood(state: Real, glimpse: float, noise: float) -> float:
    variance = state[AZIMUTH_VARIANCE] + noise
    return np.exp(-0.5 * (glimpse - state[AZIMUTH]) ** 2 / variance) / np.sqrt(2 * np.pi * variance)


@_inline
def _update(state: Real, glimpse: float, noise: float) -> None:
    variance, innovation = state[AZIMUTH_VARIANCE] + noise, glimpse - state[AZIMUTH]
    state[AZIMUTH] += state[AZIMUTH_VARIANCE] / variance * innovation
    state[SPEED] += state[COVARIANCE] / variance * innovation
    state[SPEED_VARIANCE] -= state[COVARIANCE] ** 2 / variance
    state[COVARIANCE] *= noise / variance
    state[AZIMUTH_VARIANCE] *= noise / variance


@_inline
def _predict(state: Real, acceleration: float) -> None:
    dt = STEP_S
    state[AZIMUTH] += dt * state[SPEED]
    state[AZIMUTH_VARIANCE] += 2 * dt * state[COVARIANCE] + dt**2 * state[SPEED_VARIANCE] + acceleration * dt**3 / 3
    state[COVARIANCE] += dt * state[SPEED_VARIANCE] + acceleration * dt**2 / 2
    state[SPEED_VARIANCE] += acceleration * dt
    if abs(state[AZIMUTH]) > 90:  # the walk turns back at the ends of the half circle
        state[AZIMUTH] = np.copysign(180.0, state[AZIMUTH]) - state[AZIMUTH]
        state[SPEED] = -state[SPEED]


@_inline
def _resample(states: Real, weights: Real, draw: float) -> None:
    """Normalise, and resample systematically once under a quarter of the particles count."""
    particles, total, squares = len(weights), weights.sum(), 0.0
    for particle in range(particles):
        weights[particle] /= total
        squares += weights[particle] ** 2
    if 1 / squares < particles / 4:
        parents, parent, below = states.copy(), 0, weights[0]
        for particle in range(particles):
            while below < (particle + draw) / particles and parent < particles - 1:
                parent += 1
                below += weights[parent]
            for talker in range(2):
                for field in range(5):
                    states[particle, talker, field] = parents[parent, talker, field]
        weights.fill(1 / particles)
