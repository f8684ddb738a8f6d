"""Stage 8: scores, tables, plots and report.html."""

from pathlib import Path
from typing import TYPE_CHECKING

from binaural_asr.io.datadir import read_data_dir, read_table
from binaural_asr.io.hypotheses import read_hypotheses
from binaural_asr.io.text import read_json, read_text, write_text
from binaural_asr.recipe.steps import Score
from binaural_asr.settings.fusion import Voting
from binaural_asr.settings.systems import LEFT_OUT_FILE

if TYPE_CHECKING:
    from binaural_asr.spatial import Tracks


def items(step: Score) -> list[None]:
    return [None]


def work(step: Score, item: None, number: int, out: Path) -> None:
    from binaural_asr.recipe.examples import load_examples
    from binaural_asr.report.answers import read_answers
    from binaural_asr.report.examples import choose_examples
    from binaural_asr.report.experiment import ExperimentResults, Row
    from binaural_asr.report.listening_page import TEST_ID_FILE
    from binaural_asr.report.results import write_results

    rows = [
        Row(
            name=row.name,
            training=row.training_set,
            method=row.method,
            hypotheses={name: read_hypotheses(folder) for name, folder in row.hypotheses.items()},
            oracle_row=row.oracle_row,
            tracker=row.tracker,
            note=Voting.model_validate_json(read_text(row.voting)).describe() if row.voting else "",
            tuned_on_devel=bool(row.voting),
        )
        for row in step.rows
    ]
    parts = [read_json(folder / "description.json") for folder in [step.train, *step.sets.values()]]
    left_out = [note for row in step.rows if row.system and (note := _left_out_note(row.name, row.system))]
    corpus = parts[0] | {
        "full_challenge": all(part["full_challenge"] for part in parts),
        "notes": list(dict.fromkeys(note for part in parts for note in part["notes"])) + left_out,
    }
    sets = {name: read_data_dir(folder) for name, folder in step.sets.items()}
    test_id = read_text(step.listening_test / TEST_ID_FILE).strip() if step.listening_test else ""
    results = ExperimentResults(
        name=step.name,
        corpus=corpus,
        grammar=step.grammar,
        sets=sets,
        rows=rows,
        reference_row=step.reference,
        published=step.published,
        true_tracks=_tracks(step.sets),
        tracks={tracker: _tracks(folders) for tracker, folders in step.tracks.items()},
        versions=step.versions,
        command=step.command,
        answers=read_answers(step.listeners, test_id, sets["test"], step.grammar),
        # From devel, so that listening to them cannot tune anything to test.
        examples=list(load_examples(step.rows, "devel", step.sets["devel"], choose_examples(sets["devel"]))),
    )
    write_text(out / "table.txt", "\n".join([write_results(results, out).rstrip("\n"), *left_out, ""]))


def _left_out_note(name: str, system: Path) -> str | None:
    utterances = {utterance for path in system.rglob(LEFT_OUT_FILE) for utterance in read_table(path)}
    if not utterances:
        return None
    return (
        f"{name} was trained without {len(utterances)} utterances too short for their words, such as {min(utterances)}."
    )


def _tracks(folders: dict[str, Path]) -> dict[str, dict[str, Tracks]]:
    from binaural_asr.io.tracks import read_tracks

    tables = {name: folder / "tracks.scp" for name, folder in folders.items() if (folder / "tracks.scp").exists()}
    return {
        name: {utterance: read_tracks(Path(path)) for utterance, path in read_table(table).items()}
        for name, table in tables.items()
    }
