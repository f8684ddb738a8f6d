"""Listeners' files and figures. Every answer here is scripted."""

import csv
from dataclasses import replace

import pytest

from binaural_asr.errors import UserError
from binaural_asr.report.answers import read_answers
from binaural_asr.report.document import Table
from binaural_asr.report.experiment import Answer, ExperimentResults, Row
from binaural_asr.report.listeners import score_listened
from binaural_asr.report.results import build_document, score_sets, write_results
from binaural_asr.report.trials import trial_id
from binaural_asr.words import Word

HEADER = "list,format,test,listener,trial,words,plays"


@pytest.fixture
def read(walks, walk_grammar, tmp_path):
    def read(*texts, suffix=".csv"):
        paths = [tmp_path / f"{number}{suffix}" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.replace("TRIAL", trial_id(walks["test"], "tina-test0_0")).encode())
        return read_answers(paths, "tab12", walks["test"], walk_grammar)

    return read


GOOD = f"\ufeff{HEADER}\r\n3,1,tab12,Zoë,TRIAL,'=ann grün bob 007,2\r\n"


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        GOOD.replace(",", ";").replace(";1;", ";1,00;") + ";;;;;;\r\n",
        "Session 1\n\n" + GOOD[1:].replace(",", "\t").replace("'", "").replace("bob", " Bob"),
        '"Words","Trial","Listener","Test","Format","Note"\n"=ann gru\u0308n bob 007","TRIAL","Zoë","tab12",1.0,"x"',
    ],
)
def test_a_file_reads_the_same_after_a_spreadsheet_and_counts_once(read, text):
    expected = [Answer("Zoë", "tina-test0_0", ("=ann", "has", "grün", "bob", "has", "007"))]
    assert read(text) == read(text, GOOD) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tab12", "tcd34", "answers to test 'tcd34'"),
        (",1,", ",2,", "format 2"),
        ("TRIAL", "u0", "not a trial"),
        ("Zoë", "", "listener's cell is empty"),
        (" 007", "", "3 words, but a trial has 4"),
        ("007", "7", "'7' is not in the grammar's slot 'colour'"),
        ("007", "grün", "another answer to this trial in .*0.csv:2"),
    ],
)
def test_bad_answers_are_refused_by_line(read, old, new, message):
    with pytest.raises(UserError, match=f"1.csv:2: .*{message}"):
        read(GOOD, GOOD.replace(old, new))


def test_a_workbook_is_not_passed_over(read):
    with pytest.raises(UserError, match="save it as CSV"):
        read("PK", suffix=".xlsx")


@pytest.fixture
def experiment(walks, walk_grammar):
    """Scene 3 was played to nobody, and only there are the systems always right."""
    test = walks["test"]

    def words(utterance, right):
        """So many of the four keywords are the target's, and the others the masker's."""
        cut = [0, 1, 3, 4, 6][right]
        return tuple(test["text"][utterance].split()[:cut] + test["masker_text"][utterance].split()[cut:])

    def row(name, right, **more):
        said = {utt: words(utt, 4 if "test3" in utt else right[int(test["utt2snr"][utt])]) for utt in test["text"]}
        hypotheses = {utt: tuple(Word(word, 0, 0, {word: 1}) for word in said[utt]) for utt in said}
        return Row(name, "", "", {"test": hypotheses}, **more)

    def listener(name, *trials):
        return [Answer(name, f"tina-test{trial}", words(f"tina-test{trial}", right)) for trial, right in trials]

    answers = [
        *listener("<b>one", ("0_-10", 2), ("1_0", 4), ("2_-10", 3)),
        *listener("=two", ("0_0", 4), ("1_-10", 1), ("2_0", 4)),
    ]
    rows = [row("tracked", {-10: 0, 0: 2}, oracle_row="oracle"), row("oracle", {-10: 0, 0: 4})]
    corpus = {"title": "Scripted answers", "synthetic": True}
    return ExperimentResults("walks", corpus, walk_grammar, {"test": test}, rows, answers=answers)


def tables(experiment):
    """Each table of the listeners' sections by the start of its caption, then by row and column."""
    document = build_document(experiment, score_sets(experiment), score_listened(experiment))
    blocks = [block for section in document.sections[1:3] for block in section.blocks if isinstance(block, Table)]
    return lambda start: next(
        {row[0]: dict(zip(block.header, row, strict=True)) for row in block.rows}
        for block in blocks
        if block.caption.startswith(start)
    )


def test_the_gap_and_its_parts_are_on_the_trials_that_were_heard(experiment):
    table = tables(experiment)
    errors = table("Word error rate in % (100")
    assert [(row["-10 dB"], row["0 dB"]) for row in errors.values()] == [
        ("50.0", "0.0"),
        ("100.0", "50.0"),
        ("100.0", "0.0"),
    ]
    gap = table("Systems against")["tracked"]
    assert (gap["SRT, system"], gap["SRT, listeners"]) == ("0.0", "-10.0")
    # In the one crossing scene of one gender, listeners go from 25 to 100 %: an SRT of -6.7 dB.
    parts = table("Parts of the gap")["tracked"]
    assert [cell.split()[0] for cell in parts.values()] == ["tracked", "10.0", "5.0", "3.3", "1.7"]
    assert table("Word error rate in % of each")["<b>one"]["-10 dB"] == "37.5"
    confusions = table("Word error rate in % without")["listeners"]
    assert (confusions["-10 dB"], confusions["Sentences left out, %"]) == ("25.0", "16.7")


def test_a_system_counts_as_often_as_a_trial_was_heard(experiment):
    again = [Answer(name, "tina-test3_-10", experiment.answers[0].words) for name in ("three", "four")]
    errors = tables(replace(experiment, answers=[*experiment.answers, *again]))("Word error rate in % (100")
    assert errors["oracle"]["-10 dB"] == "60.0"


def test_the_files(experiment, tmp_path):
    assert "on the same 6 trials" in write_results(experiment, tmp_path)
    with (tmp_path / "listened/srt.csv").open() as stream:
        assert next((line["system"], line["srt_db"]) for line in csv.DictReader(stream)) == ("listeners", "-10.0")
    assert "listeners" not in (tmp_path / "srt.csv").read_text()
    assert {"listeners.png", "man-machine.png"} <= {path.name for path in tmp_path.iterdir()}
    assert "remembered" not in (tmp_path / "RESULTS.md").read_text()


def test_one_answer_is_enough_and_a_scene_heard_twice_is_pointed_out(experiment):
    first = experiment.answers[0]
    assert tables(replace(experiment, answers=[first]))("Systems against")["oracle"]["SRT, listeners"] == "n/a"
    twice = replace(experiment, answers=[first, replace(first, utterance="tina-test0_0")])
    blocks = build_document(twice, score_sets(twice), score_listened(twice)).sections[1].blocks
    assert blocks[1].endswith("remembered its words: <b>one.")


def test_no_human_figure_without_answers(experiment, tmp_path):
    write_results(replace(experiment, answers=[]), tmp_path)
    assert "listener" not in (tmp_path / "RESULTS.md").read_text().lower()
    assert not (tmp_path / "listened").exists()
