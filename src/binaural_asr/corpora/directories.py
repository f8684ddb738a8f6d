"""What a prepared part is written as: data directories, and a description for the results page."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from binaural_asr.arrays import RATE
from binaural_asr.io.audio import probe_audio, require_channels
from binaural_asr.io.datadir import Tables, write_data_dir
from binaural_asr.io.text import write_text

FORMAT_VERSION = 1

Row = dict[str, str]
"""One utterance's value in each table."""
Rows = dict[str, Row]


@dataclass(frozen=True)
class Description:
    title: str
    notes: tuple[str, ...] = ()
    full_challenge: bool = False

    def write(self, out: Path, synthetic: bool) -> None:
        fields = {"version": FORMAT_VERSION, "synthetic": synthetic} | asdict(self)
        write_text(out / "description.json", json.dumps(fields, indent=2) + "\n")


def write_rows(folder: Path, rows: Rows, spk2gender: Mapping[str, str] | None = None) -> None:
    tables: Tables = defaultdict(dict)
    for utterance, row in rows.items():
        for name, value in row.items():
            tables[name][utterance] = value
    write_data_dir(folder, {**tables, "spk2gender": spk2gender} if spk2gender else tables)


def rows_of(tables: Tables) -> Rows:
    """The tables about utterances, with utt2dur added."""
    names = [name for name in tables if not name.startswith("spk2")]
    return {
        utterance: {name: tables[name][utterance] for name in names if utterance in tables[name]} | audio_row(path)
        for utterance, path in tables["wav.scp"].items()
    }


def audio_row(path: str | Path, channels: int | None = None) -> Row:
    """wav.scp and utt2dur for a file whose header is checked here."""
    info = probe_audio(Path(path))
    require_channels(path, info.channels, channels)
    return {"wav.scp": str(path), "utt2dur": duration(info.samples)}


def duration(samples: int) -> str:
    """Seconds, exact to the sample."""
    return str(samples / RATE)


def samples_in(duration_s: str) -> int:
    return round(float(duration_s) * RATE)


def snr_value(snr_db: float) -> str:
    """As utt2snr has it: `inf` is noise-free, `nan` unknown."""
    return f"{snr_db + 0.0:g}"


def snr_id(name: str, snr_db: float) -> str:
    """The id of a sentence or scene at one SNR, spelt as CHiME's folders are: s01-bgaa9a-m6dB."""
    return f"{name}-{snr_value(snr_db).replace('-', 'm')}dB"
