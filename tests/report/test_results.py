import csv
from dataclasses import replace

import numpy as np
import pytest

from binaural_asr.grammar import Grammar
from binaural_asr.io.config import read_grammar
from binaural_asr.report.document import Table
from binaural_asr.report.results import ExperimentResults, Row, build_document, score_sets, write_results
from binaural_asr.spatial import Tracks
from binaural_asr.words import Word

CORPUS = {"title": "Made-up scores", "synthetic": True, "full_challenge": False, "notes": []}
MATRIX = Grammar(slots=[{"name": name, "words": ["t", "m", "x"], "keyword": True} for name in "ab"], sentences=2)


def heard(words):
    return tuple(Word(word, 0, 0.1, {word: 1.0}) for word in words)


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def table(experiment, caption):
    """The cells of the first table whose caption begins so, by row and column."""
    document = build_document(experiment, score_sets(experiment))
    blocks = [block for section in document.sections for block in section.blocks]
    found = next(block for block in blocks if isinstance(block, Table) and block.caption.startswith(caption))
    return [dict(zip(found.header, row, strict=True)) for row in found.rows]


@pytest.fixture
def living_room(root):
    """20 sentences at -6 and 0 dB. The baseline gets digits only at 0 dB and 5 of their letters; the other row more."""
    utterances = {f"s{scene:02}_{snr}": (scene, snr) for scene in range(20) for snr in (-6, 0)}
    tables = {
        "text": dict.fromkeys(utterances, "bin blue at F two now"),
        "utt2scene": {utt: str(scene) for utt, (scene, _) in utterances.items()},
        "utt2snr": {utt: str(snr) for utt, (_, snr) in utterances.items()},
    }

    def row(name, letters, digits_from_db, **more):
        hypotheses = {
            utt: heard(["bin", "red", "at", "fs"[scene >= letters[snr]], "two" if snr >= digits_from_db else "one"])
            for utt, (scene, snr) in utterances.items()
            if utt != "s19_-6"
        }
        return Row(name, "isolated", name.upper(), {"devel": hypotheses, "test": hypotheses}, **more)

    rows = [row("baseline", {-6: 0, 0: 5}, 0), row("rover-12", {-6: 5, 0: 20}, -6, tuned_on_devel=True)]
    grammar, published = read_grammar(root / "conf/grammars/grid.yaml"), root / "conf/published/meutzner2013.csv"
    return ExperimentResults("demo", CORPUS, grammar, {"devel": tables, "test": tables}, rows, "baseline", published)


@pytest.fixture
def moving(root):
    """Eight scenes, the odd ones crossing, the first four of one gender. Tracking loses the target where they cross."""
    utterances = {f"s{scene}_{tmr}": (scene, tmr) for scene in range(8) for tmr in (-10, 0)}
    tables = {
        "text": dict.fromkeys(utterances, "t t t t"),
        "masker_text": dict.fromkeys(utterances, "m m m m"),
        "utt2scene": {utt: str(scene) for utt, (scene, _) in utterances.items()},
        "utt2snr": {utt: str(tmr) for utt, (_, tmr) in utterances.items()},
        "utt2spk": dict.fromkeys(utterances, "ann"),
        "utt2masker": {utt: "bea" if scene < 4 else "cal" for utt, (scene, _) in utterances.items()},
        "spk2gender": {"ann": "f", "bea": "f", "cal": "m"},
    }
    times_s = np.linspace(0, 4, 401)
    true = {
        utt: Tracks(times_s, np.stack([times_s * 30 * (scene % 2) - 60, 60 - times_s * 30 * (scene % 2)]))
        for utt, (scene, _) in utterances.items()
    }
    found = {utt: Tracks(times_s, np.sort(tracks.azimuths_deg, axis=0) + 2) for utt, tracks in true.items()}
    oracle = {utt: heard("tttt" if tmr == 0 else "txxx") for utt, (_, tmr) in utterances.items()}
    tracked = {
        utt: heard("txxx" if tmr else "ttmm" if scene % 2 else "tttt") for utt, (scene, tmr) in utterances.items()
    }
    rows = [
        Row("gabor-tracked", "", "", {"devel": tracked}, oracle_row="gabor-oracle", tracker="particle"),
        Row("gabor-oracle", "", "", {"devel": oracle}),
    ]
    more = {"true_tracks": {"devel": true}, "tracks": {"particle": {"devel": found}}}
    published = root / "conf/published/spille2014.csv"
    return ExperimentResults("moving", CORPUS, MATRIX, {"devel": tables}, rows, published=published, **more)


