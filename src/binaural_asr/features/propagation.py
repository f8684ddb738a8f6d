"""Uncertainty propagation: from Gaussian STFT bins to the mean and variance of MFCCs."""

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.features.mfcc import ENERGY_FLOOR, Mfcc


class MfccPropagation:
    """Bins are independent and circular; band energies are taken to be jointly log-normal."""

    def __init__(self, mfcc: Mfcc) -> None:
        self.mfcc = mfcc
        # Only bands that share a bin are correlated.
        self.first, self.second = np.nonzero(np.triu(mfcc.bands.T @ mfcc.bands + np.eye(len(mfcc.cosines))))
        self.is_diagonal = self.first == self.second
        self.pair_bands = mfcc.bands[:, self.first] * mfcc.bands[:, self.second]
        self.pair_cosines = mfcc.cosines[self.first] * mfcc.cosines[self.second]
        self.pair_cosines[~self.is_diagonal] *= 2

    def moments(self, squared_mean: Real, variance: Real) -> tuple[Real, Real]:
        """|mean|^2 and variance of (frames, bins) to mean and variance of (frames, coefficients)."""
        power_mean, power_variance = squared_mean + variance, variance * (variance + 2 * squared_mean)
        band_mean = np.maximum(power_mean @ self.mfcc.bands, ENERGY_FLOOR)
        band_covariance = power_variance @ self.pair_bands
        log_covariance = np.log1p(band_covariance / (band_mean[:, self.first] * band_mean[:, self.second]))
        log_mean = np.log(band_mean) - log_covariance[:, self.is_diagonal] / 2
        return log_mean @ self.mfcc.cosines, np.maximum(log_covariance @ self.pair_cosines, 0)
