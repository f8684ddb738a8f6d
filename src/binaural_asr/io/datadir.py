"""Kaldi data directories: a folder of tables about the same utterances."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from binaural_asr.errors import UserError
from binaural_asr.io.tables import Table, Tables, place_of, read_table, write_table

if TYPE_CHECKING:
    from binaural_asr.grammar import Grammar

__all__ = ["Table", "Tables", "import_data_dir", "read_data_dir", "read_table", "write_data_dir", "write_table"]

_TABLE_NAME = re.compile(r"text|segments|mixtures|\w+_text|\w+\.scp|(utt|spk|reco)2\w+")
PARTIAL_TABLES = ("reference.scp",)


def table_names(folder: Path) -> list[str]:
    if not folder.is_dir():
        raise UserError(f"{folder}: not a folder; expected a Kaldi data directory with wav.scp, text and utt2spk")
    return sorted(path.name for path in folder.iterdir() if _TABLE_NAME.fullmatch(path.name))


def key_kind(name: str, has_segments: bool) -> str:
    """What a table's keys are: "speaker", "recording" or "utterance"."""
    if name.startswith("spk2") or name == "cmvn.scp":
        return "speaker"
    return "recording" if has_segments and (name == "wav.scp" or name.startswith("reco2")) else "utterance"


def spk2utt(utt2spk: Mapping[str, str]) -> Table:
    utterances: dict[str, list[str]] = {}
    for utterance in sorted(utt2spk):
        utterances.setdefault(utt2spk[utterance], []).append(utterance)
    return {speaker: " ".join(utterances[speaker]) for speaker in sorted(utterances)}


def read_data_dir(folder: str | Path) -> Tables:
    """Every table by name, each covering all utterances or speakers. spk2utt is derived from utt2spk."""
    folder = Path(folder)
    return _read_tables(folder, table_names(folder))


def _read_tables(folder: Path, names: Iterable[str]) -> Tables:
    tables = {name: read_table(folder / name) for name in names if name != "spk2utt"}
    utt2spk = tables.get("utt2spk")
    if not utt2spk:
        raise UserError(f"{folder / 'utt2spk'}: missing or empty; it needs a line 'UTTERANCE SPEAKER' per utterance")
    for utterance, speaker in utt2spk.items():
        if len(speaker.split()) != 1:
            raise UserError(f"{place_of(folder / 'utt2spk', utterance)}: expected two fields, utterance and speaker")
    for name, table in tables.items():
        kind = key_kind(name, "segments" in tables)
        if kind == "utterance" and (extra := table.keys() - utt2spk.keys()):
            raise UserError(f"{place_of(folder / name, min(extra))}: '{min(extra)}' is missing from utt2spk")
        if kind != "recording" and name not in PARTIAL_TABLES:
            for utterance, speaker in utt2spk.items():
                if (key := speaker if kind == "speaker" else utterance) not in table:
                    raise UserError(f"{place_of(folder / 'utt2spk', utterance)}: '{key}' is missing from {name}")
    return tables | {"spk2utt": spk2utt(utt2spk)}


def write_data_dir(folder: str | Path, tables: Mapping[str, Mapping[str, str]]) -> None:
    """Write the tables, and spk2utt as the inverse of utt2spk."""
    for name, table in {**tables, "spk2utt": spk2utt(tables["utt2spk"])}.items():
        write_table(Path(folder, name), table)


def import_data_dir(source: str | Path, out: str | Path, grammar: Grammar, channels: int | None) -> Tables:
    """Check a user's data directory and write a clean copy; see `taming.tame`. The source is left untouched.

    Segments and pipes become files under `out`/audio, which wav.scp names, so `out` must not move afterwards.
    """
    from binaural_asr.io.taming import tame

    source, out = Path(source), Path(out).absolute()
    if out.resolve() == source.resolve():
        raise UserError(f"{source}: a data directory cannot be imported into itself; choose another work directory")
    # Features are made anew, and recordings give way to utterances.
    derived = re.compile(r"(feats|cmvn|vad)\.scp|utt2dur|utt2num_frames|utt2features|reco2\w+")
    names = [name for name in table_names(source) if not derived.fullmatch(name)]
    if missing := sorted({"wav.scp", "text", "utt2spk"}.difference(names)):
        raise UserError(
            f"{source}: has no {' and no '.join(missing)}; a data directory needs wav.scp, text and utt2spk"
        )
    tables = tame(source, _read_tables(source, names), out / "audio", grammar, channels)
    write_data_dir(out, tables)
    return tables | {"spk2utt": spk2utt(tables["utt2spk"])}
