"""The short-time Fourier transform and its inverse, whole or in blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from binaural_asr.arrays import RATE, Audio, Complex, Real

FRAMES_AT_ONCE = 256  # keeps a block's spectra in the processor's cache


def frame_blocks(blocks: Iterable[Real], size: int, hop: int) -> Iterator[Real]:
    """Cut (..., samples) blocks of any lengths into read-only (..., frames, size) blocks; only whole frames."""
    pending: Real | None = None
    for block in blocks:
        pending = block if pending is None else np.concatenate([pending, block], axis=-1)
        if pending.shape[-1] >= size:
            frames = sliding_window_view(pending, size, axis=-1)[..., ::hop, :]
            for first in range(0, frames.shape[-2], FRAMES_AT_ONCE):
                yield frames[..., first : first + FRAMES_AT_ONCE, :]
            pending = pending[..., frames.shape[-2] * hop :]


@dataclass(frozen=True)
class Stft:
    """Hann frames. The signal is padded so that every sample lies in size / hop frames and comes back exactly."""

    size: int = 512
    hop: int = 128

    def __post_init__(self) -> None:
        if self.size % self.hop or self.size < 2 * self.hop:
            raise ValueError("the frame size must be a multiple of the hop, and at least twice it")

    @cached_property
    def window(self) -> Real:
        return np.hanning(self.size + 1)[:-1].astype(np.float32)

    @cached_property
    def synthesis_window(self) -> Real:
        overlap = (self.window**2).reshape(-1, self.hop).sum(axis=0)
        return self.window / np.tile(overlap, self.size // self.hop)

    @property
    def frequencies_hz(self) -> Real:
        return np.fft.rfftfreq(self.size, 1 / RATE)

    def times_s(self, frames: int, first: int = 0) -> Real:
        """The centres of `frames` frames from frame `first` on."""
        return (np.arange(first + 1, first + frames + 1) * self.hop - self.size / 2) / RATE

    def analyse(self, audio: Audio) -> Complex:
        """(channels, samples) to (channels, frames, bins)."""
        return np.concatenate(list(self.analyse_blocks([audio])), axis=1)

    def synthesise(self, spectra: Complex, samples: int) -> Audio:
        """(channels, frames, bins) to (channels, samples)."""
        return np.concatenate(list(self.synthesise_blocks([spectra])), axis=1)[:, :samples]

    def analyse_blocks(self, blocks: Iterable[Audio]) -> Iterator[Complex]:
        for frames in frame_blocks(self._padded(blocks), self.size, self.hop):
            yield fft.rfft(frames * self.window, overwrite_x=True)

    def synthesise_blocks(self, spectra_blocks: Iterable[Complex]) -> Iterator[Audio]:
        """Weighted overlap-add. The whole is the analysed signal's length, rounded up to a multiple of the hop."""
        overlap = self.size // self.hop
        tail: Real | float = 0.0
        lead_in = self.size - self.hop
        for spectra in spectra_blocks:
            channels, frames, _ = spectra.shape
            pieces = fft.irfft(spectra, self.size)
            pieces *= self.synthesis_window
            hops = np.zeros((channels, frames + overlap - 1, self.hop), np.float32)
            hops[:, : overlap - 1] = tail
            for part in range(overlap):
                hops[:, part : part + frames] += pieces[..., part * self.hop : (part + 1) * self.hop]
            tail = hops[:, frames:]
            yield hops[:, :frames].reshape(channels, -1)[:, lead_in:]
            lead_in = max(0, lead_in - frames * self.hop)

    def _padded(self, blocks: Iterable[Audio]) -> Iterator[Audio]:
        # The ends join their neighbours, so that a short utterance goes through as one block.
        held: Audio | None = None
        lead_in, samples = self.size - self.hop, 0
        for block in blocks:
            if held is not None:
                yield _pad(held, lead_in, 0)
                lead_in = 0
            held, samples = block, samples + block.shape[1]
        if held is not None:
            yield _pad(held, lead_in, self.size - self.hop + (-samples % self.hop if samples else self.hop))


def _pad(audio: Audio, before: int, after: int) -> Audio:
    padded = np.zeros((len(audio), before + audio.shape[1] + after), np.float32)
    padded[:, before : before + audio.shape[1]] = audio
    return padded
