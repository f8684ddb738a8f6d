"""The CSV files that the listening test saves: a line for each trial."""

from collections.abc import Iterable
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar, normalise_word
from binaural_asr.io.text import Row, read_csv
from binaural_asr.report.experiment import Answer, Tables
from binaural_asr.report.trials import trial_id

ANSWERS_FORMAT = 1
COLUMNS = "format", "test", "listener", "trial", "words"


def read_answers(paths: Iterable[Path], test_id: str, test: Tables, grammar: Grammar) -> list[Answer]:
    """A listener may save many times, so an answer that stands in several files counts once."""
    utterances = {trial_id(test, utterance): utterance for utterance in test["text"]}
    found: dict[tuple[str, str], tuple[Answer, str]] = {}
    for path in paths:
        if path.suffix.lower() != ".csv":
            raise UserError(f"{path}: not a .csv file; save it as CSV, or move it out of the listeners' folder")
        for line in read_csv(path, COLUMNS):
            _check_origin(line, test_id)
            if not (utterance := utterances.get(line["trial"].lower())):
                raise UserError(f"{line.place}: '{line['trial']}' is not a trial of this test")
            answer = Answer(" ".join(line["listener"].split()), utterance, _words(line, grammar))
            first, place = found.setdefault((answer.listener, utterance), (answer, line.place))
            if first != answer:
                raise UserError(
                    f"{line.place}: listener '{answer.listener}' gave another answer to this trial in {place}; "
                    "if these are two people, change the listener column of one"
                )
    return [found[key][0] for key in sorted(found)]


def _check_origin(line: Row, test_id: str) -> None:
    if line.number("format") != ANSWERS_FORMAT:
        raise UserError(f"{line.place}: format {line['format']} needs another release of binaural-asr")
    if line["test"].lower() != test_id:
        raise UserError(
            f"{line.place}: these are answers to test '{line['test']}', but this experiment's is '{test_id}', which "
            "has other scenes; restore the corpus and listening_test.scenes of that test, or move the file away"
        )
    if not line["listener"]:
        raise UserError(f"{line.place}: the listener's cell is empty")


def _words(line: Row, grammar: Grammar) -> tuple[str, ...]:
    """A word for each slot. Listeners are asked for the keywords only; the other slots get their first word."""
    keywords = normalise_word(line["words"]).split()
    if len(keywords) != (expected := sum(slot.keyword for slot in grammar.utterance_slots)):
        raise UserError(f"{line.place}: {len(keywords)} words, but a trial has {expected}")
    words = tuple(keywords.pop(0) if slot.keyword else next(iter(slot.words)) for slot in grammar.utterance_slots)
    if fault := grammar.fault(words):
        raise UserError(f"{line.place}: {fault}")
    return words
