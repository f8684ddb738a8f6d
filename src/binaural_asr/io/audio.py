"""Audio in, from any format and rate, and out, as PCM16 WAV."""

import math
import os
import tempfile
import wave
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from binaural_asr.arrays import RATE, Audio, Real
from binaural_asr.errors import UserError
from binaural_asr.io.audio_source import PCM16_SCALE, Source, open_source
from binaural_asr.io.files import replacing

AUDIO_SUFFIXES = (".wav", ".flac", ".sph", ".aif", ".aiff", ".ogg", ".mp3", ".w64", ".rf64")
BLOCK_SAMPLES = 10 * RATE
MAX_LOADED_SAMPLES = 2**30
"""Over all channels, for a recording that is read whole: 4 GiB."""
MAX_WAV_BYTES = 2**32 - 2**17

_FILTER_REACH = 10
"""Half the length of `resample_poly`'s filter, in periods of the lower rate."""


class AudioInfo(NamedTuple):
    channels: int
    samples: int


def read_audio(entry: str | Path, channels: int | None = None) -> Audio:
    """A whole recording at RATE. A str that ends in "|" is run as a command, as in wav.scp; a Path never is."""
    with open_source(entry) as source:
        require_channels(entry, source.channels, channels)
        if source.channels * _samples(source) > MAX_LOADED_SAMPLES:
            raise UserError(f"{entry}: more than {MAX_LOADED_SAMPLES} samples cannot be held at once; split the file")
        if source.rate_hz == RATE or _samples(source) <= BLOCK_SAMPLES:
            return _read_span(source, 0, _samples(source))
        return np.concatenate(list(_blocks(source, BLOCK_SAMPLES)), axis=1)


def probe_audio(entry: str | Path) -> AudioInfo:
    """The shape that `read_audio` would return. Of a file, only the header and the last frame are read."""
    with open_source(entry) as source:
        source.read(source.frames - 1, 1)
        return AudioInfo(source.channels, _samples(source))


def read_excerpt(path: str | Path, start: int, samples: int) -> Audio:
    """`read_audio(path)[:, start : start + samples]`, without reading the rest."""
    with open_source(path) as source:
        if start < 0 or samples < 0 or start + samples > _samples(source):
            raise UserError(f"{path}: has {_samples(source)} samples, but {start} to {start + samples} are needed")
        return _read_span(source, start, start + samples)


def read_blocks(path: str | Path, block_samples: int = BLOCK_SAMPLES, channels: int | None = None) -> Iterator[Audio]:
    """`read_audio(path)` in consecutive blocks, of which the last may be shorter."""
    with open_source(path) as source:
        require_channels(path, source.channels, channels)
        yield from _blocks(source, block_samples)


def require_channels(entry: str | Path, found: int, needed: int | None) -> None:
    if needed is not None and found != needed:
        raise UserError(
            f"{entry}: has {found} channel{'s' * (found != 1)}, but {needed} {'is' if needed == 1 else 'are'} needed"
        )


def _samples(source: Source) -> int:
    return -(-source.frames * RATE // source.rate_hz)


def _blocks(source: Source, block_samples: int) -> Iterator[Audio]:
    for start in range(0, _samples(source), block_samples):
        yield _read_span(source, start, min(start + block_samples, _samples(source)))


def _read_span(source: Source, start: int, stop: int) -> Audio:
    """Samples start..stop at RATE. The resampler gets enough context to give what it would for the whole file."""
    if source.rate_hz == RATE:
        return source.read(start, stop - start)
    from scipy.signal import resample_poly

    # Both sample grids meet once a cycle: every `up` samples out, every `down` frames in.
    cycles_per_s = math.gcd(RATE, source.rate_hz)
    up, down = RATE // cycles_per_s, source.rate_hz // cycles_per_s
    margin_cycles = _FILTER_REACH // min(up, down) + 1
    first_cycle = max(start // up - margin_cycles, 0)
    last_frame = min((stop // up + 1 + margin_cycles) * down, source.frames)
    resampled = resample_poly(source.read(first_cycle * down, last_frame - first_cycle * down), up, down, axis=1)
    return np.ascontiguousarray(resampled[:, start - first_cycle * up : stop - first_cycle * up], dtype=np.float32)


def write_audio(path: str | Path, audio: Real) -> float:
    """Write (channels, samples). Returns the gain common to all channels, below 1 only where audio would clip."""
    gain = _gain_to_fit(path, audio)
    with replacing(Path(path)) as stream:
        _write_wav(stream, len(audio), [audio.T], gain)
    return gain


def write_blocks(path: str | Path, blocks: Iterable[Real]) -> float:
    """`write_audio` in bounded memory. The gain is known only at the end, so the blocks wait in a temporary file."""
    gain, channels = 1.0, 1
    with replacing(Path(path)) as stream, tempfile.TemporaryFile(dir=Path(path).parent) as spool:
        for block in blocks:
            gain, channels = min(gain, _gain_to_fit(path, block)), len(block)
            spool.write(block.T.astype(np.float32).tobytes())
            if spool.tell() // 2 > MAX_WAV_BYTES:
                raise UserError(f"{path}: a WAV file cannot hold more than 4 GiB; split the recording")
        spool.seek(0)
        chunks = iter(lambda: spool.read(4 * channels * BLOCK_SAMPLES), b"")
        _write_wav(stream, channels, (np.frombuffer(chunk, np.float32) for chunk in chunks), gain)
    return gain


def _gain_to_fit(path: str | Path, audio: Real) -> float:
    highest, lowest = float(audio.max(initial=0)), float(audio.min(initial=0))
    if not math.isfinite(highest - lowest):
        raise UserError(f"{path}: not written, because some samples are NaN or infinite")
    return 1 / max(1.0, -lowest, highest * PCM16_SCALE / (PCM16_SCALE - 1))


def _write_wav(stream: BinaryIO, channels: int, interleaved_blocks: Iterable[Real], gain: float) -> None:
    with wave.open(stream, "wb") as wav:
        wav.setparams((channels, 2, RATE, 0, "NONE", ""))
        for block in interleaved_blocks:
            wav.writeframesraw(np.rint(block * (gain * PCM16_SCALE)).astype(np.int16, order="C").tobytes())


def find_audio(folder: str | Path) -> list[Path]:
    """Every audio file under the folder, through links too, sorted. Hidden files and macOS litter are left out."""

    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: cannot be listed as a folder: {error.strerror}")

    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real_parent = os.path.realpath(parent)
        if real_parent in visited:
            folders.clear()
            continue
        visited.add(real_parent)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__MACOSX")
        found += (Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(AUDIO_SUFFIXES))
    return sorted(found, key=str)
