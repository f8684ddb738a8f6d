"""The sections on keyword accuracy, laid out like Table 2 of Meutzner et al."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from binaural_asr.report import cells
from binaural_asr.report.document import Block, Curve, Figure, Panel, Section, Strong, Table
from binaural_asr.report.scores import RowScores, SetScores
from binaural_asr.scoring.bootstrap import error_reduction, estimate
from binaural_asr.scoring.keywords import keyword_names
from binaural_asr.scoring.significance import holm, paired_p_values
from binaural_asr.scoring.srt import find_srt

SIGNIFICANT = 0.05


def accuracy_table(scores: SetScores, with_srt: bool = False) -> Table:
    """The best of each column stands out."""
    totals = [result.total for result in scores.rows.values()]
    best = np.max([[*total.accuracy[0], total.mean_accuracy[0]] for total in totals], axis=0)
    rows = []
    for name, result in scores.rows.items():
        values = [*result.total.accuracy[0], result.total.mean_accuracy[0]]
        texts = [*map(cells.number, values[:-1]), cells.interval(result.total.mean_accuracy)]
        marked = [
            Strong(text) if len(totals) > 1 and value > top - 1e-9 else text
            for text, value, top in zip(texts, values, best, strict=True)
        ]
        srt = [cells.threshold(find_srt(result.total), with_interval=False)] * with_srt
        rows.append([name, *marked[-1 if _one_unnamed(scores) else 0 :], *srt, result.row.training, result.row.method])
    snrs = [] if _one_unnamed(scores) else cells.conditions(scores.conditions.snrs_db)
    header = ["System", *snrs, "Mean (95 % interval)", *["SRT, dB"] * with_srt, "Training set", "Method"]
    caption = f"Keyword accuracy in %, {scores.name} set ({len(scores.utterances)} utterances)"
    return Table(caption, header, rows, (0, len(header) - 2, len(header) - 1))


def _one_unnamed(scores: SetScores) -> bool:
    return bool(np.isnan(scores.conditions.snrs_db).all())


def has_curve(scores: SetScores) -> bool:
    return bool(np.isfinite(scores.conditions.snrs_db).sum() > 1)


def accuracy_curve(result: RowScores, colour: int | None, errors: bool = False, dashed: bool = False) -> Curve:
    """Accuracy, or the error rate, against SNR, with its intervals."""
    measured = np.isfinite(result.total.snrs_db)
    draws = result.total.accuracy[:, measured]
    points = [estimate(column) for column in (100 - draws if errors else draws).T]
    value, low, high = np.array([(point.value, point.low, point.high) for point in points]).T
    snrs_db = result.total.snrs_db[measured]
    return Curve(result.row.name, snrs_db, value, colour, "dashed" if dashed else "solid", band=np.stack([low, high]))


def snr_ticks(sets: Sequence[SetScores]) -> list[float]:
    """The measured SNRs, where they are few enough to label."""
    snrs_db = sorted({float(snr) for scores in sets for snr in scores.conditions.snrs_db if np.isfinite(snr)})
    return snrs_db if len(snrs_db) <= 10 else []


def accuracy_figure(sets: Sequence[SetScores], colours: dict[str, int], stamp: str) -> Figure:
    panels = [
        Panel(scores.name, [accuracy_curve(result, colours[name]) for name, result in scores.rows.items()])
        for scores in sets
    ]
    caption = "Keyword accuracy against SNR, with 95 % intervals."
    return Figure("accuracy", caption, "SNR, dB", "Keyword accuracy, %", panels, snr_ticks(sets), stamp=stamp)


def slot_section(sets: Sequence[SetScores]) -> Section:
    names = keyword_names(sets[0].grammar)
    rows = []
    for scores in sets:
        for name, result in scores.rows.items():
            tallies = [scores.tally(result.matches[..., [slot]]) for slot in range(len(names))]
            rows.append([name, scores.name, *(cells.interval(tally.mean_accuracy) for tally in tallies)])
    table = Table("Mean accuracy in % (95 % interval)", ["System", "Set", *names], rows, (0, 1))
    return Section("Accuracy of each keyword", [table] if len(names) > 1 else [])


def interval_section(sets: Sequence[SetScores]) -> Section:
    tables = [
        Table(
            f"Keyword accuracy in % (95 % interval), {scores.name} set",
            ["System", *cells.conditions(scores.conditions.snrs_db)],
            [[name, *map(cells.interval, result.total.accuracy.T)] for name, result in scores.rows.items()],
        )
        for scores in sets
        if len(scores.conditions.snrs_db) > 1
    ]
    return Section("Intervals in each condition", tables)


def srt_section(sets: Sequence[SetScores]) -> Section:
    curves = [scores for scores in sets if has_curve(scores)]
    rows = [
        [name, *(cells.threshold(find_srt(s.rows[name].total)) if name in s.rows else cells.ABSENT for s in curves)]
        for name in dict.fromkeys(name for scores in curves for name in scores.rows)
    ]
    caption = "SRT in dB (95 % interval): where half the keywords are right. Lower is better."
    table = Table(caption, ["System", *(scores.name for scores in curves)], rows)
    return Section("Speech recognition threshold", [table, cells.SRT_MARKS] if rows else [])


def comparison_section(sets: Sequence[SetScores], reference_row: str | None) -> Section:
    reductions: list[list[str]] = []
    matrices: list[Block] = []
    for scores in sets:
        if len(scores.rows) < 2:
            continue
        p_values = _p_values(scores)
        matrices.append(_matrix(scores, p_values))
        if reference := scores.rows.get(reference_row or ""):
            reductions += [
                [
                    name,
                    scores.name,
                    cells.interval(result.total.mean_accuracy - reference.total.mean_accuracy),
                    cells.interval(error_reduction(result.total, reference.total)),
                    p_values[name, reference.row.name],
                ]
                for name, result in scores.rows.items()
                if result is not reference
            ]
    header = ["System", "Set", "Gain, points", "Relative error reduction, %", "p"]
    against = [Table(f"Against {reference_row} (95 % interval)", header, reductions, (0, 1))] if reductions else []
    how = (
        f"p is from a two-sided paired permutation test over whole scenes. It is bold where it stays under "
        f"{SIGNIFICANT} after Holm's correction for all the pairs of its set."
    )
    return Section("Differences between systems", [how, *against, *matrices] if matrices else [])


def _p_values(scores: SetScores) -> dict[tuple[str, str], str]:
    pairs = list(combinations(scores.rows, 2))
    p_values = paired_p_values([(scores.rows[first].total, scores.rows[second].total) for first, second in pairs])
    texts = {}
    for (first, second), p_value, adjusted in zip(pairs, p_values, holm(p_values), strict=True):
        text = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
        texts[first, second] = texts[second, first] = Strong(text) if adjusted < SIGNIFICANT else text
    return texts


def _matrix(scores: SetScores, p_values: dict[tuple[str, str], str]) -> Table:
    names = list(scores.rows)
    rows = []
    for line, name in enumerate(names):
        row = [f"({line + 1}) {name}"] + [""] * (len(names) - 1)
        for column, other in enumerate(names[:line], start=1):
            gain = scores.rows[name].total.mean_accuracy[0] - scores.rows[other].total.mean_accuracy[0]
            text = f"{gain:+z.1f} ({p_values[name, other]})"
            row[column] = Strong(text) if isinstance(p_values[name, other], Strong) else text
        rows.append(row)
    header = ["System", *(f"({column})" for column in range(1, len(names)))]
    return Table(f"Row minus column in points of mean accuracy (p), {scores.name} set", header, rows)
