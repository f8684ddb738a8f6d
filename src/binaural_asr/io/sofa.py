"""The horizontal plane of a SOFA file (AES69). Only the fields that we use are checked, as many files bend the rest."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import fft

from binaural_asr.arrays import RATE, Real
from binaural_asr.errors import UserError

MAX_VALUES = 250_000_000
MAX_DELAY_S = 1.0
MAX_ELEVATION_DEG = 20
PREFERRED_DISTANCE_M = 1.0


def read_sofa(path: Path) -> tuple[Real, Real]:
    """Azimuths (directions,) as the file states them, and filters (directions, receivers, taps) at RATE."""
    try:
        with h5py.File(path, "r") as sofa:
            filters = _filters(path, sofa)
            measurements, emitters, receivers, taps = filters.shape
            directions = np.broadcast_to(_directions(sofa), (measurements, emitters, 3)).reshape(-1, 3)
            delays = np.atleast_3d(sofa.get("Data.Delay", 0.0)).transpose(0, 2, 1)
            delays = np.broadcast_to(delays, (measurements, emitters, receivers)).reshape(-1, receivers)
            rate = float(np.ravel(sofa["Data.SamplingRate"])[0])
    except (OSError, KeyError, ValueError, IndexError, TypeError) as error:
        raise UserError(f"{path}: cannot be read as a SOFA file of impulse responses: {error}") from error
    if not 8_000 <= rate <= 384_000:
        raise UserError(f"{path}: Data.SamplingRate is {rate:g}; expected 8000 to 384000 Hz")
    if not (np.isfinite(directions).all() and (np.abs(delays) <= MAX_DELAY_S * rate).all()):
        raise UserError(f"{path}: positions must be numbers, and Data.Delay at most {MAX_DELAY_S:g} s")
    azimuths_deg, chosen = _horizontal_plane(path, directions)
    return azimuths_deg, _delay_and_resample(filters.reshape(-1, receivers, taps)[chosen], delays[chosen], rate)


def _filters(path: Path, sofa: Any) -> Real:
    """(measurements, emitters, receivers, taps)."""
    stored = sofa["Data.IR"]
    if not 0 < stored.size <= MAX_VALUES:
        raise UserError(f"{path}: Data.IR holds {stored.size} values; expected 1 to {MAX_VALUES}")
    filters = stored.astype(np.float32)[...]
    if filters.ndim == 3:
        return filters[:, None]
    emitters_last = _attribute(sofa, "SOFAConventions") != "multispeakerbrir"
    return filters.transpose((0, 3, 1, 2) if emitters_last else (0, 2, 1, 3))


def _directions(sofa: Any) -> Real:
    """(measurements, emitters, 3) cartesian positions as the listener sees them; in room files the head often turns."""
    position = _cartesian(sofa, "SourcePosition")[:, None]
    if "ListenerPosition" in sofa:
        position = position - _cartesian(sofa, "ListenerPosition")[:, None]
    if sofa["Data.IR"].ndim == 4:
        position = position + _cartesian(sofa, "EmitterPosition")
    ground = position[..., 0] + 1j * position[..., 1]
    if "ListenerView" in sofa:
        view = _cartesian(sofa, "ListenerView")[:, None]
        ground = ground * np.exp(-1j * np.arctan2(view[..., 1], view[..., 0]))
    return np.stack(np.broadcast_arrays(ground.real, ground.imag, position[..., 2]), axis=-1)


def _cartesian(sofa: Any, name: str) -> Real:
    """A position variable with its measurements first and x, y, z last."""
    values = np.atleast_2d(sofa[name]).astype(float)
    if name == "EmitterPosition":
        values = np.atleast_3d(values).transpose(2, 0, 1)
    if _attribute(sofa[name], "Type") != "spherical":
        return values
    azimuth, elevation, distance = np.radians(values[..., 0]), np.radians(values[..., 1]), values[..., 2]
    unit = np.stack([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)], -1)
    return distance[..., None] * unit


def _attribute(owner: Any, name: str) -> str:
    return str(np.asarray(owner.attrs.get(name, "")).astype(str)).strip().lower()


def _horizontal_plane(path: Path, directions: Real) -> tuple[Real, list[int]]:
    """The ring of directions nearest to ear height; of several distances, the nearest to a talker's."""
    x, y, z = directions.T
    elevations_deg = np.abs(np.degrees(np.arctan2(z, np.hypot(x, y))))
    if elevations_deg.min() > MAX_ELEVATION_DEG:
        raise UserError(f"{path}: no source lies within {MAX_ELEVATION_DEG} degrees of the horizontal plane")
    ring = np.flatnonzero(elevations_deg < elevations_deg.min() + 1)
    ring = ring[np.argsort(np.abs(np.hypot(x, y)[ring] - PREFERRED_DISTANCE_M), kind="stable")]
    return np.degrees(np.arctan2(y, x))[ring], ring.tolist()


def _delay_and_resample(filters: Real, delays: Real, rate: float) -> Real:
    """Both in one pass through the spectrum. The transforms last a whole number of 20 ms, so common rates are exact."""
    taps = int(np.ceil((filters.shape[-1] + max(delays.max(), 0)) * RATE / rate))
    size = 320 * (taps // 320 + 2)
    stored_size = round(size * rate / RATE)
    spectra = fft.rfft(filters, stored_size)[..., : size // 2 + 1]
    spectra *= np.exp(-2j * np.pi * delays[..., None] * np.arange(spectra.shape[-1]) / stored_size)
    if rate > RATE:
        spectra *= np.sin(np.pi / 2 * np.minimum(1, np.linspace(20, 0, spectra.shape[-1]))) ** 2  # against ringing
    return fft.irfft(spectra, size)[..., :taps]
