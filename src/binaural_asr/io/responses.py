"""A head's impulse responses, from a SOFA file or from folders named as Surrey's and Kayser's are."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from binaural_asr.arrays import RATE, Real
from binaural_asr.errors import UserError
from binaural_asr.io.audio import find_audio, probe_audio, read_audio
from binaural_asr.spatial import Responses

MAX_DURATION_S = 5
KAYSER = re.compile(r"(?P<room>.+_distcm_\d+)_el_0_az_(?P<azimuth>[-+]?\d+)", re.IGNORECASE)
SURREY = re.compile(r"(?P<room>.+)_(?P<azimuth>[-+]?\d+)deg(?P<rate>_\d+k)?", re.IGNORECASE)
ANECHOIC = re.compile(r"anechoic|_0s$", re.IGNORECASE)
CHANNELS_USED = {(2, 2): slice(2), (6, 2): slice(2), (8, 2): slice(2), (6, 6): slice(6), (8, 6): slice(2, 8)}
"""By channels stored and wanted. Eight are the in-ear pair and then the hearing aids' front, middle and rear pairs."""


def read_responses(path: Path, channels: int, anechoic: bool = False) -> Responses:
    """Two channels (in-ear, or else the front pair) or six (front L, R, middle L, R, rear L, R).

    Of a folder that holds several sets, `anechoic` picks the anechoic one; otherwise the room is preferred.
    """
    if path.is_dir():
        azimuths_deg, filters = _read_folder(path, anechoic)
    elif path.exists():
        from binaural_asr.io.sofa import read_sofa  # h5py is slow to import

        azimuths_deg, filters = read_sofa(path)
        _check_duration(path, filters.shape[-1])
    else:
        raise UserError(f"{path}: no such file or folder")
    if (used := CHANNELS_USED.get((filters.shape[1], channels))) is None:
        accepted = " or ".join(str(stored) for stored, wanted in CHANNELS_USED if wanted == channels)
        raise UserError(f"{path}: the responses have {filters.shape[1]} channels, but {accepted} are needed")
    filters = filters[:, used].astype(np.float32)
    if not (np.isfinite(filters).all() and filters.any(axis=-1).all()):
        raise UserError(f"{path}: a response is silent or holds values that are not numbers")
    if _positive_is_right(azimuths_deg, filters):
        azimuths_deg = -azimuths_deg
    azimuths_deg, filters = _mirror_half_set(_wrap(azimuths_deg), filters)
    azimuths_deg, first = np.unique(azimuths_deg, return_index=True)
    return Responses(azimuths_deg, filters[first])


def _read_folder(folder: Path, anechoic: bool) -> tuple[Real, Real]:
    files = _choose_set(folder, anechoic)
    for path in files.values():
        _check_duration(path, probe_audio(path).samples)
    first = read_audio(next(iter(files.values())))
    responses = [read_audio(path, len(first)) for path in files.values()]
    taps = max(response.shape[1] for response in responses)
    filters = np.stack([np.pad(response, ((0, 0), (0, taps - response.shape[1]))) for response in responses])
    return -np.array(list(files), float), filters  # both databases count to the right


def _choose_set(folder: Path, anechoic: bool) -> dict[int, Path]:
    """The files of one room, by the azimuth in their names."""
    rooms: dict[str, dict[int, Path]] = defaultdict(dict)
    for path in sorted(find_audio(folder), key=lambda path: not path.stem.lower().endswith("_16k")):
        if name := KAYSER.fullmatch(path.stem) or SURREY.fullmatch(path.stem):
            first = rooms[name["room"]].setdefault(int(name["azimuth"]), path)
            if first.stem == path.stem and first.parent != path.parent:
                raise UserError(f"{first.parent} and {path.parent} both hold {path.stem}; give the folder of one")
    if not rooms:
        raise UserError(
            f"{folder}: no responses found; expected a SOFA file, or a folder of files named like "
            "office_I_distcm_100_el_0_az_-45.wav (Kayser) or CortexBRIR_0_32s_-45deg_16k.wav (Surrey)"
        )
    free_field = [room for room in rooms if ANECHOIC.search(room)]
    reverberant = [room for room in rooms if room not in free_field]
    free_field = [room for room in free_field if room.endswith("_80")] or free_field
    candidates = free_field if anechoic else reverberant or free_field
    if not candidates:
        raise UserError(f"{folder}: holds no anechoic responses, only {', '.join(rooms)}; give a set with --steering")
    if len(candidates) > 1:
        raise UserError(f"{folder}: holds several sets of responses ({', '.join(candidates)}); give the folder of one")
    return rooms[candidates[0]]


def _check_duration(path: Path, taps: int) -> None:
    if taps > MAX_DURATION_S * RATE:
        raise UserError(f"{path}: a response lasts {taps / RATE:.1f} s; the limit is {MAX_DURATION_S} s")


def _wrap(azimuths_deg: Real) -> Real:
    return ((azimuths_deg.round(2) + 180) % 360 - 180).round(2)


def _positive_is_right(azimuths_deg: Real, filters: Real) -> bool:
    """Whether the head's shadow contradicts the labels, as in Surrey's SOFA files. Without a shadow they stand."""
    treble = (np.diff(filters[:, :2]) ** 2).sum(axis=-1)
    left_over_right_db = 10 * np.log10(treble[:, 0] / treble[:, 1])
    side = np.sin(np.radians(azimuths_deg))
    side -= side.mean()  # a microphone's gain is no shadow
    return bool(side @ left_over_right_db < -max(float(side @ side), 0.01))


def _mirror_half_set(azimuths_deg: Real, filters: Real) -> tuple[Real, Real]:
    """Where only one side was measured, the other is the same with left and right swapped."""
    lateral = azimuths_deg % 180 != 0
    if len(np.unique(np.sign(azimuths_deg[lateral]))) != 1:
        return azimuths_deg, filters
    other_side = filters[lateral][:, np.arange(filters.shape[1]) ^ 1]
    return np.concatenate([azimuths_deg, -azimuths_deg[lateral]]), np.concatenate([filters, other_side])
