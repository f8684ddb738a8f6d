"""The one front-end interface: audio and its context in, audio or features out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from binaural_asr.arrays import Audio, Real
from binaural_asr.spatial import Context


@dataclass(frozen=True, eq=False)
class Features:
    """(frames, dimensions) at 100 frames a second, and their variances where those are known."""

    values: Real
    variances: Real | None = None


@runtime_checkable
class AudioFrontEnd(Protocol):
    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        """The same result for any cut into blocks. Samples past the input's length are dropped by the caller."""


class FeatureFrontEnd(Protocol):
    def features(self, blocks: Iterable[Audio], context: Context) -> Features:
        """Features that are ready for an acoustic model."""


FrontEnd = AudioFrontEnd | FeatureFrontEnd


class Unprocessed:
    """The first two channels: the ears, or the front microphones."""

    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        return (block[:2] for block in blocks)


def enhance_blocks(front_end: AudioFrontEnd, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
    """The front end's output, as long as its input."""
    owed = 0

    def counted() -> Iterator[Audio]:
        nonlocal owed
        for block in blocks:
            owed += block.shape[1]
            yield block

    for enhanced in front_end.enhance(counted(), context):
        enhanced = enhanced[:, :owed]
        owed -= enhanced.shape[1]
        yield enhanced
