"""Numbers as the text of table cells."""

import math
from collections.abc import Iterable

from binaural_asr.arrays import Real
from binaural_asr.scoring.bootstrap import estimate
from binaural_asr.scoring.srt import Srt

ABSENT = "n/a"
EXTRAPOLATED = "† marks an SRT that is extrapolated beyond the measured conditions."
SRT_MARKS = f"{EXTRAPOLATED} {ABSENT} stands where none can be had, and ? for an open end of an interval."


def number(value: float, decimals: int = 1) -> str:
    return f"{value:z.{decimals}f}" if math.isfinite(value) else ABSENT


def interval(draws: Real) -> str:
    """The value, then its 95 % interval if it has one."""
    found = estimate(draws)
    ends = [number(end) if math.isfinite(end) else "?" for end in (found.low, found.high)]
    if not math.isfinite(found.value) or ends == ["?", "?"]:
        return number(found.value)
    return f"{number(found.value)} ({ends[0]} to {ends[1]})"


def threshold(srt: Srt, with_interval: bool = True) -> str:
    if math.isinf(srt.draws_db[0]):
        return f"{ABSENT}, too {'high' if srt.draws_db[0] > 0 else 'low'}"
    return (interval(srt.draws_db) if with_interval else number(srt.draws_db[0])) + "†" * srt.extrapolated


def threshold_shift(srt: Srt, reference: Srt) -> str:
    if not (math.isfinite(srt.draws_db[0]) and math.isfinite(reference.draws_db[0])):
        return ABSENT
    return threshold(srt - reference)


def conditions(snrs_db: Iterable[float]) -> list[str]:
    return ["No SNR" if math.isnan(snr_db) else f"{snr_db:zg} dB" for snr_db in snrs_db]
