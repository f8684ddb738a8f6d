"""Kaldi's tables: a key, then a value, on each line."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.text import parse_number, read_text, write_text

Table = dict[str, str]
Tables = dict[str, Table]


def table_entries(path: str | Path) -> Iterator[tuple[int, str, str]]:
    """Line number, key and value, in the file's order. The value keeps its inner spaces and may be empty."""
    # Joining files that each have a byte order mark leaves marks in the middle.
    for number, line in enumerate(read_text(path).replace("\ufeff", "").split("\n"), start=1):
        fields = line.split(None, 1)
        if fields:
            yield number, fields[0], fields[1].rstrip() if len(fields) == 2 else ""


def read_table(path: str | Path) -> Table:
    """Sorted by key, so that the order of the lines never matters."""
    table: Table = {}
    for number, key, value in table_entries(path):
        if key in table:
            raise UserError(f"{path}:{number}: '{key}' is listed twice; it is also at {place_of(path, key)}")
        table[key] = value
    return dict(sorted(table.items()))


def place_of(path: str | Path, key: str) -> str:
    """`file:line` of a key, to begin a message with."""
    return next((f"{path}:{number}" for number, found, _ in table_entries(path) if found == key), str(path))


def write_table(path: str | Path, table: Mapping[str, object]) -> None:
    """In Kaldi's order: code points sort as the bytes of UTF-8 do."""
    lines = [f"{key} {table[key]}".rstrip(" ") for key in sorted(table)]
    for key, line in zip(sorted(table), lines, strict=True):
        if key.split() != [key] or "\n" in line or "\r" in line:
            raise UserError(f"{path}: {line!r} cannot go in a table: an id has no spaces, and a value no line breaks")
    write_text(path, "".join(line + "\n" for line in lines))


def parse_segment(value: str) -> tuple[str, float, float]:
    """The recording, start and end (s) in a line of `segments`. An end of -1 is the recording's."""
    fields = value.split()
    if len(fields) != 3:
        raise UserError("expected four fields: utterance, recording, start and end in seconds")
    start_s, end_s = parse_number(fields[1], "start"), parse_number(fields[2], "end")
    if start_s < 0 or (end_s <= start_s and end_s != -1):
        raise UserError(f"from {start_s:g} to {end_s:g} s: the start must be at least 0, and the end later or -1")
    return fields[0], start_s, end_s
