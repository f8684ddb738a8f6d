"""Sources as the microphones hear them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from binaural_asr.arrays import RATE, Audio, Complex, Real
from binaural_asr.scenes.interpolation import interpolate
from binaural_asr.spatial import Responses

FRAME = 1024
HOP = FRAME // 2
STEP_DEG = 0.5


def convolve(sound: Real, filters: Real) -> Audio:
    """A still source (samples,) through (channels, taps) filters, with the whole tail."""
    samples = len(sound) + filters.shape[1] - 1
    size = fft.next_fast_len(samples, real=True)
    return fft.irfft(fft.rfft(sound, size) * fft.rfft(filters, size), size)[:, :samples]


def frame_times_s(samples: int) -> Real:
    """The centres of the frames that `Renderer.render` cuts."""
    return np.arange(-(-samples // HOP) + 1) * HOP / RATE


class Renderer:
    """Moving sources: each 64 ms Hann frame goes through the response of its direction (Spille and Meyer, 2.1)."""

    def __init__(self, responses: Responses, low_deg: float = -90, high_deg: float = 90) -> None:
        """Sources will stay between these two azimuths."""
        first = max(int(np.searchsorted(responses.azimuths_deg, low_deg, side="right")) - 1, 0)
        arc = slice(first, int(np.searchsorted(responses.azimuths_deg, high_deg)) + 1)
        self.responses = interpolate(Responses(responses.azimuths_deg[arc], responses.filters[arc]), STEP_DEG)
        self._window = np.hanning(FRAME + 1)[:-1].astype(np.float32)
        self._spectra: dict[int, Complex] = {}

    def render(self, sound: Real, azimuths_deg: Real) -> Audio:
        """(samples,) sound, at these azimuths at `frame_times_s`, to (channels, samples)."""
        frames, channels = len(azimuths_deg), self.responses.filters.shape[1]
        padded = np.zeros((frames + 1) * HOP, np.float32)
        padded[HOP : HOP + len(sound)] = sound
        spectra = fft.rfft(sliding_window_view(padded, FRAME)[::HOP] * self._window, 2 * FRAME)
        directions = np.abs(azimuths_deg[:, None] - self.responses.azimuths_deg).argmin(axis=1)

        # Partitioned convolution: part p of a response is heard p frame lengths, or 2 p hops, later.
        heard = np.zeros((frames, channels, FRAME + 1), np.complex64)
        for frame, direction in enumerate(directions.tolist()):
            parts = self._parts(direction)
            later = heard[frame : frame + 2 * len(parts) : 2]
            later += parts[: len(later)] * spectra[frame]
        pieces = fft.irfft(heard, overwrite_x=True).reshape(frames, channels, 4, HOP).transpose(2, 1, 0, 3)
        hops = np.zeros((channels, frames + 3, HOP), np.float32)
        for delay, piece in enumerate(pieces):
            hops[:, delay : delay + frames] += piece
        return hops.reshape(channels, -1)[:, HOP : HOP + len(sound)]

    def _parts(self, direction: int) -> Complex:
        """(parts, channels, bins) spectra of a response cut into frame lengths."""
        if direction not in self._spectra:
            filters = self.responses.filters[direction]
            parts = np.pad(filters, ((0, 0), (0, -filters.shape[1] % FRAME))).reshape(len(filters), -1, FRAME)
            self._spectra[direction] = np.ascontiguousarray(fft.rfft(parts.transpose(1, 0, 2), 2 * FRAME))
        return self._spectra[direction]
