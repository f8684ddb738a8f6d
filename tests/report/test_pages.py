"""report.html and table.tex."""

import base64
import io
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from binaural_asr.io.audio import read_audio
from binaural_asr.report.examples import choose_examples
from binaural_asr.report.experiment import Example, ExperimentResults, Row, Signal
from binaural_asr.report.results import write_results
from binaural_asr.words import Word

MARKUP = r"""<img src=x onerror="document.title='run'"> {{7*7}} \input{x} 5% a_b & #1 $^~ | -- [é] -3"""


@pytest.fixture(scope="module")
def microphones(walks):
    return read_audio(walks["test"]["wav.scp"]["tina-test0_0"])[:2]


@pytest.fixture(scope="module")
def results(tmp_path_factory, walks, walk_grammar, microphones):
    """One row, which always hears the same words, but nothing in one utterance."""
    heard = tuple(Word(word, 0, 0, {word: 1}) for word in ["bob", "has", "007"] * 2)
    hypotheses = dict.fromkeys(walks["test"]["text"], heard) | {"tina-test3_0": ()}
    signals = [
        Signal("unprocessed", microphones),
        Signal(MARKUP, microphones[:1] / 100, mask=np.zeros((16, 257))),
        Signal("silence", 0 * microphones),
    ]
    experiment = ExperimentResults(
        "pages",
        {"title": MARKUP, "synthetic": True},
        walk_grammar,
        {"test": walks["test"]},
        [Row("row_1", "*scenes", MARKUP, {"test": hypotheses})],
        command=MARKUP,
        examples=[Example("test", "tina-test0_0", signals)],
    )
    out = tmp_path_factory.mktemp("results")
    write_results(experiment, out)
    return out


@pytest.fixture
def page(browser, results, tmp_path):
    """The report, moved away from every other file."""
    shutil.copy(results / "report.html", tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    return lambda selector, expression: browser.execute_script(
        f"return Promise.all([...document.querySelectorAll(arguments[0])].map(x => {expression}))", selector
    )


def test_examples_are_of_different_scenes_and_span_the_snrs(walks):
    assert choose_examples(walks["test"]) == ["tina-test0_-10", "tina-test1_-10", "tina-test2_0"]
    assert choose_examples({"text": {"a": "", "b": ""}}) == ["a", "b"]


def test_pictures_and_sounds_are_inside_the_one_file(browser, page, microphones):
    browser.find_element("tag name", "h1").click()  # Sound needs a gesture.
    assert page("img", "x.naturalWidth > 500") == [True, True]
    assert page("[src], [href]", "/^(data:|#)/.test(x.getAttribute('src') ?? x.getAttribute('href'))").count(False) == 0
    assert page("audio", "x.play().then(() => x.duration)") == pytest.approx([0.1] * 3)
    before, after, _ = (
        soundfile.read(io.BytesIO(base64.b64decode(url.partition(",")[2])))[0] for url in page("audio", "x.src")
    )
    assert np.corrcoef(before.T.ravel(), microphones.ravel())[0, 1] > 0.9999
    assert before.std() == pytest.approx(after.std(), rel=0.01)


def test_the_tables_hold_the_counts(page):
    main, *_ = page("table", "[...x.rows].map(row => [...row.cells].map(cell => cell.textContent))")
    assert main[1][:3] == ["row_1", "25.0", "25.0"]
    names, _ = page(".matrix table", "[...x.rows].map(row => [...row.cells].map(cell => cell.textContent))")
    assert names == [
        ["", "=ann", "bob", "b</script><i>", "(none)"],
        ["=ann", "", "6", "", "2"],
        ["bob", "", "4", "", ""],
        ["b</script><i>", "", "4", "", ""],
    ]


def test_users_text_stays_text_in_html(page):
    assert page("title", "x.text") == ["Results of pages"]
    assert page("script, i, [onerror]", "x.outerHTML") == []
    for selector in "td", "pre", "figcaption":
        assert MARKUP in page(selector, "x.textContent")


def test_the_latex_table(results):
    text = (results / "table.tex").read_text()
    assert r"row\_1 & 25.0 & 25.0 &" in text
    assert r"\textbackslash{}input\{x\} 5\% a\_b \& \#1 \$\textasciicircum{}" in text
    assert "& $-$10 dB &" in text
    assert "(SYNTHETIC DATA)" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed; see .ci/install_browser.sh")
def test_the_latex_table_compiles_within_the_margins(results, tmp_path):
    shutil.copy(results / "table.tex", tmp_path)
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout
    assert b"Overfull" not in run.stdout
