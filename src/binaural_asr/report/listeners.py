"""Listeners beside the systems, on the same trials; Spille and Meyer, section 3."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from binaural_asr.report import cells, gap
from binaural_asr.report.accuracy import accuracy_curve, has_curve
from binaural_asr.report.document import Block, Curve, Section, Strong, Table
from binaural_asr.report.experiment import Answer, ExperimentResults, Row
from binaural_asr.report.published import LISTENERS
from binaural_asr.report.scores import SetScores
from binaural_asr.scoring.bootstrap import Tally
from binaural_asr.scoring.srt import find_srt
from binaural_asr.words import Word

LISTENED = "listened"


def score_listened(experiment: ExperimentResults) -> SetScores:
    """A set with an utterance for each answer, so that a system is counted on it as often as listeners heard it."""
    answers = {_trial(answer): answer for answer in experiment.answers}

    def of_trials[Value](table: Mapping[str, Value]) -> dict[str, Value]:
        return {trial: table[answer.utterance] for trial, answer in answers.items() if answer.utterance in table}

    test = {"utt2scene": {utterance: utterance for utterance in experiment.sets["test"]["text"]}}
    test |= {name: dict(table) for name, table in experiment.sets["test"].items()}
    tables = {name: table if name.startswith("spk2") else of_trials(table) for name, table in test.items()}
    heard = {trial: tuple(Word(word, 0, 0, {word: 1}) for word in answer.words) for trial, answer in answers.items()}
    rows = [Row(LISTENERS, "", "", {LISTENED: heard})]
    rows += (replace(row, hypotheses={LISTENED: of_trials(row.hypotheses["test"])}) for row in experiment.rows)
    true_tracks = {LISTENED: of_trials(experiment.true_tracks.get("test", {}))}
    return SetScores(
        replace(experiment, sets={LISTENED: tables}, rows=rows, true_tracks=true_tracks, tracks={}), LISTENED
    )


def listener_sections(
    answers: Sequence[Answer], scores: SetScores, colours: Mapping[str, int], stamp: str
) -> list[Section]:
    people = _individuals(answers, scores)
    mean = accuracy_curve(scores.rows[LISTENERS], None, errors=True)
    measured = np.isfinite(scores.conditions.snrs_db)
    individuals = [
        Curve("each listener", mean.x, 100 - tally.accuracy[0, measured], markers=False, faint=True)
        for tally in people.values()
    ]
    oracles = {oracle.row.name for _, oracle in gap.oracle_pairs(scores)}
    systems = [
        accuracy_curve(result, colours[name], errors=True, dashed=name in oracles)
        for name, result in scores.rows.items()
        if name != LISTENERS
    ]

    def figure(name: str, caption: str, curves: list[Curve]) -> list[Block]:
        return gap.error_figure(name, caption, [scores], lambda _: curves, [mean], stamp)

    how = (
        f"The {LISTENED} set is the part of the test set that listeners heard (listeners: {len(people)}, trials: "
        f"{len(answers)}, scenes: {scores.conditions.scenes}). Systems are scored on the very same trials. Intervals "
        "resample scenes, so they hold for these listeners only."
    )
    errors: list[Block] = [
        how,
        *_cautions(answers, scores),
        gap.error_table(scores),
        *figure("man-machine", "Listeners and systems, like Spille and Meyer's Figures 3 and 4.", systems),
        _individual_table(answers, scores, people),
        *figure("listeners", "Each listener, and all together, like Spille and Meyer's Figure 2.", individuals),
        *gap.confusion_section([scores]).blocks,
    ]
    tables = [gap_table(scores), _parts_table(scores), *gap.split_tables([scores])]
    return [
        Section("Listeners", errors),
        Section("The man-machine gap", [gap.CONTRAST_NOTE, *(table for table in tables if table.rows)]),
    ]


def gap_table(scores: SetScores) -> Table:
    human = scores.rows[LISTENERS].total
    rows = [
        [name, *gap.contrast_cells(result.total, human)] for name, result in scores.rows.items() if name != LISTENERS
    ]
    caption = f"Systems against listeners, on the same {len(scores.utterances)} trials"
    return Table(caption, ["System", *gap.contrast_header("system", "listeners")], rows)


def _parts_table(scores: SetScores) -> Table:
    """Section 3.2: the system is given the true angles, then the listeners lose the cues that it does not use."""
    human, groups = scores.rows[LISTENERS], gap.crossing_of_one_gender(scores)
    hardest = groups[0] if groups else np.zeros(len(scores.utterances), bool)
    without_cues = scores.tally(human.matches, hardest[:, None, None])
    rows = []
    for result, oracle in gap.oracle_pairs(scores) if has_curve(scores) else []:
        tracked, true_angles, deprived, listeners = map(
            find_srt, [result.total, oracle.total, without_cues, human.total]
        )
        parts = (tracked, listeners), (tracked, true_angles), (deprived, listeners), (true_angles, deprived)
        rows.append([result.row.name, *(cells.threshold_shift(*part) for part in parts)])
    header = ["System", "Whole gap", "Localisation", "Listeners' use of gender and position", "Remaining"]
    return Table("Parts of the gap in dB of SRT; the last three add up to the whole", header, rows)


def _trial(answer: Answer) -> str:
    return f"{answer.utterance} {answer.listener}"


def _individuals(answers: Sequence[Answer], scores: SetScores) -> dict[str, Tally]:
    listener_of = {_trial(answer): answer.listener for answer in answers}
    listeners = np.array([listener_of[trial] for trial in scores.utterances])[:, None, None]
    matches = scores.rows[LISTENERS].matches
    return {name: scores.tally(matches, listeners == name) for name in sorted(set(listener_of.values()))}


def _individual_table(answers: Sequence[Answer], scores: SetScores, people: Mapping[str, Tally]) -> Table:
    trials = Counter(answer.listener for answer in answers)
    rows = [
        [name, str(trials[name]), *gap.error_cells(tally), cells.threshold(find_srt(tally), with_interval=False)]
        for name, tally in people.items()
    ]
    header = ["Listener", "Trials", *cells.conditions(scores.conditions.snrs_db), "Mean (95 % interval)", "SRT, dB"]
    return Table("Word error rate in % of each listener", header, rows)


def _cautions(answers: Sequence[Answer], scores: SetScores) -> list[str]:
    scene_of = dict(zip(scores.utterances, scores.scenes, strict=True))
    hearings = Counter((answer.listener, scene_of[_trial(answer)]) for answer in answers)
    again = ", ".join(sorted({listener for (listener, _), count in hearings.items() if count > 1}))
    return [Strong(f"Some heard a scene at several TMRs, and may have remembered its words: {again}.")] * bool(again)
