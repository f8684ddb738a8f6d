"""What audio headers promise. libsndfile silently returns part of a truncated file, so the promise is read here."""

import re
import struct
from typing import BinaryIO, NamedTuple

# Programs that write to a pipe cannot know the length, and put a number near 2^31 or 2^32 in its place.
_UNKNOWN_SIZES = (range(0x7FFE_0000, 0x8000_0001), range(0xFFFE_0000, 0x1_0000_0000))
_MAX_CHUNKS = 100


class WavLayout(NamedTuple):
    is_pcm16: bool
    channels: int
    rate_hz: int
    data_offset: int
    data_bytes: int

    @property
    def length_is_known(self) -> bool:
        return not any(self.data_bytes in sizes for sizes in _UNKNOWN_SIZES)


def wav_layout(stream: BinaryIO) -> WavLayout | None:
    """None unless the stream, which stands at its start, is a RIFF WAV file."""
    riff = stream.read(12)
    if riff[:4] != b"RIFF" or riff[8:] != b"WAVE":
        return None
    fields = b""
    for _ in range(_MAX_CHUNKS):
        chunk = stream.read(8)
        name, size, offset = chunk[:4], int.from_bytes(chunk[4:], "little"), stream.tell()
        if name == b"fmt ":
            fields = stream.read(16)
        elif name == b"data" and len(fields) == 16:
            tag, channels, rate_hz, _, _, bits = struct.unpack("<HHIIHH", fields)
            return WavLayout(tag == 1 and bits == 16, channels, rate_hz, offset, size)
        stream.seek(offset + size + size % 2)
    return None


def mend_piped_wav(stream: BinaryIO) -> None:
    """Give a WAV stream that came through a pipe its true length."""
    total_bytes = stream.seek(0, 2)
    stream.seek(0)
    layout = wav_layout(stream)
    if layout is not None:
        stream.seek(layout.data_offset + layout.data_bytes + layout.data_bytes % 2)
        chunk = stream.read(8)
        size = int.from_bytes(chunk[4:], "little")
        metadata_follows = re.fullmatch(rb"[\w ]{4}", chunk[:4]) and stream.tell() + size <= total_bytes
        if not metadata_follows and not 0 <= total_bytes - layout.data_offset - layout.data_bytes <= 1:
            for position, true_size in (4, total_bytes - 8), (layout.data_offset - 4, total_bytes - layout.data_offset):
                stream.seek(position)
                stream.write(min(true_size, 2**32 - 1).to_bytes(4, "little"))
    stream.seek(0)


def sphere_frames(stream: BinaryIO) -> int:
    """The length that a NIST SPHERE header states; 0 if it states none."""
    stream.seek(0)
    count = re.search(rb"\nsample_count -i (\d{1,18})", stream.read(1024))
    return int(count[1]) if count else 0


def log_shows_truncation(libsndfile_log: str) -> bool:
    """For the rarer containers (AIFF, AU, RF64, W64), libsndfile's own log says when the data fall short."""
    sizes = re.findall(r"(?:SSND|data|Data [Ss]ize|[Rr]iff(?: size)?) *: (\d+) \(should be (\d+)\)", libsndfile_log)
    return any(int(promised) > int(found) for promised, found in sizes)