def test_the_files_hold_the_counts(living_room, tmp_path):
    terminal = write_results(living_room, tmp_path)
    assert (tmp_path / "accuracy.csv").read_text().splitlines()[:5] == [
        "system,set,snr_db,keywords,correct",
        "baseline,devel,-6,40,0",
        "baseline,devel,0,40,25",
        "rover-12,devel,-6,40,24",
        "rover-12,devel,0,40,40",
    ]
    scores = read(tmp_path / "scores.csv")
    for line in read(tmp_path / "accuracy.csv"):
        part = [score for score in scores if all(score[key] == line[key] for key in ("system", "set", "snr_db"))]
        assert sum(int(score["correct_letter"]) + int(score["correct_digit"]) for score in part) == int(line["correct"])
    srts = read(tmp_path / "srt.csv")
    assert list(srts[0]) == ["system", "set", "srt_db", "low_db", "high_db"]
    assert [line["srt_db"] for line in srts[:2]] == ["-1.2", "-7.5"]
    assert float(srts[0]["low_db"]) < -1.2 < float(srts[0]["high_db"])
    page = (tmp_path / "RESULTS.md").read_text()
    for text in (terminal, page):
        assert "synthetic" in text.lower()
        assert "(rover-12) was tuned on devel" in text
        assert "no hypothesis count as wrong: 1 of baseline in devel" in text
    assert "not the full challenge set" in page
    assert (tmp_path / "accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_the_tables(living_room):
    against = table(living_room, "Against baseline")[0]
    assert against["Relative error reduction, %"].startswith(f"{100 * (80 - 31.25) / 68.75:.1f} (")
    assert against["p"] == "<0.001"
    assert table(living_room, "Mean accuracy")[0]["letter"].startswith("12.5 (")
    assert [row["devel"].endswith("†") for row in table(living_room, "SRT")] == [False, True]


def test_the_published_means_fit_their_rows(root):
    for line in read(root / "conf/published/meutzner2013.csv"):
        *accuracies, mean = map(float, list(line.values())[3:])
        slip = 0.16 * (line["system"] == "jasper-bp" and line["set"] == "devel")  # the paper's own
        assert np.mean(accuracies) + slip == pytest.approx(mean, abs=0.011)


def test_real_data_gets_no_warning_and_a_rerun_the_same_page(living_room, tmp_path):
    real = replace(living_room, corpus={**CORPUS, "synthetic": False, "full_challenge": True})
    texts = [write_results(real, tmp_path) + (tmp_path / "RESULTS.md").read_text() for _ in range(2)]
    assert texts[0] == texts[1]
    assert "synthetic" not in texts[0].lower()
    assert "not the full" not in texts[0]
    assert "86.19" in texts[0]


def test_one_row_in_one_unnamed_condition(living_room, tmp_path):
    tables = {**living_room.sets["devel"], "utt2snr": dict.fromkeys(living_room.sets["devel"]["text"], "nan")}
    terminal = write_results(replace(living_room, sets={"devel": tables}, rows=living_room.rows[1:]), tmp_path)
    assert "80.0 (" in terminal
    assert (tmp_path / "accuracy.csv").read_text().splitlines()[1:] == ["rover-12,devel,,80,64"]
    assert (tmp_path / "srt.csv").read_text().splitlines()[1:] == ["rover-12,devel,,,"]
    assert "nan" not in terminal + (tmp_path / "RESULTS.md").read_text()


def test_users_text_stays_text(living_room, tmp_path):
    row = replace(living_room.rows[0], method="a|b <b>*c*</b>\n[d](e)")
    write_results(replace(living_room, rows=[row], corpus={**CORPUS, "title": r"$\oops$"}, command="a\n# b"), tmp_path)
    page = (tmp_path / "RESULTS.md").read_text()
    assert r"a\|b \<b>\*c\*\</b> \[d\](e)" in page
    assert "    a\n    # b" in page


def test_the_split_of_the_gap(moving):
    (localisation,) = table(moving, "Localisation")
    assert (localisation["SRT, tracked"], localisation["SRT, true angles"]) == ("-5.0", "-6.7")
    assert localisation["Difference, dB"].startswith("1.7 (")
    crossing = table(moving, "Whether")[0]
    assert (crossing["WER, crossing"], crossing["WER, apart"], crossing["Scenes"]) == ("62.5", "37.5", "4 / 4")
    assert table(moving, "Gender")[0]["Difference"].startswith("0.0")
    assert table(moving, "Both")[0]["Scenes"] == "2 / 8"
    confusions = table(moving, "Word error rate in % without")[0]
    assert (confusions["0 dB"], confusions["-10 dB"], confusions["Sentences left out, %"]) == ("0.0", "75.0", "12.5")
    error, swaps = table(moving, "Tracking")
    assert float(error["0 dB"]) == pytest.approx(0.75 * 2 + 0.25 * 58, abs=0.2)  # a quarter of the time on the masker
    assert swaps["0 dB"] == "50.0"


def test_moving_scenes_write_their_plots(moving, tmp_path):
    write_results(moving, tmp_path)
    assert {path.stem for path in tmp_path.glob("*.png")} == {"word-errors", "localisation", "tracks"}
    assert "on other speech" in (tmp_path / "RESULTS.md").read_text()
    assert [line["swapped"] for line in read(tmp_path / "scores.csv") if line["utterance"] == "s1_0"] == ["1", ""]


@pytest.mark.parametrize("kept", [0, 1])
def test_any_row_can_stand_alone(moving, kept):
    alone = replace(moving, rows=[moving.rows[kept]], tracks={} if kept else moving.tracks)
    figures = build_document(alone, score_sets(alone)).figures
    assert [figure.name for figure in figures] == ["word-errors", "tracks"][: 2 - kept]
