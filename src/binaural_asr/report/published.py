"""A paper's own figures (conf/published) beside this run's."""

from collections.abc import Sequence

import numpy as np

from binaural_asr.io.text import Row, read_csv
from binaural_asr.report import cells
from binaural_asr.report.document import Block, Curve, Section, Strong, Table
from binaural_asr.report.experiment import ExperimentResults
from binaural_asr.report.scores import SetScores
from binaural_asr.scoring.bootstrap import error_reduction
from binaural_asr.scoring.srt import THRESHOLD_PERCENT, find_srt

LISTENERS = "listeners"
THIS_RUN = "this run"


def read_published(experiment: ExperimentResults) -> list[Row]:
    return read_csv(experiment.published, ["source", "system"]) if experiment.published else []


def published_section(experiment: ExperimentResults, sets: Sequence[SetScores], published: Sequence[Row]) -> Section:
    title = "Beside the published figures"
    if not published:
        return Section(title, [])
    if "srt_db" in published[0]:
        warning = (
            "The published SRTs are on other speech, by other talkers, so they cannot be ranked against this run's."
        )
        return Section(title, [Strong(warning), _srt_table(sets, published), cells.SRT_MARKS])
    tables = [_accuracy_table(scores, published, experiment.reference_row) for scores in sets]
    blocks: list[Block] = [table for table in tables if table.rows]
    if blocks and not experiment.corpus.get("full_challenge"):
        warning = (
            "This corpus is not the full challenge set, on which the published figures were measured. "
            "Compare the order of the rows and their error reductions, not the accuracies."
        )
        blocks.insert(0, Strong(warning))
    return Section(title, blocks)


def listener_marks(published: Sequence[Row]) -> list[Curve]:
    """The listeners' SRT as a point on a plot of the error rate."""
    label, height = "listeners' SRT (published,\non other speech)", np.array([THRESHOLD_PERCENT])
    lines = [line for line in published if line["system"] == LISTENERS and "srt_db" in line]
    return [Curve(label, np.array([line.number("srt_db")]), height, line="none") for line in lines]


def _srt_table(sets: Sequence[SetScores], published: Sequence[Row]) -> Table:
    rows = []
    for line in published:
        name = line["system"]
        ours = [cells.threshold(find_srt(s.rows[name].total)) if name in s.rows else "" for s in sets]
        margin = f" ± {line.number('plus_minus_db'):g}" if line.get("plus_minus_db") else ""
        rows.append([name, *ours, f"{line.number('srt_db'):g}{margin}", line.get("note", "")])
    ours = [f"This run, {scores.name}" for scores in sets]
    header = ["System", *ours, f"Published: {published[0]['source']}", "Note on the published figure"]
    return Table("SRT in dB", header, rows, (0, len(header) - 1))


def _accuracy_table(scores: SetScores, published: Sequence[Row], reference_row: str | None) -> Table:
    snrs = {float(column): column for column in published[0] if column not in ("source", "system", "set", "mean")}
    lines = {line["system"]: line for line in published if line["set"] == scores.name}
    our_reference, their_reference = scores.rows.get(reference_row or ""), lines.get(reference_row or "")
    rows = []
    for name, result in scores.rows.items():
        if line := lines.get(name):
            accuracy = dict(zip(result.total.snrs_db, result.total.accuracy[0], strict=True))
            ours = [*(accuracy.get(snr_db, np.nan) for snr_db in snrs), result.total.mean_accuracy[0], np.nan]
            theirs = [*map(line.number, [*snrs.values(), "mean"]), np.nan]
            if our_reference:
                ours[-1] = error_reduction(result.total, our_reference.total)[0]
            if their_reference:
                theirs[-1] = 100 * (1 - (100 - line.number("mean")) / (100 - their_reference.number("mean")))
            for source, values in [(THIS_RUN, ours), (line["source"], theirs)]:
                rows.append(
                    [name, source, *(cells.number(value, 2) for value in values[:-1]), cells.number(values[-1])]
                )
    header = ["System", "Source", *cells.conditions(snrs), "Mean", "Relative error reduction, %"]
    return Table(f"Keyword accuracy in %, {scores.name} set", header, rows, (0, 1))
