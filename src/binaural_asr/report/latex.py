"""Tables as LaTeX, to \\input into a paper."""

import re
from collections.abc import Sequence

from binaural_asr.report.document import Strong, Table

PREAMBLE_NOTE = r"% Needs \usepackage{booktabs,graphicx}"
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # After \\ or \midrule, a [ or * would be read as part of the command. A ` would make ! and ? Spanish.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "†": r"\dag{}",
    }
)


def render_latex(tables: Sequence[Table], note: str) -> str:
    """The note ends each caption. A table that is wider than the text is scaled down."""
    return "\n\n".join([PREAMBLE_NOTE, *(_table(table, note) for table in tables)]) + "\n"


def _table(table: Table, note: str) -> str:
    def line(row: Sequence[str]) -> str:
        return "    " + " & ".join(map(_escape, row)) + r" \\"

    alignment = "".join("l" if column in table.text_columns else "r" for column in range(len(table.header)))
    return "\n".join(
        [
            r"\begin{table*}",
            r"  \centering",
            rf"  \caption{{{_escape(f'{table.caption}. {note}')}}}",
            r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"  \begin{{tabular}}{{{alignment}}}",
            r"    \toprule",
            line(table.header),
            r"    \midrule",
            *map(line, table.rows),
            r"    \bottomrule",
            r"  \end{tabular}}",
            r"\end{table*}",
        ]
    )


def _escape(text: str) -> str:
    line = "".join(filter(str.isprintable, " ".join(text.split()))).translate(ESCAPES)
    line = re.sub(r"(?<![^ (])-(?=\d)", "$-$", line)  # a minus sign
    line = re.sub(r"-(?=-)", "-{}", line)  # no dash
    return rf"\textbf{{{line}}}" if isinstance(text, Strong) else line
