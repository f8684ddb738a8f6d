"""Tracks as CSV: time_s,target_deg[,masker_deg]. Azimuth is positive to the left."""

from pathlib import Path

import numpy as np

from binaural_asr.errors import UserError
from binaural_asr.io.text import read_csv, write_csv
from binaural_asr.spatial import Tracks

COLUMNS = ("time_s", "target_deg", "masker_deg")


def read_tracks(path: Path) -> Tracks:
    rows = read_csv(path, COLUMNS[:2])
    if not rows:
        raise UserError(f"{path}: no points below the header")
    columns = COLUMNS if any(row.get("masker_deg") for row in rows) else COLUMNS[:2]
    points = np.array([[row.number(column) for column in columns] for row in rows])
    times_s, azimuths_deg = points[:, 0], points[:, 1:].T
    if (backward := np.flatnonzero(np.diff(times_s) <= 0)).size:
        raise UserError(f"{rows[backward[0] + 1].place}: time_s must rise from line to line")
    if (outside := np.flatnonzero(np.abs(azimuths_deg).max(axis=0) > 180)).size:
        raise UserError(f"{rows[outside[0]].place}: azimuths must lie between -180 and 180 degrees")
    return Tracks(times_s, azimuths_deg)


def write_tracks(path: Path, tracks: Tracks) -> None:
    points = np.vstack([tracks.times_s, tracks.azimuths_deg]).astype(float).T
    write_csv(path, COLUMNS[: points.shape[1]], points.round(4).tolist())
