"""Kaldi's strict rules for a data directory. They look only at the tables, never at the audio."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import read_data_dir, table_names
from binaural_asr.io.tables import Table, Tables, parse_segment, place_of, read_table, table_entries
from binaural_asr.io.text import parse_number

_MEND = "utils/fix_data_dir.sh can mend this"


def validate_data_dir(
    folder: Path, *, waived: Iterable[str] = (), speakers_sorted: bool = True, printable: bool = True
) -> Tables:
    """Raise at the first fault. `waived` names those of text, wav.scp and feats.scp that may be absent."""
    names = table_names(folder)
    for name in sorted({"utt2spk", "spk2utt", "text", "wav.scp", "feats.scp"}.difference(waived, names)):
        raise UserError(f"{folder / name}: no such file")
    for name in names:
        _check_layout(folder / name)
    tables = read_data_dir(folder)

    spk2utt = {speaker: " ".join(value.split()) for speaker, value in read_table(folder / "spk2utt").items()}
    if spk2utt != tables["spk2utt"]:
        raise UserError(f"{folder / 'spk2utt'}: not the inverse of utt2spk; {_MEND}")
    if speakers_sorted:
        check_speaker_order(folder, tables["utt2spk"])
    for name, table in tables.items():
        for key, value in table.items():
            if fault := _value_fault(name, value, printable):
                raise UserError(f"{place_of(folder / name, key)}: {key}: {fault}")
    for name in tables.keys() & {"cmvn.scp", "spk2gender", "spk2warp"}:
        _check_keys(folder / name, tables[name], spk2utt, "speaker")
    if "wav.scp" in tables:
        recordings = [value.split()[0] for value in tables["segments"].values()] if "segments" in tables else None
        for name in tables.keys() & {"wav.scp", "reco2dur", "reco2file_and_channel"}:
            _check_keys(folder / name, tables[name], recordings or tables["utt2spk"], "recording")
    return tables


def check_speaker_order(folder: Path, utt2spk: Table) -> None:
    previous = ""
    for utterance, speaker in utt2spk.items():
        if speaker < previous:
            raise UserError(
                f"{place_of(folder / 'utt2spk', utterance)}: sorted by utterance, the speaker '{speaker}' comes after"
                f" '{previous}'; begin each utterance's id with its speaker's and a '-'"
            )
        previous = speaker


def _check_layout(path: Path) -> None:
    """What `read_table` forgives but Kaldi does not."""
    previous, expected_line = "", 1
    for line, key, _ in table_entries(path):
        if line != expected_line:
            raise UserError(f"{path}:{expected_line}: an empty line; {_MEND}")
        if key < previous:
            raise UserError(f"{path}:{line}: '{key}' is out of order; {_MEND}")
        previous, expected_line = key, line + 1
    data = path.read_bytes()
    if stray := re.search(rb"\r|\xef\xbb\xbf|^[ \t]|[^\n]\Z", data, re.MULTILINE):
        line = data.count(b"\n", 0, stray.start()) + 1
        causes = {b"\r": "a carriage return", b"\xef\xbb\xbf": "a byte order mark"}
        cause = causes.get(stray[0], "a stray space" if stray[0].isspace() else "no newline at the end")
        raise UserError(f"{path}:{line}: {cause}; {_MEND}")
    if data.count(b"\n") >= expected_line:
        raise UserError(f"{path}:{expected_line}: an empty line; {_MEND}")


def _check_keys(path: Path, table: Table, expected: Iterable[str], kind: str) -> None:
    for key in sorted(table.keys() ^ set(expected)):
        raise UserError(f"{place_of(path, key)}: the {kind} '{key}' is {'unused' if key in table else 'missing'}")


def _is_warp(value: str) -> bool:
    return 0.5 < parse_number(value, "warp") < 1.5


def _is_duration(value: str) -> bool:
    return parse_number(value, "duration") > 0


_RULES: dict[str, tuple[Callable[[str], object], str]] = {
    "wav.scp": (lambda value: value and value[0] != "~", "a command, or a path that does not begin with ~"),
    "segments": (lambda value: parse_segment(value)[2] != -1, "an end after the start"),
    "spk2gender": (lambda value: value in ("m", "f"), "m or f"),
    "spk2warp": (_is_warp, "a number between 0.5 and 1.5"),
    "utt2warp": (_is_warp, "a number between 0.5 and 1.5"),
    "utt2dur": (_is_duration, "a positive number"),
    "reco2dur": (_is_duration, "a positive number"),
    "utt2num_frames": (re.compile("0*[1-9][0-9]*").fullmatch, "a positive whole number"),
    "reco2file_and_channel": (re.compile(r"\S+\s+[AB1]").fullmatch, "a file and the channel A or B"),
    "text": (
        lambda value: not re.search(r"[^\S \t]|(?<!\S)(<s>|</s>|#0)(?!\S)", value),
        "words with plain spaces between them, and none of <s>, </s> and #0",
    ),
}


def _value_fault(name: str, value: str, printable: bool) -> str | None:
    holds, expected = _RULES.get(name, (None, ""))
    try:
        if holds and not holds(value):
            return f"expected {expected}, not {value!r}"
    except UserError as error:
        return str(error)
    if name == "text" and printable and not value.replace("\t", " ").isprintable():
        return f"{value!r} holds a character that cannot be printed"
    return None
