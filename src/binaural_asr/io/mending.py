"""Mending a data directory in place, as Kaldi's fix_data_dir.sh does."""

import itertools
import shutil
from pathlib import Path
from typing import NamedTuple

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import PARTIAL_TABLES, key_kind, table_names, write_data_dir
from binaural_asr.io.kaldi_checks import check_speaker_order
from binaural_asr.io.tables import Table, place_of, table_entries


class Mended(NamedTuple):
    kept: list[str]
    dropped: list[str]
    backup: Path


def fix_data_dir(folder: Path) -> Mended:
    """Sort and tidy every table, and keep the utterances that all of them cover. The old tables are backed up."""
    names = table_names(folder)
    if "utt2spk" not in names:
        raise UserError(f"{folder / 'utt2spk'}: no such file")
    tables = {name: _read_without_repeats(folder / name) for name in names if name != "spk2utt"}
    kinds = {name: key_kind(name, "segments" in tables) for name in tables}

    def key(utterance: str, kind: str) -> str:
        recording = tables.get("segments", {}).get(utterance, "").partition(" ")[0]
        return {"utterance": utterance, "speaker": tables["utt2spk"][utterance], "recording": recording}[kind]

    complete = [name for name in tables if name not in PARTIAL_TABLES]
    kept = [utt for utt in tables["utt2spk"] if all(key(utt, kinds[name]) in tables[name] for name in complete)]
    if not kept:
        raise UserError(f"{folder}: no utterance is in every table; nothing was changed")
    known = {utterance for name in tables if kinds[name] == "utterance" for utterance in tables[name]}
    mended = {}
    for name, table in tables.items():
        keys = {key(utterance, kinds[name]) for utterance in kept}
        mended[name] = {each: value for each, value in table.items() if each in keys}
    check_speaker_order(folder, mended["utt2spk"])

    backup = next(path for number in itertools.count(1) if not (path := folder / ".backup" / str(number)).exists())
    backup.mkdir(parents=True)
    for name in names:
        shutil.copyfile(folder / name, backup / name)
    write_data_dir(folder, mended)
    return Mended(kept, sorted(known.difference(kept)), backup)


def _read_without_repeats(path: Path) -> Table:
    """A repeated line is dropped. Two values for one key are refused, since either could be the right one."""
    table: Table = {}
    for line, key, value in table_entries(path):
        tidy = value if path.suffix == ".scp" else " ".join(value.split())
        if table.setdefault(key, tidy) != tidy:
            raise UserError(f"{path}:{line}: '{key}' has another value at {place_of(path, key)}; delete one of them")
    return dict(sorted(table.items()))
