"""The two-ear delay-and-sum beamformer and its blocking counterpart."""

from collections.abc import Iterable, Iterator

import numpy as np

from binaural_asr.arrays import Audio, Complex, Real
from binaural_asr.dsp.stft import Stft
from binaural_asr.settings.front_ends import DelayAndSumSettings
from binaural_asr.spatial import SPEED_OF_SOUND_M_S, Context


def alignment(frequencies_hz: Real, azimuth_deg: float, head_radius_m: float) -> Complex:
    """(2, 1, bins) weights that halve each ear and line the two up on a direction (Woodworth's formula).

    The sum of the weighted ears is the beam; their difference blocks that direction.
    """
    lateral = np.arcsin(np.sin(np.radians(azimuth_deg)))
    left_lead_s = head_radius_m / SPEED_OF_SOUND_M_S * (lateral + np.sin(lateral))
    delays_s = np.array([left_lead_s, -left_lead_s])[:, None, None] / 2
    return (np.exp(-2j * np.pi * frequencies_hz * delays_s) / 2).astype(np.complex64)


class DelayAndSum:
    """One channel out."""

    def __init__(self, settings: DelayAndSumSettings) -> None:
        self.settings = settings
        self.stft = Stft()

    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        weights = alignment(self.stft.frequencies_hz, context.start_azimuth_deg, self.settings.head_radius_m)
        ears = self.stft.analyse_blocks(block[:2] for block in blocks)
        return self.stft.synthesise_blocks((weights * spectra).sum(axis=0, keepdims=True) for spectra in ears)
