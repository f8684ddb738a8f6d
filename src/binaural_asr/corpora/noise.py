"""A folder of noise recordings, divided so that train, devel and test share no sample."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from binaural_asr.arrays import Real, seeded_rng
from binaural_asr.corpora.layouts import PARTS, Part
from binaural_asr.corpora.mixtures import NoiseRecordings
from binaural_asr.errors import UserError
from binaural_asr.io.audio import find_audio, probe_audio, read_excerpt

FIFTHS = {"train": (0, 3), "devel": (3, 4), "test": (4, 5)}


class Stretch(NamedTuple):
    """The samples of a recording that belong to one part."""

    path: Path
    channels: int
    start: int
    samples: int
    whole: bool


def training_noise(folder: Path | None, speech_folders: Iterable[Path]) -> NoiseRecordings | None:
    """For corpora whose devel and test sets are given: all of the folder, or its train/ if it has the three parts."""
    if folder is None:
        return None
    refuse_speech_within(folder, speech_folders)
    return NoiseRecordings(_recordings(folder / "train" if _is_divided(folder) else folder))


def refuse_speech_within(folder: Path, speech_folders: Iterable[Path]) -> None:
    for speech in speech_folders:
        if speech.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"--noise {folder}: holds the speech in {speech}; give a folder of background noise alone")


def noise_for_part(folder: Path, part: Part, seed: int) -> list[Stretch]:
    """The part's own sub-folder if there are all three; else, in each folder, whole files or (of few) spans of time."""
    if _is_divided(folder):
        return [_stretch(path) for path in _recordings(folder / part)]
    first, last = FIFTHS[part]
    folders = defaultdict(list)
    for path in _recordings(folder):
        folders[path.parent].append(path)
    stretches = []
    for paths in folders.values():
        if len(paths) < 5:
            stretches += [_stretch(path, first, last) for path in paths]
        else:
            paths.sort(key=lambda path: seeded_rng("noise", seed, path.name).random())
            stretches += map(_stretch, paths[len(paths) * first // 5 : len(paths) * last // 5])
    return stretches


class MonoSounds:
    """Draws a folder, a recording in it, then an excerpt, so that many short clips do not crowd out a few long ones."""

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        folders = sorted({stretch.path.parent for stretch in stretches})
        self._kinds = [[stretch for stretch in stretches if stretch.path.parent == folder] for folder in folders]

    def __call__(self, rng: np.random.Generator, samples: int) -> Real:
        kind = self._kinds[rng.integers(len(self._kinds))]
        stretch = kind[rng.integers(len(kind))]
        samples = min(samples, stretch.samples)
        return read_excerpt(stretch.path, stretch.start + int(rng.integers(stretch.samples - samples + 1)), samples)[0]


def _is_divided(folder: Path) -> bool:
    return all((folder / part).is_dir() for part in PARTS)


def _recordings(folder: Path) -> list[Path]:
    if not (paths := find_audio(folder.absolute())):
        raise UserError(f"{folder}: holds no audio; expected recordings of background noise")
    return paths


def _stretch(path: Path, first_fifth: int = 0, last_fifth: int = 5) -> Stretch:
    channels, samples = probe_audio(path)
    if channels > 2:
        raise UserError(f"{path}: has {channels} channels, but noise must have 1 or 2")
    start, stop = samples * first_fifth // 5, samples * last_fifth // 5
    return Stretch(path, channels, start, stop - start, stop - start == samples)
