"""Where the errors on two moving talkers come from, after Spille and Meyer, section 3."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from binaural_asr.arrays import Booleans
from binaural_asr.report import cells
from binaural_asr.report.accuracy import accuracy_curve, has_curve, snr_ticks
from binaural_asr.report.document import Block, Curve, Figure, Panel, Section, Table
from binaural_asr.report.scores import RowScores, SetScores
from binaural_asr.scoring.bootstrap import Tally
from binaural_asr.scoring.srt import THRESHOLD_PERCENT, find_srt

Groups = tuple[Booleans, Booleans] | None
"""The utterances that should be harder, and those that they are compared with."""
CONTRAST_NOTE = f"WER is the mean word error rate in %. Differences have 95 % intervals. {cells.SRT_MARKS}"


def error_section(sets: Sequence[SetScores], colours: Mapping[str, int], marks: list[Curve], stamp: str) -> Section:
    def curves(scores: SetScores) -> list[Curve]:
        oracles = {oracle.row.name for _, oracle in oracle_pairs(scores)}
        return [accuracy_curve(r, colours[name], errors=True) for name, r in scores.rows.items() if name not in oracles]

    caption = "Word error rate against TMR, with 95 % intervals, like Spille and Meyer's Figure 3."
    figures = error_figure("word-errors", caption, sets, curves, marks, stamp)
    return Section("Word errors", [*map(error_table, sets), *figures])


def error_table(scores: SetScores) -> Table:
    return Table(
        f"Word error rate in % (100 minus keyword accuracy) at each TMR, {scores.name} set",
        ["System", *cells.conditions(scores.conditions.snrs_db), "Mean (95 % interval)"],
        [[name, *error_cells(result.total)] for name, result in scores.rows.items()],
    )


def gap_section(sets: Sequence[SetScores], colours: Mapping[str, int], marks: list[Curve], stamp: str) -> Section:
    def curves(scores: SetScores) -> list[Curve]:
        pairs = oracle_pairs(scores)
        oracles = {oracle.row.name: oracle for _, oracle in pairs}
        tracked = [accuracy_curve(result, colours[result.row.name], errors=True) for result, _ in pairs]
        return tracked + [accuracy_curve(r, colours[name], errors=True, dashed=True) for name, r in oracles.items()]

    localisation = [
        [result.row.name, oracle.row.name, scores.name, *contrast_cells(result.total, oracle.total)]
        for scores in sets
        for result, oracle in oracle_pairs(scores)
    ]
    header = ["System", "With true angles", "Set", *contrast_header("tracked", "true angles")]
    caption = "Tracked angles (solid) and true angles (dashed), like Spille and Meyer's Figure 4."
    blocks: list[Block] = [
        Table("Localisation: what tracking costs", header, localisation, (0, 1, 2)),
        *error_figure("localisation", caption, sets, curves, marks, stamp),
        *split_tables(sets),
    ]
    blocks = [block for block in blocks if not isinstance(block, Table) or block.rows]
    return Section("The split of the gap", [CONTRAST_NOTE, *blocks] if blocks else [])


def split_tables(sets: Sequence[SetScores]) -> list[Table]:
    return [
        _split("Gender of the two talkers", "same", "different", sets, lambda scores: _halves(scores.same_gender)),
        _split("Whether the talkers' paths cross", "crossing", "apart", sets, lambda scores: _halves(scores.crossing)),
        _split("Both: crossing talkers of one gender, against all scenes", "both", "all", sets, crossing_of_one_gender),
    ]


def confusion_section(sets: Sequence[SetScores]) -> Section:
    tables = []
    for scores in sets:
        rows = []
        for name, result in scores.rows.items():
            if result.confusions is not None:
                kept = scores.tally(result.matches, ~result.confusions[..., None])
                rows.append([name, *error_cells(kept), cells.number(100 * result.confusions.mean())])
        header = [
            "System",
            *cells.conditions(scores.conditions.snrs_db),
            "Mean (95 % interval)",
            "Sentences left out, %",
        ]
        tables += [Table(f"Word error rate in % without talker confusions, {scores.name} set", header, rows)] * bool(
            rows
        )
    how = (
        "A sentence is left out when most of its keywords are the masker's, and more of them than are the target's. "
        "Guessing does that now and then too."
    )
    return Section("Errors with talker confusions left out", [how, *tables] if tables else [])


def oracle_pairs(scores: SetScores) -> list[tuple[RowScores, RowScores]]:
    rows = scores.rows
    return [(result, rows[result.row.oracle_row]) for result in rows.values() if result.row.oracle_row in rows]


def error_cells(tally: Tally) -> list[str]:
    return [*map(cells.number, 100 - tally.accuracy[0]), cells.interval(100 - tally.mean_accuracy)]


def error_figure(
    name: str,
    caption: str,
    sets: Sequence[SetScores],
    curves: Callable[[SetScores], list[Curve]],
    marks: list[Curve],
    stamp: str,
) -> list[Block]:
    panels = [
        Panel(scores.name, [*drawn, *marks]) for scores in sets if has_curve(scores) and (drawn := curves(scores))
    ]
    labels = "TMR, dB", "Word error rate, %"
    figure = Figure(name, caption, *labels, panels, snr_ticks(sets), (0, 100), THRESHOLD_PERCENT, stamp)
    return [figure] if panels else []


def _halves(flags: Booleans | None) -> Groups:
    return None if flags is None else (flags, ~flags)


def crossing_of_one_gender(scores: SetScores) -> Groups:
    if scores.same_gender is None or scores.crossing is None:
        return None
    return scores.same_gender & scores.crossing, np.ones(len(scores.utterances), bool)


def _split(title: str, hard: str, easy: str, sets: Sequence[SetScores], groups: Callable[[SetScores], Groups]) -> Table:
    rows = []
    for scores in sets:
        if (parts := groups(scores)) and all(part.any() for part in parts):
            scenes = " / ".join(str(len(set(np.array(scores.scenes)[part]))) for part in parts)
            for name, result in scores.rows.items():
                tallies = [scores.tally(result.matches, part[:, None, None]) for part in parts]
                rows.append([name, scores.name, scenes, *contrast_cells(*tallies)])
    return Table(title, ["System", "Set", "Scenes", *contrast_header(hard, easy)], rows, (0, 1))


def contrast_header(hard: str, easy: str) -> list[str]:
    return [f"WER, {hard}", f"WER, {easy}", "Difference", f"SRT, {hard}", f"SRT, {easy}", "Difference, dB"]


def contrast_cells(hard: Tally, easy: Tally) -> list[str]:
    srts = find_srt(hard), find_srt(easy)
    return [
        *(cells.number(100 - tally.mean_accuracy[0]) for tally in (hard, easy)),
        cells.interval(easy.mean_accuracy - hard.mean_accuracy),
        *(cells.threshold(srt, with_interval=False) for srt in srts),
        cells.threshold_shift(*srts),
    ]
