"""Run each program and load each library that the recipe needs, and say how to mend what fails."""

import argparse
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.kaldi.programs import REQUIRED

LIBRARIES = (
    "h5py",
    "jinja2",
    "kaldiio",
    "matplotlib",
    "numba",
    "pydantic",
    "scipy.signal",
    "soundfile",
    "tqdm",
    "yaml",
)

_TIMEOUT_S = 60
_SET_UP = "In the recipe's folder, run: utils/setup.sh && . ./path.sh"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Programs are looked for on PATH, so source the recipe's path.sh first."


def run(arguments: argparse.Namespace) -> None:
    kaldi_cure = f"{_SET_UP}. If tools/kaldi is damaged, delete it first."
    if kaldi_root := os.environ.get("KALDI_ROOT"):
        kaldi_cure = f"Finish building the Kaldi in KALDI_ROOT={kaldi_root}, or unset KALDI_ROOT. {_SET_UP}"
    healthy = [
        _report(
            f"Python {sys.version.split()[0]} and its libraries ({sys.executable})",
            {name: _library_fault(name) for name in LIBRARIES} | {"espeak-ng": _espeak_fault()},
            "Reinstall binaural-asr with pip; in a checkout, delete tools/venv and run utils/setup.sh.",
        ),
        _report(f"Kaldi ({_home(REQUIRED[0])})", {name: _program_fault(name) for name in REQUIRED}, kaldi_cure),
        _report(f"SoX ({_home('sox')})", {"sox": _program_fault("sox")}, _SET_UP),
    ]
    if _library_fault("torch"):
        print("absent  PyTorch, which only the neural systems need: utils/setup.sh --torch")
    else:
        print("ok      PyTorch")
    if not all(healthy):
        raise UserError("the set-up is incomplete; see above")


def _report(title: str, faults: dict[str, str | None], cure: str) -> bool:
    names_by_fault: dict[str, list[str]] = {}
    for name, fault in faults.items():
        if fault:
            names_by_fault.setdefault(fault, []).append(name)
    print(f"{'FAILED' if names_by_fault else 'ok':8}{title}")
    for fault, names in names_by_fault.items():
        print(f"{'':8}{', '.join(names)}: {fault}")
    if names_by_fault:
        print(f"{'':8}{cure}")
    return not names_by_fault


def _home(program: str) -> str:
    path = shutil.which(program)
    return str(Path(path).parent) if path else "not found"


def _program_fault(name: str) -> str | None:
    """A program works if it prints its usage; OpenFst's do so with status 1."""
    if not shutil.which(name):
        return "not on PATH"
    try:
        reply = subprocess.run(
            [name, "--help"], stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    output = reply.stdout + reply.stderr
    if reply.returncode in (0, 1) and "usage" in output.lower():
        return None
    return f"does not run (status {reply.returncode}) {output.strip()[-300:]}"


def _library_fault(name: str) -> str | None:
    try:
        import_module(name)
    except (ImportError, OSError, ValueError) as error:
        return str(error)
    return None


def _espeak_fault() -> str | None:
    if fault := _library_fault("espeakng_loader"):
        return fault
    return None if import_module("espeakng_loader").load_library() else "its shared library does not load"
