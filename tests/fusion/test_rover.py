import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binaural_asr.fusion.alignment import align
from binaural_asr.fusion.rover import fuse
from binaural_asr.io.hypotheses import write_hypotheses
from binaural_asr.io.tables import write_table
from binaural_asr.settings.fusion import Voting
from binaural_asr.words import Word

seeded = settings(derandomize=True, database=None, deadline=None)
words = st.builds(lambda text, p: Word(text, 0.0, 0.25, {text: p}), st.sampled_from("abcd"), st.floats(0.01, 1))
hypotheses = st.lists(words, max_size=6).map(tuple)
systems = st.lists(hypotheses, min_size=1, max_size=5)
votings = st.builds(
    Voting,
    method=st.sampled_from(["avgconf", "maxconf", "posteriors"]),
    alpha=st.floats(0, 1),
    null_confidence=st.floats(0, 1),
    exponent=st.floats(0.05, 2),
)


def said(text):
    return tuple(Word(word, 0.5 * place, 0.5, {word: 1.0}) for place, word in enumerate(text.split()))


def text_of(hypothesis):
    return " ".join(word.text for word in hypothesis)


@seeded
@given(systems)
def test_the_network_holds_every_hypothesis(outputs):
    network = align(outputs)
    assert all(any(column) for column in network)
    assert [tuple(column[system] for column in network if column[system]) for system in range(len(outputs))] == outputs


@seeded
@given(hypotheses, hypotheses)
def test_two_hypotheses_align_at_the_least_cost(first, second):
    def least(a, b):
        if not a or not b:
            return 3 * (len(a) + len(b))
        return min(least(a[1:], b[1:]) + 4 * (a[0].text != b[0].text), least(a[1:], b) + 3, least(a, b[1:]) + 3)

    assert sum(4 * (a.text != b.text) if a and b else 3 for a, b in align([first, second])) == least(first, second)


@seeded
@given(votings, hypotheses, st.integers(1, 4))
def test_systems_that_agree_are_not_overruled(voting, hypothesis, count):
    assert text_of(fuse(voting, [hypothesis] * count)) == text_of(hypothesis)


@seeded
@given(hypotheses, hypotheses)
def test_a_majority_wins(hypothesis, other):
    assert text_of(fuse(Voting(), [hypothesis, hypothesis, other])) == text_of(hypothesis)


@seeded
@given(votings, st.lists(st.just(()) | st.tuples(words, words, words), min_size=1, max_size=5))
def test_words_stay_in_their_slots(voting, outputs):
    fused = fuse(voting.model_copy(update={"slots": 3}), outputs)
    assert len(fused) == 3 * any(outputs)
    for place, word in enumerate(fused):
        assert word.text in {output[place].text for output in outputs if output}
        assert sum(word.posteriors.values()) == pytest.approx(1)


def test_insertions_and_deletions_are_voted_away():
    assert text_of(fuse(Voting(), [said("a x b c d"), said("b c y"), said("a b d")])) == "a b c d"


def test_no_hypothesis_is_a_null_vote():
    assert fuse(Voting(), [said("a b"), (), ()]) == ()
    assert text_of(fuse(Voting(), [(), said("a b"), said("a b")])) == "a b"


def test_a_shared_second_choice_can_win_on_posteriors():
    outputs = [(Word("b", 0, 1, {"b": 0.6, "p": 0.4}),), (Word("d", 1, 1, {"d": 0.6, "p": 0.4}),)]
    (winner,) = fuse(Voting(method="posteriors"), outputs)
    assert (winner.text, winner.start_s) == ("p", 0.5)
    assert winner.confidence == pytest.approx(np.exp(0.8) / (np.exp(0.8) + 2 * np.exp(0.6)))
    assert text_of(fuse(Voting(method="posteriors", weights=(1, 3)), outputs)) == "d"


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("method", ["avgconf", "maxconf"])
@pytest.mark.parametrize(("alpha", "null_confidence"), [(0, 0.5), (0.4, 0.7), (0.8, 0)])
def test_sctk_votes_the_same(tmp_path, count, method, alpha, null_confidence):
    """Gaps lie between words that all systems share, since aligners may break ties differently."""
    rng = np.random.default_rng(count)

    def hypothesis():
        texts = [f"w{place}{rng.choice(list('aabc')) * (place % 2 == 0)}" for place in range(7)]
        kept = [place for place in range(7) if place not in (2, 4) or rng.random() > 0.35]
        return tuple(Word(texts[at], 0.3 * at, 0.3, {texts[at]: round(rng.uniform(0.2, 1), 6)}) for at in kept)

    outputs = [{f"u{index:03}": hypothesis() for index in range(100)} for _ in range(count)]
    voting = Voting(method=method, alpha=alpha, null_confidence=null_confidence)
    ours, theirs = both_rovers(voting, outputs, tmp_path)
    assert ours == theirs


def test_with_free_edits_there_are_no_more_errors_than_sctks(tmp_path):
    rng = np.random.default_rng(0)

    def garble(reference):
        texts = []
        for word in reference:
            other = f"w{rng.integers(50)}"
            texts += [[word], [other], [], [word, other]][rng.choice(4, p=[0.7, 0.14, 0.08, 0.08])]
        return tuple(Word(text, 0.3 * at, 0.3, {text: round(rng.uniform(0.2, 1), 6)}) for at, text in enumerate(texts))

    references = {f"u{index:03}": [f"w{word}" for word in rng.integers(50, size=8)] for index in range(200)}
    outputs = [{utt: garble(reference) for utt, reference in references.items()} for _ in range(3)]
    errors = []
    for fused in both_rovers(Voting(method="maxconf", alpha=0.6, null_confidence=0.5), outputs, tmp_path):
        for name, table in [("said", references), ("heard", fused)]:
            write_table(tmp_path / name, {utt: " ".join(texts) for utt, texts in table.items()})
        report = subprocess.check_output(["compute-wer", "--text", "ark:said", "ark:heard"], cwd=tmp_path)
        errors.append(float(report.split()[1]))
    assert errors[0] <= errors[1] < 20  # each system alone has 30 %


def both_rovers(voting, outputs, folder):
    """Our words and SCTK's, by utterance."""
    command = ["rover", "-o", "fused", "-m", voting.method, "-a", str(voting.alpha), "-c", str(voting.null_confidence)]
    for index, output in enumerate(outputs):
        write_hypotheses(folder / str(index), output)
        command += ["-h", f"{index}/ctm", "ctm"]
    subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=60)
    theirs = {utt: [] for utt in outputs[0]}
    for fields in map(str.split, (folder / "fused").read_text().splitlines()):
        theirs[fields[0]].append(fields[4])
    return {utt: text_of(fuse(voting, [output[utt] for output in outputs])).split() for utt in theirs}, theirs
