"""What a network learns from."""

from typing import NamedTuple

from binaural_asr.arrays import Integers, Real


class Example(NamedTuple):
    planes: Real  # (frames, bands, planes)
    mask: Real  # (frames, bands): the target's share of the power
    states: Integers  # (frames,)
