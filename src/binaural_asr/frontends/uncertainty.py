"""BF+UP: beamforming with uncertainty propagation; Meutzner et al., section 5.3."""

from collections.abc import Iterable

import numpy as np
from numba import njit

from binaural_asr.arrays import Audio, Real
from binaural_asr.dsp.smoothing import smooth_in_place
from binaural_asr.features import dynamics
from binaural_asr.features.mfcc import Mfcc
from binaural_asr.features.propagation import MfccPropagation
from binaural_asr.frontends.delay_and_sum import alignment
from binaural_asr.frontends.interface import Features
from binaural_asr.settings.features import MfccSettings
from binaural_asr.settings.front_ends import UncertaintySettings
from binaural_asr.spatial import SPEED_OF_SOUND_M_S, Context

NOISE_FLOOR = np.float32(1e-6)  # in squared 16-bit steps; identical ears leave the blocking output at zero


class BeamformerUncertainty:
    """The expected MFCCs of the target, given the beam and the noise that the blocking output reveals."""

    def __init__(self, settings: UncertaintySettings, features: MfccSettings) -> None:
        self.settings, self.normalise = settings, features.normalise
        self.mfcc = Mfcc(features)
        self.propagation = MfccPropagation(self.mfcc)
        # Diffuse noise with coherence C has (1 + C) / (1 - C) times more power in the sum than in the difference.
        # At low frequencies the ears of a sphere act as if they were three radii apart.
        coherence = np.sinc(2 * self.mfcc.frequencies_hz * 3 * settings.head_radius_m / SPEED_OF_SOUND_M_S)
        gain = (1 + coherence) / np.maximum(1 - coherence, 2 * 10 ** (-settings.max_noise_gain_db / 10))
        self.noise_gain = (settings.noise_scale * gain).astype(np.float32)

    def features(self, blocks: Iterable[Audio], context: Context) -> Features:
        means, variances = self.static_moments(blocks, context)
        values = dynamics.with_deltas(dynamics.remove_mean(means))
        scale = dynamics.deviation(values) if self.normalise == "mean-variance" else 1
        if not self.settings.write_variances:
            return Features(values / scale)
        # The removed mean is common to all frames, so it leaves the deltas and their variances alone.
        all_variances = dynamics.variances_with_deltas(variances)
        all_variances[:, : variances.shape[1]] = dynamics.variances_without_mean(variances)
        return Features(values / scale, all_variances / scale**2)

    def static_moments(self, blocks: Iterable[Audio], context: Context) -> tuple[Real, Real]:
        """Mean and variance of the (frames, coefficients) cepstra."""
        settings = self.settings
        weights = alignment(self.mfcc.frequencies_hz, context.start_azimuth_deg, settings.head_radius_m)
        smoothing = np.full_like(self.noise_gain, settings.noise_smoothing)
        snr_smoothing, min_snr = np.float32(settings.snr_smoothing), np.float32(10 ** (settings.min_snr_db / 10))
        noise_state, snr_state = None, np.zeros_like(smoothing)
        moments = [(self.mfcc.cosines[:0], self.mfcc.cosines[:0])]
        for spectra in self.mfcc.spectra(block[:2] for block in blocks):
            left, right = weights * spectra
            beam, noise = np.abs(left + right) ** 2, self.noise_gain * np.abs(left - right) ** 2 + NOISE_FLOOR
            noise_state = noise[0].copy() if noise_state is None else noise_state
            smooth_in_place(noise, smoothing, noise_state)
            gain = _wiener_gain(beam / noise, snr_smoothing, min_snr, snr_state)
            moments.append(self.propagation.moments(gain**2 * beam, gain * noise))
        means, variances = zip(*moments, strict=True)
        return np.concatenate(means), np.concatenate(variances)


@njit(cache=True, fastmath=True, error_model="numpy")
def _wiener_gain(posterior_snr: Real, smoothing: np.float32, min_snr: np.float32, previous: Real) -> Real:
    """From the decision-directed a priori SNR. `previous` carries gain^2 * posterior SNR from frame to frame."""
    gain, one = np.empty_like(posterior_snr), np.float32(1)
    for m in range(len(gain)):
        for d in range(len(previous)):
            excess = max(posterior_snr[m, d] - one, np.float32(0))
            prior_snr = max(smoothing * previous[d] + (one - smoothing) * excess, min_snr)
            gain[m, d] = prior_snr / (one + prior_snr)
            previous[d] = gain[m, d] * gain[m, d] * posterior_snr[m, d]
    return gain
