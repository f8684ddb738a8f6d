"""The front ends of the neural recogniser: planes of two ears, or of beams on both talkers."""

from collections.abc import Iterable

import numpy as np

from binaural_asr.arrays import RATE, Audio, Complex, Real
from binaural_asr.errors import UserError
from binaural_asr.features.mfcc import HOP
from binaural_asr.features.planes import STFT, TINY, ear_planes, frame_spectra, log_planes, mel_bands, power
from binaural_asr.frontends.interface import Features
from binaural_asr.frontends.mvdr import beamform
from binaural_asr.settings.neural import PlaneSettings
from binaural_asr.settings.tracking import MvdrSettings
from binaural_asr.spatial import Context, Responses
from binaural_asr.tracking.steering import Steering, check_channels

NULL_DEPTH = np.float32(0.9)
"""A full null would leave nothing of two talkers who cross."""


def two_ears(audio: Audio) -> Audio:
    if len(audio) < 2:
        raise UserError("the audio has one channel, but this network listens with two ears")
    return audio[:2]


class EarPlanes:
    def __init__(self, settings: PlaneSettings) -> None:
        self.bands = settings.bands

    def features(self, blocks: Iterable[Audio], context: Context) -> Features:
        planes = ear_planes(frame_spectra(map(two_ears, blocks)), self.bands)
        return Features(planes.reshape(len(planes), -1))


class BeamPlanes:
    """Beams are scaled to pass diffuse noise at unit gain, so the noise floor stays put as the talkers move."""

    def __init__(self, settings: PlaneSettings, mvdr: MvdrSettings, steering: Responses) -> None:
        self.bands, self.steering = settings.bands, Steering.of(steering, STFT.size)
        diffuse, vectors = self.steering.diffuse_covariance(), self.steering.vectors
        noise = diffuse + 10 ** (mvdr.loading_db / 10) * np.eye(diffuse.shape[-1])
        solved = np.linalg.solve(noise, vectors.mT).mT
        norms = np.sqrt((vectors.conj() * solved).real.sum(axis=-1, keepdims=True))
        # w = G^-1 d / sqrt(d^H G^-1 d), and G w: (channels, directions, bins)
        self._weights, self._vectors = (
            np.array((array / norms).T, np.complex64, order="C") for array in (solved, vectors)
        )

    def features(self, blocks: Iterable[Audio], context: Context) -> Features:
        """Without a track of the masker, both beams are on the target."""
        spectra = frame_spectra(check_channels(block, len(self._weights)) for block in blocks)
        times_s = (np.arange(spectra.shape[1]) * HOP + STFT.size / 2) / RATE
        azimuths_deg = context.tracks.at(times_s) if context.tracks else np.full((1, 1), context.start_azimuth_deg)
        return Features(self.planes(spectra, azimuths_deg).reshape(len(times_s), -1))

    def planes(self, spectra: Complex, azimuths_deg: Real) -> Real:
        """(channels, frames, bins) spectra and (talkers, frames or 1) azimuths to (frames, bands, 8)."""
        target, masker = self.steering.nearest(azimuths_deg[:2][[0, -1]])
        on_target, on_masker = (beamform(self._weights[:, direction], spectra) for direction in (target, masker))
        overlap = beamform(self._weights[:, target], self._vectors[:, masker])
        noise_left = 1 - NULL_DEPTH * (2 - NULL_DEPTH) * power(overlap)
        target_power, masker_power = power(on_target), power(on_masker)
        target_alone = power(on_target - NULL_DEPTH * overlap * on_masker) / noise_left
        masker_alone = power(on_masker - NULL_DEPTH * overlap.conj() * on_target) / noise_left
        dominance = target_power / (target_power + masker_power + TINY)
        microphones = (power(spectra[0]) + power(spectra[1])) / 2
        bands = mel_bands(self.bands)
        means = bands / bands.sum(axis=0)
        views = target_power, masker_power, target_alone, masker_alone, 2 * dominance**2 * target_power, microphones
        # The fourth power brings out harmonics that stand above the noise in a few bins of a band.
        peaks = np.sqrt(target_power**2 @ means) * bands.sum(axis=0)
        closeness = np.broadcast_to(power(overlap) @ means, peaks.shape)
        return log_planes(np.stack([*(view @ bands for view in views), peaks]), [closeness])
