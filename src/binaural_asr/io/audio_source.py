"""Opening a file or a wav.scp pipe, and refusing what is damaged or beyond the limits."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from binaural_asr.arrays import Audio
from binaural_asr.errors import UserError
from binaural_asr.io.audio_headers import WavLayout, log_shows_truncation, mend_piped_wav, sphere_frames, wav_layout

MAX_CHANNELS = 64
MAX_HOURS = 12
MIN_RATE_HZ = 8_000
MAX_RATE_HZ = 384_000
MAX_PIPE_BYTES = 2**32
PCM16_SCALE = 32768


class Source(NamedTuple):
    """An open recording at its own rate."""

    channels: int
    rate_hz: int
    frames: int
    read: Callable[[int, int], Audio]
    """From the first frame and the number of frames to (channels, frames)."""


def is_pipe(entry: str | Path) -> bool:
    return isinstance(entry, str) and entry.rstrip().endswith("|")


@contextmanager
def open_source(entry: str | Path) -> Iterator[Source]:
    try:
        with _run_pipe(str(entry)) if is_pipe(entry) else Path(entry).open("rb") as stream:
            layout = wav_layout(stream)
            file_bytes = stream.seek(0, os.SEEK_END)
            if layout and layout.length_is_known and layout.data_offset + layout.data_bytes > file_bytes:
                raise _truncated(entry)
            if layout and layout.data_bytes == 0:
                raise UserError(f"{entry}: the header says that there are no samples")
            if layout and layout.is_pcm16 and layout.channels:
                yield _within_limits(entry, _pcm16_source(stream, layout, file_bytes))
            else:
                with _libsndfile_source(entry, stream, is_wav=layout is not None) as source:
                    yield _within_limits(entry, source)
    except OSError as error:
        raise UserError(f"{entry}: {error.strerror}") from None


def _pcm16_source(stream: BinaryIO, layout: WavLayout, file_bytes: int) -> Source:
    """The corpora's own format, read with no decoder in between."""
    frame_bytes = 2 * layout.channels

    def read(first: int, count: int) -> Audio:
        stream.seek(layout.data_offset + first * frame_bytes)
        integers = np.frombuffer(stream.read(count * frame_bytes), "<i2").reshape(count, layout.channels)
        audio = integers.T.astype(np.float32, order="C")
        audio *= 1 / PCM16_SCALE
        return audio

    frames = min(layout.data_bytes, file_bytes - layout.data_offset) // frame_bytes
    return Source(layout.channels, layout.rate_hz, frames, read)


@contextmanager
def _libsndfile_source(entry: str | Path, stream: BinaryIO, is_wav: bool) -> Iterator[Source]:
    import soundfile

    def read(first: int, count: int) -> Audio:
        sound.seek(first)
        samples = sound.read(count, dtype="float32", always_2d=True)
        if len(samples) < count:
            raise _truncated(entry)
        if not np.isfinite(samples).all():
            raise UserError(f"{entry}: some samples are NaN or infinite")
        return np.ascontiguousarray(samples.T)

    promised_frames = sphere_frames(stream)
    stream.flush()
    os.lseek(stream.fileno(), 0, os.SEEK_SET)
    try:
        # libsndfile closes the descriptor when it refuses a file, so it gets its own.
        with soundfile.SoundFile(os.dup(stream.fileno())) as sound:
            if sound.format == "NIST" and sound.frames < promised_frames:
                raise _truncated(entry)
            if not is_wav and not is_pipe(entry) and log_shows_truncation(sound.extra_info):
                raise _truncated(entry)
            yield Source(sound.channels, sound.samplerate, sound.frames, read)
    except soundfile.LibsndfileError as error:
        raise UserError(
            f"{entry}: truncated, damaged or not WAV, FLAC or uncompressed SPHERE audio ({error.error_string.strip()})"
        ) from None


@contextmanager
def _run_pipe(entry: str) -> Iterator[BinaryIO]:
    """The command's output, in a temporary file so that it can be read in blocks."""
    command = ["bash", "-o", "pipefail", "-c", entry.rstrip().removesuffix("|")]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=messages) as process:
            assert process.stdout
            while block := process.stdout.read(2**20):
                output.write(block)
                if output.tell() > MAX_PIPE_BYTES:
                    process.kill()
                    raise UserError(f"{entry}: wrote more than the limit of {MAX_PIPE_BYTES // 2**30} GiB")
        if process.returncode or not output.tell():
            messages.seek(0)
            outcome = f"failed with status {process.returncode}" if process.returncode else "wrote no audio"
            raise UserError(
                f"the command '{entry}' {outcome}: {messages.read()[-2000:].decode(errors='replace').strip()}"
            )
        stream = cast(BinaryIO, output)
        mend_piped_wav(stream)
        yield stream


def _within_limits(entry: str | Path, source: Source) -> Source:
    if source.frames == 0:
        raise UserError(f"{entry}: the header says that there are no samples")
    if source.channels > MAX_CHANNELS:
        raise UserError(f"{entry}: {source.channels} channels; the limit is {MAX_CHANNELS}")
    if not MIN_RATE_HZ <= source.rate_hz <= MAX_RATE_HZ:
        raise UserError(
            f"{entry}: a sample rate of {source.rate_hz} Hz; the limits are {MIN_RATE_HZ} and {MAX_RATE_HZ}"
        )
    if source.frames > MAX_HOURS * 3600 * source.rate_hz:
        raise UserError(f"{entry}: its header states no length, or one above the limit of {MAX_HOURS} hours")
    return source


def _truncated(entry: str | Path) -> UserError:
    return UserError(f"{entry}: truncated: the header promises more samples than there are; copy the file again")
