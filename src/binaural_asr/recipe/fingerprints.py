"""Digests of what an output depends on: files, code and programs."""

import hashlib
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from binaural_asr.errors import UserError

PACKAGE = Path(__file__).resolve().parent.parent
LIBRARIES = "binaural-asr", "numpy", "scipy", "numba", "soundfile", "espeakng-loader"
DATA_SUFFIXES = ".html", ".css", ".js"
_IMPORT = re.compile(r"^\s*from binaural_asr([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """By name, size and time of change: reading a corpus would take longer than a rerun may."""
    states = []
    for path in sorted(map(str, paths)):
        try:
            status = Path(path).stat()
            states.append((path, status.st_size, status.st_mtime_ns))
        except OSError:
            states.append((path, -1, -1))  # The step that reads it says what is wrong.
    return digest(states)


@cache
def code_digest(module: str) -> str:
    """Of a module of this package, such as "recipe.stages.train", and of all those that it imports, however deep."""
    modules = [module]
    for name in modules:
        modules += (imported for imported in _source(name)[1] if imported not in modules)
    folders = {_modules()[name].parent for name in modules} - {PACKAGE}
    return digest(sorted((name, _source(name)[0]) for name in modules), sorted(map(_data_digest, folders)))


@cache
def _data_digest(folder: Path) -> str:
    """Of the files beside the code, such as page templates."""
    return digest([path.read_bytes() for path in sorted(folder.rglob("*.*")) if path.suffix in DATA_SUFFIXES])


@cache
def _source(module: str) -> tuple[str, list[str]]:
    """The digest of a module's text, and the modules that it imports."""
    text = _modules()[module].read_text(encoding="utf-8")
    names = []
    for parent, children in _IMPORT.findall(text):
        names += [parent[1:], *(f"{parent}.{child}"[1:] for child in re.findall(r"\w+", children))]
    return digest(text), [name for name in dict.fromkeys(names) if name in _modules()]


@cache
def _modules() -> dict[str, Path]:
    return {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}


@cache
def versions() -> dict[str, str]:
    """Of Kaldi and of the libraries that compute."""
    if not shutil.which("gmm-copy"):
        raise UserError("Kaldi's programs are not on PATH; 'binaural-asr doctor' says how to mend that")
    # Kaldi's programs have no --version, but they sign their messages with it.
    failure = subprocess.run(["gmm-copy", "-", "-"], input="", capture_output=True, text=True, check=False).stderr
    if not (kaldi := re.search(r"gmm-copy\[([^\]]+)\]", failure)):
        raise UserError(f"Kaldi's gmm-copy does not run; 'binaural-asr doctor' checks the set-up:\n{failure}")
    return {"Kaldi": kaldi[1]} | {name: version(name) for name in LIBRARIES}
