"""A document as Markdown, and a table as plain text."""

import re
from collections.abc import Sequence

from binaural_asr.report.document import Block, Code, Document, Figure, Strong, Table


def render_markdown(document: Document) -> str:
    parts = [f"# {_escape(document.title)}", *map(_block, document.summary)]
    for section in document.sections:
        if not section.html_only:
            parts += [f"## {_escape(section.title)}", *map(_block, section.blocks)]
    return "\n\n".join(parts) + "\n"


def render_plain(table: Table) -> str:
    lines = _padded([table.header, *table.rows], table.text_columns)
    return "\n".join([table.caption, *("  ".join(cells).rstrip() for cells in lines)])


def _block(block: Block) -> str:
    if isinstance(block, Table):
        header, *rows = _padded([list(map(_escape, row)) for row in [block.header, *block.rows]], block.text_columns)
        dashes = ["-" * max(len(cell) - 1, 1) for cell in header]
        rule = [f":{line}" if column in block.text_columns else f"{line}:" for column, line in enumerate(dashes)]
        return "\n".join([_escape(block.caption), "", *(f"| {' | '.join(row)} |" for row in [header, rule, *rows])])
    if isinstance(block, Figure):
        return f"![{block.name}]({block.name}.png)\n\n{_escape(block.caption)}"
    if isinstance(block, Code):
        return "\n".join(f"    {line}" for line in block.text.splitlines())
    if isinstance(block, str):
        return _escape(block)
    raise TypeError(f"Markdown cannot hold a {type(block).__name__}")


def _escape(text: str) -> str:
    line = re.sub(r"[\\`*_\[\]|~$#&]|<(?![\d ])", r"\\\g<0>", " ".join(text.split()))
    line = re.sub(r"^(?:>|[-+](?=[ -]))|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )", r"\\\g<0>", line)  # a quotation or a list
    return f"**{line}**" if line and isinstance(text, Strong) else line


def _padded(rows: Sequence[Sequence[str]], text_columns: Sequence[int]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [cell.ljust(widths[at]) if at in text_columns else cell.rjust(widths[at]) for at, cell in enumerate(row)]
        for row in rows
    ]
