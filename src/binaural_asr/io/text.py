"""Text and CSV files, as editors and spreadsheets save them."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from binaural_asr.errors import UserError
from binaural_asr.io.files import replacing

MAX_TEXT_BYTES = 256 * 2**20
MAX_LINES_ABOVE_HEADER = 20

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_FORMULA_START = re.compile(r"'*[=+\-@\t\r]")


def read_text(path: str | Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file without its byte order mark, every line end made a line feed."""
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise UserError(f"{path}: larger than the limit of {max_bytes / 2**20:g} MiB")
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}:{line}: not UTF-8 text; save the file with the encoding UTF-8") from None


def read_json(path: str | Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid JSON: {error}") from None


def write_text(path: str | Path, text: str) -> None:
    with replacing(Path(path)) as stream:
        stream.write(text.encode())


def parse_number(text: str, place: str) -> float:
    """A finite decimal number; `place` begins the message if it is not one."""
    plain = text.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise UserError(f"{place}: '{text}' is not a number such as -6 or 0.25")
    return float(plain)


class Row(dict[str, str]):
    """The cells of one CSV line by column name."""

    line: int
    place: str
    """`file:line`, to begin a message with."""
    decimal_comma: bool

    def number(self, column: str) -> float:
        cell = self[column]
        return parse_number(cell.replace(",", ".") if self.decimal_comma else cell, f"{self.place}: column {column}")


def read_csv(path: str | Path, required: Sequence[str]) -> list[Row]:
    """The rows under the first line that names every required column. Column names come back in lower case.

    Commas, semicolons or tabs may separate the cells; empty rows are skipped.
    """
    lines = read_text(path).split("\n")
    header_line, delimiter, columns = _find_header(path, lines, required)
    reader = csv.reader(
        (line + "\n" for line in lines[header_line:]), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows = []
    try:
        for raw_cells in reader:
            cells = [_unguard(cell.strip()) for cell in raw_cells]
            if not any(cells):
                continue
            padded = cells + [""] * (len(columns) - len(cells))
            row = Row((name, cell) for name, cell in zip(columns, padded, strict=False) if name)
            row.line = header_line + reader.line_num
            row.place = f"{path}:{row.line}"
            row.decimal_comma = delimiter != ","
            if any(cells[len(columns) :]):
                raise UserError(f"{row.place}: {len(cells)} cells, but the header has {len(columns)}")
            rows.append(row)
    except csv.Error as error:
        raise UserError(f"{path}:{header_line + reader.line_num}: not valid CSV: {error}") from None
    return rows


def _find_header(path: str | Path, lines: Sequence[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its column names."""
    for number, line in enumerate(lines[: MAX_LINES_ABOVE_HEADER + 1], start=1):
        for delimiter in sorted(",;\t", key=line.count, reverse=True):
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
            columns = [_unguard(cell.strip()).lower() for cell in cells]
            named = [name for name in columns if name]
            if named and set(required) <= set(named):
                if len(set(named)) < len(named):
                    raise UserError(f"{path}:{number}: two columns have the same name")
                return number, delimiter, columns
    raise UserError(f"{path}:1: expected a header line with the columns {', '.join(required)}")


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_csv` takes off."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_guard, row) for row in (header, *rows))
    write_text(path, text.getvalue())


def _guard(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA_START.match(cell) else cell
