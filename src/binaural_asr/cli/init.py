"""Copy the recipe into a new folder. Its run.sh uses the Python that runs this command, and fetches Kaldi itself."""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.recipe_folder import recipe_folder

RECIPE_PARTS = ("run.sh", "path.sh", "cmd.sh", "conf", "local", "steps", "utils", "docs")
"""The same as `force-include` in pyproject.toml."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that is empty or does not exist yet")


def run(arguments: argparse.Namespace) -> None:
    folder: Path = arguments.folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder; nothing was written")
    folder.mkdir(parents=True, exist_ok=True)
    recipe = recipe_folder()
    for part in RECIPE_PARTS:
        _copy(recipe / part, folder / part)
    _link_python(folder / "tools" / "venv" / "bin")
    print(f"The recipe is ready. Next: cd {shlex.quote(str(folder))} && ./run.sh")


def _copy(source: Path, target: Path) -> None:
    """Modes are set anew: installed files may be read-only, or have lost their executable bit."""
    if source.is_dir():
        target.mkdir()
        for child in source.iterdir():
            if child.name != "__pycache__":
                _copy(child, target / child.name)
    else:
        shutil.copyfile(source, target)
        if target.read_bytes().startswith(b"#!"):
            _make_executable(target)


def _link_python(folder: Path) -> None:
    """Stand-ins where path.sh looks for Python. A symbolic link would lose a virtual environment's packages."""
    folder.mkdir(parents=True)
    for name, options in ("python", ""), ("python3", ""), ("binaural-asr", " -m binaural_asr.cli"):
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)}{options} "$@"\n'
        (folder / name).write_text(script, encoding="utf-8")
        _make_executable(folder / name)


def _make_executable(path: Path) -> None:
    mode = path.stat().st_mode
    path.chmod(mode | (mode & 0o444) >> 2)
