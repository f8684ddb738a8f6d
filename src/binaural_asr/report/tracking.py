"""The section on how well each tracker follows the target."""

from collections.abc import Sequence

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.report import cells
from binaural_asr.report.document import Block, Curve, Figure, Panel, Section, Table
from binaural_asr.report.experiment import ExperimentResults
from binaural_asr.report.scores import SetScores
from binaural_asr.spatial import Tracks


def tracking_section(experiment: ExperimentResults, sets: Sequence[SetScores], stamp: str) -> Section:
    tracked = [scores for scores in sets if scores.trackers]
    blocks: list[Block] = []
    for scores in tracked:
        rows = []
        for name, tracker in scores.trackers.items():
            rows.append([name, "target's mean error, degrees", *_means(scores, tracker.error_deg)])
            rows.append([name, "utterances with a talker swap, %", *_means(scores, 100.0 * tracker.swapped)])
        header = ["Tracker", "Measure", *cells.conditions(scores.conditions.snrs_db), "Mean"]
        blocks.append(Table(f"Tracking at each TMR, {scores.name} set", header, rows, (0, 1)))
    return Section("Tracking", [*blocks, _tracks_figure(experiment, tracked[0], stamp)] if tracked else [])


def _means(scores: SetScores, values: Real) -> list[str]:
    means = np.bincount(scores.conditions.snr_index, values) / np.bincount(scores.conditions.snr_index)
    return [*map(cells.number, means), cells.number(means.mean())]


def _tracks_figure(experiment: ExperimentResults, scores: SetScores, stamp: str) -> Figure:
    """The examples go by rule, not by how well they were tracked."""
    snr_index, count = scores.conditions.snr_index, len(scores.conditions.snrs_db)
    crossing = np.zeros(len(snr_index), bool) if scores.crossing is None else scores.crossing
    panels = []
    for group in (crossing, ~crossing):
        for snr in dict.fromkeys([count - 1, (count - 1) // 2]):
            for index in np.flatnonzero(group & (snr_index == snr))[:1]:
                utt = scores.utterances[index]
                curves = tracks_of(experiment, scores, utt)
                panels.append(Panel(f"{utt} ({cells.conditions([scores.snrs_db[index]])[0]})", curves))
    caption = (
        f"Tracks over time: the first {scores.name} scene whose talkers cross and the first whose talkers do not, "
        "at the highest and the middle TMR."
    )
    return Figure("tracks", caption, "Time, s", "Azimuth, degrees to the left", panels, stamp=stamp)


def tracks_of(experiment: ExperimentResults, scores: SetScores, utterance: str) -> list[Curve]:
    curves = _track_curves("true", scores.true_tracks[utterance], None)
    for colour, name in enumerate(scores.trackers):
        curves += _track_curves(name, experiment.tracks[name][scores.name][utterance], colour)
    return curves


def _track_curves(name: str, tracks: Tracks, colour: int | None) -> list[Curve]:
    target, *masker = tracks.azimuths_deg
    curves = [Curve(f"{name}: target", tracks.times_s, target, colour, markers=False)]
    return curves + [Curve(f"{name}: masker", tracks.times_s, path, colour, "dashed", False) for path in masker]
