import numpy as np
import pytest

from binaural_asr.errors import UserError
from binaural_asr.io.hypotheses import read_hypotheses, write_hypotheses
from binaural_asr.words import Word

HYPOTHESES = {
    "s2_b": (Word("fünf", 0.1, 0.25, {"fünf": 0.75, 'a"b': 1e-30}), Word("now", 0.35, 0.2, {"now": np.float32(1)})),
    "s1_a": (),
}


def test_hypotheses_round_trip_with_an_empty_one(tmp_path):
    write_hypotheses(tmp_path / "new", HYPOTHESES)
    assert read_hypotheses(tmp_path / "new") == HYPOTHESES
    assert (tmp_path / "new/text").read_text("utf-8") == "s1_a\ns2_b fünf now\n"
    assert (tmp_path / "new/ctm").read_text("utf-8").splitlines()[0] == "s2_b 1 0.10 0.25 fünf 0.750000"


def test_the_files_of_several_jobs_can_be_joined(tmp_path):
    for utt, words in HYPOTHESES.items():
        write_hypotheses(tmp_path / utt, {utt: words})
    (tmp_path / "posteriors").write_bytes(b"".join((tmp_path / utt / "posteriors").read_bytes() for utt in HYPOTHESES))
    assert read_hypotheses(tmp_path) == HYPOTHESES


@pytest.mark.parametrize(
    "line",
    [
        "",
        "v2 []",
        'v1 [["a",0,1,{"a"',
        'v1 [["a",0,1,{"b":1}]]',
        'v1 [["a",0,1,{"a":NaN}]]',
        'v1 [["a",0,1,"a"]]',
        "v1 3",
    ],
)
def test_a_damaged_line_is_named(tmp_path, line):
    (tmp_path / "posteriors").write_text(f"a v1 []\nb {line}\n")
    with pytest.raises(UserError, match=r"posteriors:2: .*'b'"):
        read_hypotheses(tmp_path)
