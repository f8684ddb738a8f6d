"""The audio files that enhance, track and recognize are given, and where their results go."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.audio import find_audio, probe_audio, read_blocks
from binaural_asr.io.tracks import read_tracks
from binaural_asr.systems.running import Recording


def add_recording_arguments(parser: argparse.ArgumentParser, needs_model: bool, takes_tracks: bool) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="AUDIO", help="files, or folders to search")
    add("--model", type=Path, required=needs_model, metavar="DIR", help="exp/EXPERIMENT/SYSTEM/model")
    add("--azimuth", type=float, metavar="DEG", help="where the target starts, positive to the left")
    add("--trust-code", action="store_true", help="allow a model whose front end is its author's own program")
    parser.set_defaults(tracks=None)
    if takes_tracks:
        add("--tracks", type=Path, metavar="CSV", help="one file's angles, in place of the tracker's")


def find_recordings(arguments: argparse.Namespace) -> dict[Path, Recording]:
    """By the name that its results get: a file's own, or its path below the folder that was given."""
    files: dict[Path, Path] = {}
    for given in arguments.inputs:
        found = find_audio(given) if given.is_dir() else [given]
        if not found:
            raise UserError(f"{given}: no audio files in this folder")
        for path in found:
            name = path.relative_to(given if given.is_dir() else given.parent).with_suffix("")
            if files.setdefault(name, path) != path:
                raise UserError(f"{files[name]} and {path} would both be called '{name}'; rename one")
    if arguments.tracks and len(files) > 1:
        raise UserError(f"--tracks describes one file, but {len(files)} are given")
    tracks = read_tracks(arguments.tracks) if arguments.tracks else None
    return {
        name: Recording(str(path), *probe_audio(path), partial(read_blocks, path), arguments.azimuth, tracks)
        for name, path in files.items()
    }


def add_output_arguments(parser: argparse.ArgumentParser, suffix: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help=f"a folder, or for one input a {suffix} file")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")


def output_paths(
    arguments: argparse.Namespace, recordings: dict[Path, Recording], suffixes: Sequence[str]
) -> list[list[Path]]:
    """For each recording, a path with each suffix."""
    output: Path = arguments.output
    if output.suffix.lower() == suffixes[0]:
        if len(recordings) > 1:
            raise UserError(f"{output}: {len(recordings)} inputs need a folder for their results")
        paths = [[output, *(output.with_suffix(suffix) for suffix in suffixes[1:])]]
    elif output.suffix.lower() in (".flac", ".mp3", ".ogg", ".wav", ".csv", ".txt") and not output.is_dir():
        raise UserError(f"{output}: the output is a {suffixes[0]} file or a folder")
    else:
        paths = [[output / f"{name}{suffix}" for suffix in suffixes] for name in recordings]
    inputs = {Path(recording.name).resolve() for recording in recordings.values()}
    for path in (path for group in paths for path in group):
        if path.resolve() in inputs:
            raise UserError(f"{path}: is an input, and would be lost; choose another output")
        if path.exists() and not arguments.overwrite:
            raise UserError(f"{path}: exists; pass --overwrite to replace it")
    return paths
