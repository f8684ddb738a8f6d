"""Reading the logs that Kaldi's launchers write."""

import os
import re
from pathlib import Path

_TAIL_BYTES = 8192
_FOOTER = re.compile(r"# Ended \(code (\d+)(; signal \d+)?\) at .*|# Finished at .* with status (\d+)")


def tail(log: Path, lines: int) -> list[str]:
    """The last lines; none if there is no such log."""
    try:
        with log.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            return stream.read().decode(errors="replace").splitlines()[-lines:]
    except FileNotFoundError:
        return []


def succeeded(log: Path) -> bool | None:
    """What the footer says; None for a task that never finished."""
    footer = _FOOTER.fullmatch("".join(tail(log, 1)))
    return None if footer is None else int(footer[1] or footer[3]) == 0 and not footer[2]
