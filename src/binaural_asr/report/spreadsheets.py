"""scores.csv, accuracy.csv and srt.csv. A number that cannot be had is an empty cell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from binaural_asr.io.text import write_csv
from binaural_asr.report.scores import RowScores, SetScores, per_utterance
from binaural_asr.scoring.bootstrap import estimate
from binaural_asr.scoring.keywords import keyword_names
from binaural_asr.scoring.srt import find_srt


def write_spreadsheets(sets: Sequence[SetScores], out: Path) -> None:
    results = [(scores, result) for scores in sets for result in scores.rows.values()]
    parts = [_utterance_columns(scores, result) for scores, result in results]
    header = list(dict.fromkeys(name for part in parts for name in part))
    lines = (zip(*[part.get(name, [None] * len(part["set"])) for name in header], strict=True) for part in parts)
    write_csv(out / "scores.csv", header, (line for part in lines for line in part))
    write_csv(
        out / "accuracy.csv",
        ["system", "set", "snr_db", "keywords", "correct"],
        (line for scores, result in results for line in _accuracy_lines(scores, result)),
    )
    write_csv(
        out / "srt.csv",
        ["system", "set", "srt_db", "low_db", "high_db"],
        ([result.row.name, scores.name, *_srt_cells(result)] for scores, result in results),
    )


def _utterance_columns(scores: SetScores, result: RowScores) -> dict[str, Sequence[object]]:
    matches, count = result.matches, len(scores.utterances)
    columns: dict[str, Sequence[object]] = {
        "system": [result.row.name] * count,
        "set": [scores.name] * count,
        "utterance": scores.utterances,
        "scene": scores.scenes,
        "snr_db": [_snr_cell(snr_db) for snr_db in scores.snrs_db],
        "keywords": [matches[0].size] * count,
        "correct": per_utterance(matches).tolist(),
    }
    for index, name in enumerate(keyword_names(scores.grammar)):
        columns[f"correct_{name}"] = matches[..., index].sum(axis=1).tolist()
    if result.confusions is not None:
        confused = np.broadcast_to(result.confusions[..., None], matches.shape)
        columns["confused_keywords"] = per_utterance(confused).tolist()
        columns["confused_correct"] = per_utterance(confused & matches).tolist()
    for name, flags in [("same_gender", scores.same_gender), ("crossing", scores.crossing)]:
        if flags is not None:
            columns[name] = flags.astype(int).tolist()
    if tracker := scores.trackers.get(result.row.tracker or ""):
        columns["tracking_error_deg"] = [_rounded(error_deg) for error_deg in tracker.error_deg]
        columns["swapped"] = tracker.swapped.astype(int).tolist()
    return columns


def _accuracy_lines(scores: SetScores, result: RowScores) -> Iterator[list[object]]:
    total = result.total
    for snr_db, keywords, correct in zip(total.snrs_db, total.keywords.T, total.correct.T, strict=True):
        yield [result.row.name, scores.name, _snr_cell(snr_db), int(keywords.sum()), int(correct.sum())]


def _srt_cells(result: RowScores) -> list[float | None]:
    srt = estimate(find_srt(result.total).draws_db)
    return [_rounded(value_db) if math.isfinite(srt.value) else None for value_db in astuple(srt)]


def _snr_cell(snr_db: float) -> float | None:
    if math.isnan(snr_db):
        return None
    return int(snr_db) if snr_db.is_integer() else float(snr_db)


def _rounded(value: float) -> float | None:
    return round(float(value), 2) if math.isfinite(value) else None
