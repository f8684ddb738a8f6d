"""Azimuths from the binaural model's glimpses, by a look-up that is calibrated for the head in use."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import fft

from binaural_asr.arrays import Audio, Real, seeded_rng
from binaural_asr.spatial import Responses
from binaural_asr.tracking.dietz import Cues, fine_cues
from binaural_asr.tracking.steering import direct_sound

STEP = 160  # neighbouring samples' glimpses say the same, so each band gives at most one every 10 ms
CALIBRATION_SAMPLES = 8192
SETTLING_STEPS = 5
MAX_AZIMUTH_DEG = 95


class Glimpses:
    def __init__(self, responses: Responses) -> None:
        """Plays white noise from each frontal direction and notes each band's median time difference."""
        frontal = np.abs(responses.azimuths_deg) <= 90
        # One direction in each 5 degrees is plenty, however fine the set.
        chosen = np.unique(np.rint(responses.azimuths_deg[frontal] / 5), return_index=True)[1]
        self._azimuths_deg = responses.azimuths_deg[frontal][chosen]
        spectra = fft.rfft(direct_sound(responses, 512)[frontal][chosen, :2], CALIBRATION_SAMPLES)
        sounds = fft.irfft(spectra * fft.rfft(seeded_rng("calibration").standard_normal(CALIBRATION_SAMPLES)))
        medians_s = np.array([_median_itd_s((0.1 * sound / sound.std()).astype(np.float32)) for sound in sounds])
        # Near the sides the time difference can fall again; the look-up must not.
        self._leads_s = np.sort(-medians_s, axis=0)

    def azimuths_deg(self, cues: Cues) -> Real:
        """(times, bands), from the unwrapped time differences; NaN where no direction gives such a one."""
        leads_s = -cues.unwrapped_itd_s()
        azimuths_deg = np.empty_like(leads_s)
        knots_deg = np.r_[-MAX_AZIMUTH_DEG, self._azimuths_deg, MAX_AZIMUTH_DEG]
        for band, table_s in enumerate(self._leads_s.T):
            margin_s = np.ptp(table_s) * (MAX_AZIMUTH_DEG - 90) / 180
            knots_s = np.r_[table_s[0] - margin_s, table_s, table_s[-1] + margin_s]
            azimuths_deg[:, band] = np.interp(leads_s[:, band], knots_s, knots_deg, np.nan, np.nan)
        return azimuths_deg

    def find(self, blocks: Iterable[Audio], min_coherence: float) -> Iterator[Real]:
        """(times, bands) azimuths, STEP samples apart; NaN where there is no glimpse."""
        for cues in fine_cues(blocks, STEP):
            yield np.where(cues.glimpses(min_coherence), self.azimuths_deg(cues), np.nan)


def _median_itd_s(sound: Audio) -> Real:
    itds_s = np.concatenate([cues.unwrapped_itd_s() for cues in fine_cues([sound], STEP)])
    return np.median(itds_s[SETTLING_STEPS:], axis=0)
