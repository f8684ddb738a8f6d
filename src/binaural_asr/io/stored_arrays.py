"""Trained arrays on disk: NumPy's .npz with a format version, and never a pickle."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.errors import UserError

FORMAT_VERSION = 1


def save_arrays(path: Path, **arrays: Real) -> None:
    np.savez(path, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)


def load_arrays(path: Path, *names: str) -> list[Real]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            if (version := int(stored["format_version"])) > FORMAT_VERSION:
                raise UserError(f"{path}: format {version} needs a later release of binaural-asr")
            return [stored[name] for name in names]
    except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
        raise UserError(f"{path}: missing or damaged ({error}); train the system again") from None
