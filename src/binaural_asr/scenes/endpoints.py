"""Cutting the silence from around a recorded sentence."""

import numpy as np

from binaural_asr.arrays import RATE, Real

MARGIN = RATE // 10
FRAME = RATE // 100
SMOOTHING_FRAMES = 5
SPEECH_RANGE_DB = 30


def trim(sentence: Real, span: tuple[int, int] | None = None) -> Real:
    """The speech in (samples,) audio with 100 ms on either side. Without a known span, it is found by its level."""
    start, stop = span or speech_span(sentence)
    return sentence[max(start - MARGIN, 0) : stop + MARGIN]


def speech_span(sentence: Real) -> tuple[int, int]:
    """From the first to the last frame within SPEECH_RANGE_DB of the loudest; clicks are smoothed away first."""
    powers = np.pad(sentence**2, (0, -len(sentence) % FRAME)).reshape(-1, FRAME).mean(axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(powers, SMOOTHING_FRAMES // 2), SMOOTHING_FRAMES)
    powers = np.median(windows, axis=1)
    loud = np.flatnonzero(powers >= powers.max() * 10 ** (-SPEECH_RANGE_DB / 10))
    return int(loud[0]) * FRAME, int(loud[-1] + 1) * FRAME
