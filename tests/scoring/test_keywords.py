import re
import subprocess

import numpy as np
import pytest

from binaural_asr.grammar import Grammar
from binaural_asr.io.config import read_grammar
from binaural_asr.scoring.keywords import match_keywords, talker_confusions


@pytest.fixture
def grid(root):
    return read_grammar(root / "conf/grammars/grid.yaml")


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ("lay red by f two soon", [True, True]),
        ("bin blue at s two now", [False, True]),
        ("bin blue at f", [True, False]),
        ("blue at f two now", [False, False]),
        ("", [False, False]),
    ],
)
def test_keywords_are_compared_by_place(grid, heard, expected):
    said = "bin blue at f two now"
    assert match_keywords(grid, [said.split()], [heard.split()]).tolist() == [[expected]]


def test_errors_equal_kaldis(grid, tmp_path):
    rng = np.random.default_rng(0)
    said, heard = [[[rng.choice(list(s.words)[:3]) for s in grid.slots] for _ in range(200)] for _ in range(2)]
    heard[7] = []
    for name, sentences in [("said", said), ("heard", heard)]:
        (tmp_path / name).write_text("".join(f"u{i:03} {' '.join(words[3:5])}\n" for i, words in enumerate(sentences)))
    command = ["compute-wer", "--text", "ark:said", "ark:heard"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    matches = match_keywords(grid, said, heard)
    assert re.search(r"\[ (\d+) / (\d+),", output).groups() == (str((~matches).sum()), str(matches.size))


def test_a_confusion_is_a_sentence_that_follows_the_masker():
    grammar = Grammar(slots=[{"name": name, "words": ["t", "m", "x"], "keyword": True} for name in "abc"], sentences=4)
    target, masker, heard = "ttt" * 4, "mmm mmm mmm ttm".replace(" ", ""), "mmm mmt mxx ttx".replace(" ", "")
    matches = [match_keywords(grammar, [talker], [heard]) for talker in (target, masker)]
    assert talker_confusions(*matches).tolist() == [[True, True, False, False]]
