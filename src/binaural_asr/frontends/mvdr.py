"""A minimum-variance distortionless-response beamformer that follows moving talkers (Spille and Meyer, 2.3)."""

from collections.abc import Iterable, Iterator

import numpy as np

from binaural_asr.arrays import Audio, Complex, Real
from binaural_asr.dsp.stft import Stft
from binaural_asr.settings.tracking import MvdrSettings
from binaural_asr.spatial import Context, Responses
from binaural_asr.tracking.steering import Steering, check_channels

STFT = Stft(512, 256)
CROSSING = 0.01  # a hard null halves the target where only this share of its whitened power lies off the masker's


class Mvdr:
    def __init__(self, settings: MvdrSettings, steering: Responses, stft: Stft = STFT) -> None:
        self._settings, self._stft = settings, stft
        self._steering = Steering.of(steering, stft.size)
        diffuse, vectors = self._steering.diffuse_covariance(), self._steering.vectors
        noise = diffuse + 10 ** (settings.loading_db / 10) * np.eye(diffuse.shape[-1])
        self._vectors = np.ascontiguousarray(vectors.transpose(1, 2, 0))  # d: (directions, channels, bins)
        self._solved = np.ascontiguousarray(np.linalg.solve(noise, vectors.mT).T)  # G^-1 d, likewise
        self._gains = (self._vectors.conj() * self._solved).real.sum(axis=1)  # d^H G^-1 d: (directions, bins)
        # 1 / beta in G + beta d d^H, for a talker who is as loud from every direction.
        mean_power = (np.abs(self._vectors) ** 2).mean(axis=(0, 1))
        self._slack = 0.0 if settings.hard_null else mean_power / 10 ** (settings.masker_db / 10)

    def weights(self, azimuths_deg: Real) -> Complex:
        """(channels, frames, bins) weights for (talkers, frames) azimuths: a beam on the first, against any second."""
        directions, frames = np.unique(self._steering.nearest(azimuths_deg[:2]), axis=1, return_inverse=True)
        target = directions[0]
        weights, gain = self._solved[target], self._gains[target]
        if len(directions) > 1:  # Sherman and Morrison's formula adds the masker to the noise
            masker = directions[1]
            overlap = (self._vectors[masker].conj() * weights).sum(axis=1)
            share = overlap / (self._gains[masker] + self._slack)
            weights = weights - share[:, None] * self._solved[masker]
            gain = gain * (1 + CROSSING * self._settings.hard_null) - (share * overlap.conj()).real
        return (weights / gain[:, None]).astype(np.complex64).swapaxes(0, 1).take(frames.ravel(), axis=1)

    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        """One channel, up to a hop longer than the input. Without tracks the beam stays at the starting azimuth."""
        return self._stft.synthesise_blocks(self._beams(blocks, context))

    def _beams(self, blocks: Iterable[Audio], context: Context) -> Iterator[Complex]:
        first = 0
        for spectra in self._stft.analyse_blocks(check_channels(block, self._vectors.shape[1]) for block in blocks):
            times_s = self._stft.times_s(spectra.shape[1], first)
            first += len(times_s)
            fixed_deg = np.full((1, len(times_s)), context.start_azimuth_deg)
            yield beamform(self.weights(context.tracks.at(times_s) if context.tracks else fixed_deg), spectra)[None]


def beamform(weights: Complex, spectra: Complex) -> Complex:
    """w^H x: two (channels, frames, bins) arrays to (frames, bins)."""
    return (weights.conj() * spectra).sum(axis=0)
