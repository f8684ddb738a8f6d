"""Running Kaldi's programs. No shell is involved, and files are named relative to the folder in which they run."""

import logging
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from binaural_asr.errors import UserError

log = logging.getLogger(__name__)

REQUIRED = (
    "add-self-loops",
    "copy-transition-model",
    "fstarcsort",
    "fstcompile",
    "fstcomposecontext",
    "fsttablecompose",
    "gmm-acc-stats-ali",
    "gmm-copy",
    "gmm-est",
    "gmm-est-map",
    "gmm-init-mono",
    "gmm-mixup",
    "latgen-faster-mapped",
    "lattice-1best",
    "lattice-align-words",
    "lattice-to-fst",
    "make-h-transducer",
    "nbest-to-ctm",
)

Feed = Callable[[IO[bytes]], object]


def run(folder: Path, *commands: str, stdin: bytes | Feed = b"") -> bytes:
    """Pass `stdin` through the commands in turn and return the last one's output.

    Each command is split at spaces, so it holds only our own names and numbers, never a user's.
    """
    for command in commands:
        stdin = _run(folder, command.split(), stdin)
    assert isinstance(stdin, bytes)
    return stdin


@contextmanager
def scratch_links(**targets: Path) -> Iterator[Path]:
    """A temporary folder with links to the targets. Kaldi gives | : and , in a path meanings of their own."""
    with tempfile.TemporaryDirectory() as name:
        for link, target in targets.items():
            (Path(name) / link).symlink_to(target.resolve())
        yield Path(name)


def _run(folder: Path, argv: list[str], stdin: bytes | Feed) -> bytes:
    log.debug("%s", " ".join(argv))
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        try:
            process = subprocess.Popen(argv, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=messages)
        except FileNotFoundError as error:
            raise UserError(f"{error.filename} was not found; 'binaural-asr doctor' checks the set-up") from None
        # A program that stops reading has failed, and its own message says why.
        with suppress(BrokenPipeError), process:
            assert process.stdin
            process.stdin.write(stdin) if isinstance(stdin, bytes) else stdin(process.stdin)
        process.wait()
        messages.seek(0)
        lines = messages.read().decode(errors="replace").splitlines()
        if process.returncode:
            causes = [line for line in lines if line.startswith(("ERROR", "FATAL"))] or lines
            raise UserError(
                "\n".join([f"{argv[0]} failed with status {process.returncode} in {folder}:", *causes[-5:]])
            )
        log.debug("%s", "\n".join(lines[-2:]))
        output.seek(0)
        return output.read()
