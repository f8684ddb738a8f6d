"""A head's responses as steering vectors."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from binaural_asr.arrays import Audio, Complex, Integers, Real
from binaural_asr.errors import UserError
from binaural_asr.spatial import Responses

LEAD_TAPS = 48  # 3 ms before the earliest peak
MAX_GAP_DEG = 10


@dataclass(frozen=True, eq=False)
class Steering:
    azimuths_deg: Real  # (directions,)
    vectors: Complex  # (bins, directions, channels)

    @classmethod
    def of(cls, responses: Responses, frame_size: int) -> Steering:
        """The spectra of the responses' first `frame_size` taps, over that of the first microphone for a talker ahead.

        A beam that passes such a vector unchanged makes a talker sound the same from every direction.
        """
        vectors = fft.rfft(direct_sound(responses, frame_size), frame_size).transpose(2, 0, 1).astype(np.complex128)
        steering = cls(responses.azimuths_deg, vectors)
        ahead = vectors[:, steering.nearest(np.zeros(1)), :1]
        floor = 1e-6 * np.abs(vectors).max()  # a response may be exactly zero at 0 Hz or at half the rate
        vectors += floor * ~vectors.any(axis=-1, keepdims=True)
        vectors /= np.where(np.abs(ahead) > floor, ahead, floor)
        return steering

    def nearest(self, azimuths_deg: Real) -> Integers:
        """The index of the measured direction closest to each azimuth."""
        return np.abs((azimuths_deg[..., None] - self.azimuths_deg + 180) % 360 - 180).argmin(axis=-1)

    def diffuse_covariance(self) -> Complex:
        """(bins, channels, channels) of equal, independent noises from all directions; each microphone's mean is 1."""
        covariance = self.vectors.mT @ self.vectors.conj()
        return covariance / mean_diagonal(covariance)


def check_channels(audio: Audio, microphones: int) -> Audio:
    """The audio, if it has a channel for each of the steering responses' microphones."""
    if len(audio) != microphones:
        raise UserError(
            f"the audio has {len(audio)} channel(s) but the steering responses have {microphones}; "
            "record and steer with the same microphones"
        )
    return audio


def check_frontal(start_azimuth_deg: float) -> None:
    if not -90 <= start_azimuth_deg <= 90:
        raise UserError(
            f"the target's starting azimuth is {start_azimuth_deg:g} degrees, "
            "but talkers are tracked only from -90 (right) to 90 (left)"
        )


def check_coverage(responses: Responses) -> None:
    """Tracking needs a response near every frontal direction."""
    frontal_deg = np.arange(-90, 91, 5)
    gaps_deg = np.abs(frontal_deg[:, None] - responses.azimuths_deg).min(axis=1)
    if gaps_deg.max() > MAX_GAP_DEG:
        raise UserError(
            f"the steering responses have no direction within {MAX_GAP_DEG} degrees of "
            f"{frontal_deg[gaps_deg.argmax()]}; tracking needs a set that covers -90 to 90 degrees"
        )


def direct_sound(responses: Responses, taps: int) -> Real:
    """At most `taps` taps of each response, without the delay that all of them share."""
    peaks = np.abs(responses.filters).max(axis=1).argmax(axis=-1)
    first = max(0, int(peaks.min()) - min(LEAD_TAPS, taps // 4))
    return responses.filters[..., first : first + taps]


def mean_diagonal(matrices: Complex) -> Real:
    """(..., n, n) to (..., 1, 1)."""
    return np.einsum("...ii", matrices).real[..., None, None] / matrices.shape[-1]
