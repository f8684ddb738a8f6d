"""What a network learns from."""

from typing import NamedTuple

from binaural_asr.arrays import Integers, Real


class Example(NamedTuple):
    planes: Real  # (frames, bands, planes)
    wanted: Real  # (frames, bands): the target's power
    unwanted: Real  # (frames, bands): that of everything else
    states: Integers  # (frames,)
