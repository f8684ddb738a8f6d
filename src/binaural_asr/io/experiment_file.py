"""Experiment files, which extend each other, and the Kaldi option file that they take MFCC settings from."""

import os
import re
from functools import reduce
from pathlib import Path
from typing import Any

from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.config import read_grammar, read_yaml, validate
from binaural_asr.io.recipe_folder import recipe_folder
from binaural_asr.io.text import read_text
from binaural_asr.settings.experiment import Experiment
from binaural_asr.settings.features import MfccSettings

MAX_EXTENSIONS = 10
NULLS = ("", "null", "~")
CONSTANTS = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off"], False) | {"null": None}
FIXED_MFCC_OPTIONS = {
    "snip_edges": "true",
    "remove_dc_offset": "true",
    "sample_frequency": "16000",
    "frame_shift": "10",
    "window_type": "hamming",
    "raw_energy": "false",
    "dither": "0",
}


def read_experiment(name: str, conf: Path) -> Experiment:
    """`name` is a YAML file, or the name of one in conf/experiments."""
    chain = [_find(name, Path.cwd(), conf / "experiments", "--experiment")]
    files = []
    for path in chain:
        own = read_yaml(path)
        if not isinstance(own, dict):
            raise UserError(f"{path}:1: expected lines of the form 'key: value'")
        if "extends" in own:
            chain.append(_find(own.pop("extends"), path.parent, conf / "experiments", f"{path}: extends"))
            if len(chain) > MAX_EXTENSIONS:
                raise UserError(f"{path}: extends itself, or more than {MAX_EXTENSIONS} files extend each other")
        files.append(_with_files_found(own, path, conf))
    return validate(Experiment, reduce(_merged, reversed(files), {}), chain)


def find_grammar(name: str) -> Grammar:
    """`name` is a YAML file, or the name of one that the recipe ships."""
    return read_grammar(_find(name, Path.cwd(), recipe_folder() / "conf/grammars", "the grammar"))


def read_mfcc_conf(path: Path) -> MfccSettings:
    """Lines of --name=value, as compute-mfcc-feats takes them. Options left out have our defaults, not Kaldi's."""
    options: dict[str, str] = {}
    numbers = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        option, equals, value = (part.strip() for part in line.partition("="))
        name, value = option.removeprefix("--").replace("-", "_"), value if equals else "true"
        if not option.startswith("--"):
            raise UserError(f"{path}:{number}: expected --name=value")
        if name not in FIXED_MFCC_OPTIONS:
            options[name], numbers[name] = value, number
        elif value.lower().removesuffix(".0") != FIXED_MFCC_OPTIONS[name]:
            raise UserError(f"{path}:{number}: {option} must be {FIXED_MFCC_OPTIONS[name]}")
    try:
        return validate(MfccSettings, options, [])
    except UserError as error:
        line_number = numbers.get(str(error).partition(":")[0])
        raise UserError(f"{path}{f':{line_number}' if line_number else ''}: {error}") from None


def _expanded(name: str) -> str:
    """pathlib's own raises for an unknown ~user."""
    return os.path.expanduser(name)  # noqa: PTH111


def _find(name: object, beside: Path, shipped: Path, asked_by: str) -> Path:
    """A file relative to `beside` if the name has a YAML suffix, or else one of those shipped."""
    if isinstance(name, str) and name.lower().endswith((".yaml", ".yml")):
        path = beside / _expanded(name)
        if not path.is_file():
            raise UserError(f"{asked_by}: {path}: no such file")
        return path
    names = sorted(path.stem for path in shipped.glob("*.yaml"))
    if name not in names:
        raise UserError(f"{asked_by}: '{name}' is neither a .yaml file nor one of {', '.join(names)}")
    return shipped / f"{name}.yaml"


def _with_files_found(data: dict[str, Any], path: Path, conf: Path) -> dict[str, Any]:
    """Paths are relative to the file that names them, so they are settled before files are merged."""

    def beside(name: Any) -> Any:
        return str((path.parent / _expanded(name)).resolve()) if isinstance(name, str) and name not in NULLS else name

    if "grammar" in data:
        data["grammar"] = str(_find(data["grammar"], path.parent, conf / "grammars", f"{path}: grammar"))
    if "published" in data:
        data["published"] = beside(data["published"])
    if isinstance(data.get("listening_test"), dict) and "listeners" in data["listening_test"]:
        data["listening_test"]["listeners"] = beside(data["listening_test"]["listeners"])
    if isinstance(data.get("sources"), dict):
        data["sources"] = {option: beside(name) for option, name in data["sources"].items()}
    if isinstance(data.get("features"), dict):
        for name, features in data["features"].items():
            if (
                isinstance(features, dict)
                and isinstance(features.get("kaldi_config"), str)
                and features["kaldi_config"] not in NULLS
            ):
                defaults = read_mfcc_conf(Path(beside(features.pop("kaldi_config"))))
                data["features"][name] = defaults.model_dump(exclude={"normalise"}) | features
    if isinstance(data.get("front_ends"), dict):
        for front_end in data["front_ends"].values():
            if isinstance(front_end, dict) and ("function" in front_end or "command" in front_end):
                front_end.setdefault("kind", "function" if "function" in front_end else "command")
                front_end["folder"] = beside(front_end.get("folder", "."))
    return data


def _typed(value: Any) -> Any:
    """Our settings know their types; a user's function gets what the text reads as. 007 and inf stay text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if number := re.fullmatch(r"[-+]?(0|[1-9]\d{0,30})?(\.\d+)?((?<=\d)\.?[eE][-+]?\d\d?)?(?<=\d)", value):
        return float(value) if number[2] or number[3] else int(value)
    return CONSTANTS.get(value.lower(), value)


def _merged(base: Any, changes: Any) -> Any:
    """Key by key. A key with no value takes the old one back, and a part of another `kind` replaces it whole."""
    if not isinstance(changes, dict):
        return changes
    if not isinstance(base, dict) or changes.get("kind", base.get("kind")) != base.get("kind", changes.get("kind")):
        base = {}
    merged = dict(base)
    for key, value in changes.items():
        if value in NULLS:
            merged.pop(key, None)
        elif key == "options" and isinstance(value, dict):
            merged[key] = base.get(key, {}) | _typed(value)
        else:
            merged[key] = _merged(base.get(key), value)
    return merged
