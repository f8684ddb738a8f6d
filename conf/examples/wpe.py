"""Dereverberation by weighted prediction error, from the nara_wpe package: pip install nara_wpe."""

import numpy as np
from nara_wpe.utils import istft, stft
from nara_wpe.wpe import wpe


def dereverberate(audio, taps=5, delay=3):
    """(channels, samples) in and out."""
    spectra = stft(audio, size=512, shift=128)  # (channels, frames, bins)
    dry = wpe(spectra.transpose(2, 0, 1), taps=taps, delay=delay, iterations=2)
    return np.asarray(istft(dry.transpose(1, 2, 0), size=512, shift=128))
