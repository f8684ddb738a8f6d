"""A living room's background, made from mono sounds."""

from collections.abc import Callable

import numpy as np

from binaural_asr.arrays import RATE, Audio, Real
from binaural_asr.scenes.diffuse import DiffuseField, long_term_spectrum
from binaural_asr.scenes.mixing import at_level
from binaural_asr.scenes.rendering import convolve
from binaural_asr.spatial import Responses

STREAMS = 3
ACTIVE_SHARE = 0.7
EVENT_S = (2, 5)
EVENT_GAIN_DB = (-6, 6)
FLOOR_DB = -12
FADE_SAMPLES = RATE // 100

DrawSound = Callable[[np.random.Generator, int], Real]
"""Gives a (samples,) sound of at most so many samples."""


class Background:
    """Overlapping events from changing directions, over a quiet diffuse floor with their average spectrum."""

    def __init__(self, rng: np.random.Generator, draw_sound: DrawSound, responses: Responses) -> None:
        self._rng, self._draw_sound, self._filters = rng, draw_sound, responses.filters
        self._floor = DiffuseField(responses, long_term_spectrum(draw_sound(rng, 2 * RATE) for _ in range(40)))

    def draw(self, samples: int) -> Audio:
        rng = self._rng
        scene = self._floor.draw(rng, samples)[:, :samples] * 10 ** (FLOOR_DB / 20)
        for _ in range(STREAMS):
            start = 0
            while start < samples:
                duration = int(rng.uniform(*EVENT_S) * RATE)
                if rng.random() < ACTIVE_SHARE:
                    sound = self._draw_sound(rng, duration)
                    event = self._place(sound)[:, : samples - start]
                    scene[:, start : start + event.shape[1]] += event
                    duration = max(len(sound), RATE // 4)
                start += duration
        return scene

    def _place(self, sound: Real) -> Real:
        rise = np.minimum(np.arange(1, len(sound) + 1, dtype=np.float32) / FADE_SAMPLES, 1)
        heard = convolve(sound * rise * rise[::-1], self._filters[self._rng.integers(len(self._filters))])
        return at_level(heard, 10 ** (self._rng.uniform(*EVENT_GAIN_DB) / 20))
