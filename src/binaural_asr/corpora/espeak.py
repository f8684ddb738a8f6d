"""Synthetic speech from libespeak-ng."""

import _ctypes
import contextlib
import ctypes
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import espeakng_loader
import numpy as np
from scipy import fft

from binaural_asr.arrays import RATE, Real
from binaural_asr.errors import UserError

# From speak_lib.h.
_SYNCHRONOUS_OUTPUT = 2
_DO_NOT_EXIT = 0x8000
_UTF8_WITH_PHONEMES = 0x101
_RATE, _VOLUME, _PITCH, _RANGE = 1, 2, 3, 4
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)


class Request(NamedTuple):
    text: str  # phonemes go in [[ ]]
    voice: str  # language+variant
    words_per_minute: int
    pitch: int  # 0 to 100
    pitch_range: int  # 0 to 100
    stretch: float  # above 1, slower and deeper, as from a longer vocal tract


def speak(requests: Iterable[Request]) -> list[Real]:
    """(samples,) audio for each request. The same requests in the same order give the same audio."""
    chunks: list[bytes] = []

    @_Callback
    def collect(samples: Any, count: int, _events: Any) -> int:
        if count > 0:
            chunks.append(ctypes.string_at(samples, 2 * count))
        return 0

    # The library truncates a long path to its data, hence the relative one. Its oscillators keep their phase for as
    # long as it is loaded, hence a fresh load for each call.
    data = Path(espeakng_loader.get_data_path())
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    with contextlib.chdir(data.parent), contextlib.ExitStack() as cleanup:
        cleanup.callback(_ctypes.dlclose, library._handle)
        rate_hz = library.espeak_Initialize(_SYNCHRONOUS_OUTPUT, 0, b".", _DO_NOT_EXIT)
        if rate_hz <= 0:
            raise UserError(f"{data}: the speech synthesiser cannot start; reinstall espeakng-loader")
        cleanup.callback(library.espeak_Terminate)
        library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        library.espeak_SetSynthCallback(collect)
        sounds, voice = [], None
        for request in requests:
            if request.voice != voice and library.espeak_SetVoiceByName((voice := request.voice).encode()):
                raise UserError(f"{data}: has no voice {request.voice}; reinstall espeakng-loader")
            _synthesise(library, request)
            sounds.append(_resample(np.frombuffer(b"".join(chunks), np.int16), rate_hz / request.stretch))
            chunks.clear()
    return sounds


def _synthesise(library: ctypes.CDLL, request: Request) -> None:
    values = {_RATE: request.words_per_minute, _VOLUME: 50, _PITCH: request.pitch, _RANGE: request.pitch_range}
    for parameter, value in values.items():
        library.espeak_SetParameter(parameter, value, 0)
    text = request.text.encode()
    if library.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 0, 0, _UTF8_WITH_PHONEMES, None, None):
        raise UserError(f"the speech synthesiser cannot say '{request.text}'")


def _resample(samples: np.typing.NDArray[np.int16], rate_hz: float) -> Real:
    """Between transform sizes that are quick, so the rate is met to a percent or two."""
    size = fft.next_fast_len(len(samples) + RATE // 100, real=True)
    new_size = fft.next_fast_len(round(size * RATE / rate_hz), real=True)
    resampled = fft.irfft(fft.rfft(samples / np.float32(32768), size), new_size) * (new_size / size)
    return resampled[: len(samples) * new_size // size]
