"""Azimuths from the binaural model's glimpses, by a look-up that is calibrated for the head in use."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from binaural_asr.arrays import Real, seeded_rng
from binaural_asr.spatial import Responses
from binaural_asr.tracking.dietz import Cues, fine_cues
from binaural_asr.tracking.steering import direct_sound

STEP = 160  # neighbouring samples' glimpses say the same, so each band gives at most one every 10 ms
TAPS = 512
CALIBRATION_SAMPLES = 8192
SETTLING_STEPS = 5
MAX_AZIMUTH_DEG = 95
NOISE_SAMPLES = 1 << 18
KNOTS_DEG = np.linspace(-MAX_AZIMUTH_DEG, MAX_AZIMUTH_DEG, 39)
UNIFORM_SHARE = 0.05


class AzimuthLookup:
    def __init__(self, responses: Responses) -> None:
        """Plays white noise from each frontal direction and notes each band's median time difference."""
        frontal = np.flatnonzero(np.abs(responses.azimuths_deg) <= 90)
        # One direction in each 5 degrees is plenty, however fine the set.
        chosen = frontal[np.unique(np.rint(responses.azimuths_deg[frontal] / 5), return_index=True)[1]]
        spectra = fft.rfft(direct_sound(responses, TAPS)[chosen, :2], CALIBRATION_SAMPLES)
        sounds = fft.irfft(spectra * fft.rfft(seeded_rng("look-up").standard_normal(CALIBRATION_SAMPLES)))
        itds_s = [np.concatenate([cues.unwrapped_itd_s() for cues in _heard(sound)]) for sound in sounds]
        # Near the sides the time difference can fall again; the look-up must not.
        leads_s = np.sort(-np.median(np.array(itds_s)[:, SETTLING_STEPS:], axis=1), axis=0)
        margin_s = np.ptp(leads_s, axis=0) * (MAX_AZIMUTH_DEG - 90) / 180
        self._leads_s = np.vstack([leads_s[0] - margin_s, leads_s, leads_s[-1] + margin_s])
        self._azimuths_deg = np.r_[-MAX_AZIMUTH_DEG, responses.azimuths_deg[chosen], MAX_AZIMUTH_DEG]

    def glimpses_deg(self, cues: Cues, min_coherence: float) -> Real:
        """(times, bands) azimuths; NaN where there is no glimpse, or no direction gives its time difference."""
        bands = zip(-cues.unwrapped_itd_s().T, self._leads_s.T, strict=True)
        azimuths_deg = np.stack([np.interp(*band, self._azimuths_deg, np.nan, np.nan) for band in bands], axis=1)
        return np.where(cues.glimpses(min_coherence), azimuths_deg, np.nan)


class Clutter:
    """Where diffuse noise seems to come from. Its glimpses crowd at time differences of whole and half periods."""

    def __init__(self, responses: Responses, lookup: AzimuthLookup, min_coherence: float) -> None:
        ears = fft.rfft(direct_sound(responses, TAPS)[:, :2], 2 * TAPS).transpose(2, 1, 0)
        levels, axes = np.linalg.eigh(ears @ ears.conj().mT)
        mixing = fft.irfft((axes * np.sqrt(np.abs(levels))[:, None]) @ axes.conj().mT, axis=0)
        mixing = fft.rfft(fft.fftshift(mixing, axes=0).T.astype(np.float32), NOISE_SAMPLES)
        white = fft.rfft(seeded_rng("clutter").standard_normal((2, 1, NOISE_SAMPLES), np.float32))
        noise = fft.irfft((mixing * white).sum(axis=0))
        # Noise gives too few glimpses above 0.9 to count.
        found_deg = np.concatenate([lookup.glimpses_deg(cues, min(min_coherence, 0.9)) for cues in _heard(noise)])
        counts = np.nansum(np.exp(-0.5 * ((found_deg.T[..., None] - KNOTS_DEG) / 5) ** 2), axis=1) + 1e-9
        shapes = UNIFORM_SHARE + (1 - UNIFORM_SHARE) * counts / counts.mean(axis=1, keepdims=True)
        self._densities = shapes / (2 * MAX_AZIMUTH_DEG)

    def density(self, glimpses_deg: Real) -> Real:
        """The probability a degree that clutter lies at each of the (times, bands) azimuths."""
        bands = zip(glimpses_deg.T, self._densities, strict=True)
        return np.stack([np.interp(found_deg, KNOTS_DEG, density) for found_deg, density in bands], axis=1)


def _heard(sound: Real) -> Iterator[Cues]:
    return fine_cues([(0.1 * sound / (sound.std() + 1e-20)).astype(np.float32)], STEP)
