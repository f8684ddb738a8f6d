"""Interaural cues of the binaural model of Dietz, Ewert and Hohmann (2011).

As in that model, positive time and level differences mean a source on the right.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from binaural_asr.arrays import RATE, Audio, Booleans, Real
from binaural_asr.dsp.stft import frame_blocks
from binaural_asr.tracking.periphery import COMPRESSION, Periphery

CENTRES_HZ = ((1 + 0.00437 * 1000) * np.exp(np.arange(-9, 14) / 9.2645) - 1) / 0.00437
"""23 bands, one equivalent rectangular bandwidth apart, one of them at 1 kHz."""

FINE_HZ = CENTRES_HZ[CENTRES_HZ <= 1400]
ENVELOPE_HZ = CENTRES_HZ[CENTRES_HZ > 1400]
MODULATION_HZ = 135.0
UNWRAPPING_ILD_DB = 2.5


@dataclass(frozen=True, eq=False)
class Cues:
    """Each field is (times, bands)."""

    ipd_rad: Real
    ild_db: Real
    coherence: Real  # the interaural vector strength; 0 in digital silence
    rising: Booleans  # whether the coherence is higher at the next sample
    frequency_hz: Real  # instantaneous
    smooth_frequency_hz: Real

    @property
    def itd_s(self) -> Real:
        return self.ipd_rad / (2 * np.pi * self.smooth_frequency_hz)

    def unwrapped_itd_s(self, smooth: bool = True) -> Real:
        """The time difference, moved by one period where a clear level difference points to the other side."""
        itd_s = self.itd_s
        wrapped = (np.abs(self.ild_db) >= UNWRAPPING_ILD_DB) & (itd_s * self.ild_db < 0)
        return itd_s + wrapped * np.sign(self.ild_db) / (self.smooth_frequency_hz if smooth else self.frequency_hz)

    def glimpses(self, min_coherence: float = 0.98) -> Booleans:
        """Where one source dominates: the coherence is high and still rising."""
        return (self.coherence > min_coherence) & self.rising


def fine_cues(blocks: Iterable[Audio], step: int) -> Iterator[Cues]:
    """Cues from the fine structure of the 12 low bands of the first two channels, at samples 0, step, 2 step..."""
    return _cues(Periphery(FINE_HZ, FINE_HZ, FINE_HZ / 3), blocks, step)


def envelope_cues(blocks: Iterable[Audio], step: int) -> Iterator[Cues]:
    """The same from the envelopes of the 11 high bands."""
    modulation_hz = np.full_like(ENVELOPE_HZ, MODULATION_HZ)
    return _cues(Periphery(ENVELOPE_HZ, modulation_hz, modulation_hz / 8), blocks, step)


def _cues(periphery: Periphery, blocks: Iterable[Audio], step: int) -> Iterator[Cues]:
    if step < 2:
        raise ValueError("the step must be at least two samples")
    for frames in frame_blocks((block[:2] for block in blocks), step, step):
        real, imag, magnitude, frequency, smooth_frequency, left, right = periphery.snapshots(frames).swapaxes(0, 1)
        coherence, next_coherence = np.sqrt(real**2 + imag**2) / (magnitude + 1e-20)
        yield Cues(
            ipd_rad=np.arctan2(imag[0], real[0]),
            ild_db=20 / COMPRESSION * np.log10(np.maximum(right[0], 1e-4) / np.maximum(left[0], 1e-4)),
            coherence=coherence,
            rising=next_coherence > coherence,
            frequency_hz=frequency[0] * RATE / (2 * np.pi),
            smooth_frequency_hz=smooth_frequency[0] * RATE / (2 * np.pi),
        )
