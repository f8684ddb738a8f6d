"""Kaldi's archives of matrices."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO

import kaldiio
from kaldiio.matio import read_matrix_or_vector

from binaural_asr.arrays import Real
from binaural_asr.errors import UserError


def write_matrix(archive: IO[bytes], key: str, matrix: Real) -> None:
    kaldiio.save_ark(archive, {key: matrix})


def append_matrix(archive: IO[bytes], key: str, matrix: Real) -> str:
    """Write to an open file and return the matrix's entry for an scp table."""
    offset = archive.tell() + len(key.encode()) + 1
    write_matrix(archive, key, matrix)
    return f"{archive.name}:{offset}"


def read_matrices(entries: Iterable[str]) -> Iterator[Real]:
    """The binary matrices that `path:offset` entries point to. kaldiio's own lookup would run pipes and pickles."""
    for path, places in groupby((entry.rpartition(":") for entry in entries), key=lambda place: place[0]):
        try:
            with Path(path).open("rb") as archive:
                for _, _, offset in places:
                    archive.seek(int(offset))
                    yield read_matrix_or_vector(archive)
        except (OSError, ValueError, AssertionError) as error:
            raise UserError(f"{path}: expected an archive of binary matrices, named as path:offset ({error})") from None


def save_matrix(path: Path, matrix: Real) -> None:
    with path.open("wb") as file:
        kaldiio.save_mat(file, matrix)


def load_matrix(path: Path) -> Real:
    return next(read_matrices([f"{path}:0"]))
