"""A user's own front end, run from the copy of its files that a system's folder holds."""

import inspect
import runpy
import subprocess
import sys
import tempfile
import traceback
from annotationlib import Format
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from binaural_asr.arrays import RATE, Audio
from binaural_asr.errors import UserError
from binaural_asr.io.audio import read_audio, write_audio
from binaural_asr.io.audio_source import MAX_CHANNELS
from binaural_asr.settings.plugins import CommandSettings, FunctionSettings
from binaural_asr.spatial import Context

PLUGIN_FOLDER = "plugin"
LENGTH_TOLERANCE_S = 0.5


class FunctionFrontEnd:
    def __init__(self, settings: FunctionSettings, folder: Path) -> None:
        self.settings, self.folder = settings, (folder / PLUGIN_FOLDER).resolve()
        self.modules: dict[str, ModuleType] = {}
        file, _, name = settings.function.rpartition(":")
        self.script = self.folder / Path(file).name
        with self._users_code():
            self.function = runpy.run_path(str(self.script), run_name=self.script.stem)[name]
            # Annotations may name types that are imported only for a type checker.
            signature = inspect.signature(self.function, annotation_format=Format.STRING)
            self.takes_context = "context" in signature.parameters

    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        audio = np.concatenate(list(blocks), axis=1)
        options = self.settings.options | ({"context": context} if self.takes_context else {})
        with self._users_code():
            enhanced = self.function(audio, **options)
        yield _checked(enhanced, audio.shape[1], self.settings.function)

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        """Two front ends in one process may each have a `helpers.py`, so their modules are kept apart."""
        sys.path.insert(0, str(self.folder))
        sys.modules.update(self.modules)
        known = sys.modules.keys() - self.modules.keys()
        try:
            with chdir(self.folder):
                yield
        except Exception as error:
            frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if str(self.folder) in frame.filename
            ]
            places = "".join(f"\n  at {Path(frame.filename).name}:{frame.lineno}: {frame.line}" for frame in frames)
            raise UserError(f"{self.settings.function} failed: {type(error).__name__}: {error}{places}") from error
        finally:
            sys.path.remove(str(self.folder))
            for name in sys.modules.keys() - known:
                if str(self.folder) in str(getattr(sys.modules[name], "__spec__", "")):
                    self.modules[name] = sys.modules.pop(name)


class CommandFrontEnd:
    def __init__(self, settings: CommandSettings, folder: Path) -> None:
        self.command, self.folder = settings.command, folder / PLUGIN_FOLDER

    def enhance(self, blocks: Iterable[Audio], context: Context) -> Iterator[Audio]:
        audio, name = np.concatenate(list(blocks), axis=1), " ".join(self.command)
        with tempfile.TemporaryDirectory() as scratch:
            source, target = Path(scratch, "input.wav"), Path(scratch, "output.wav")
            write_audio(source, audio)
            argv = list(self.command)
            for field, value in ("input", source), ("output", target), ("azimuth", context.start_azimuth_deg):
                argv = [word.replace(f"{{{field}}}", str(value)) for word in argv]
            folder = self.folder if self.folder.is_dir() else scratch
            try:
                done = subprocess.run(argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
            except OSError as error:
                raise UserError(f"'{name}' cannot be run: {error.strerror}") from None
            if done.returncode or not target.exists():
                fault = f"failed with status {done.returncode}" if done.returncode else "wrote no {output} file"
                raise UserError(f"'{name}' {fault}\n{done.stderr.decode(errors='replace')[-2000:]}".rstrip())
            enhanced = read_audio(target)
        yield _checked(enhanced, audio.shape[1], f"'{name}'")


def _checked(output: Any, samples: int, name: str) -> Audio:
    """As (channels, samples); the few samples that a transform adds or loses at the end are made up for."""
    audio = np.atleast_2d(output)
    if audio.ndim != 2 or audio.dtype.kind != "f" or not 0 < len(audio) <= MAX_CHANNELS:
        raise UserError(f"{name} must give real (channels, samples) floats, not {audio.dtype} of shape {audio.shape}")
    if abs(audio.shape[1] - samples) > LENGTH_TOLERANCE_S * RATE:
        raise UserError(f"{name} gave {audio.shape[1]} samples for {samples}; the rate must stay {RATE} Hz")
    if not np.isfinite(audio).all():
        raise UserError(f"{name} gave samples that are NaN or infinite")
    return np.pad(audio[:, :samples], [(0, 0), (0, max(samples - audio.shape[1], 0))]).astype(np.float32)
