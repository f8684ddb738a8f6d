import numpy as np
import pytest
from scipy.special import softmax

from binaural_asr.fusion.rover import fuse
from binaural_asr.fusion.tuning import tune
from binaural_asr.grammar import Grammar
from binaural_asr.settings.fusion import FusionSettings, Voting
from binaural_asr.words import Word

LETTERS = list("abcdefgh")
GRAMMAR = Grammar(slots=[{"name": "letter", "words": LETTERS, "keyword": True}], sentences=2)


def simulate(seed, clarities, sharpness, utterances=500):
    """Independent systems. At sharpness 1 their posteriors are exact, and the best fusion is their product."""
    rng = np.random.default_rng(seed)
    right = rng.integers(len(LETTERS), size=(utterances, 2))
    systems = []
    for clarity, power in zip(clarities, sharpness, strict=True):
        evidence = rng.normal(size=(utterances, 2, len(LETTERS))) + clarity * np.eye(len(LETTERS))[right]
        systems.append(
            {
                f"u{index}": tuple(Word(LETTERS[p.argmax()], 0, 1, dict(zip(LETTERS, p, strict=True))) for p in slots)
                for index, slots in enumerate(softmax(power * clarity * evidence, axis=-1))
            }
        )
    return systems, {f"u{index}": [LETTERS[letter] for letter in letters] for index, letters in enumerate(right)}


def accuracy(voting, systems, references):
    voting = voting.model_copy(update={"slots": 2})
    fused = [[word.text for word in fuse(voting, [system[utt] for system in systems])] for utt in references]
    return np.mean(np.array(fused) == np.array(list(references.values())))


def test_tuned_fusion_nears_the_optimum_on_other_data():
    clarities, sharpness = [1.6, 1.4, 1.2, 0.5], [1, 1, 1, 8]  # the worst system is the most sure of itself
    voting = tune(FusionSettings(), *simulate(0, clarities, sharpness), GRAMMAR)
    assert voting.method == "posteriors"
    assert voting.weights[3] < 0.5 * min(voting.weights[:3])
    test = simulate(1, clarities, sharpness)
    product = accuracy(Voting(method="posteriors", exponent=0.01), *simulate(1, clarities, [1] * 4))
    assert accuracy(voting, *test) > product - 0.015
    assert accuracy(voting, *test) > accuracy(Voting(), *test) + 0.1
    assert Voting.model_validate_json(voting.model_dump_json()) == voting


def test_word_voting_trusts_confidences_only_where_they_mean_something():
    calibrated, garbled = simulate(0, [1.5] * 4, [1] * 4), simulate(0, [1.5] * 4, [30, 0.01, 0.01, 0.01])
    rules = [tune(FusionSettings(method="words"), *data, GRAMMAR) for data in (calibrated, garbled)]
    assert accuracy(rules[0], *calibrated) > accuracy(Voting(), *calibrated) + 0.03
    assert accuracy(rules[1], *garbled) > accuracy(Voting(alpha=0), *garbled) + 0.03


def test_the_order_of_utterances_does_not_matter():
    systems, references = simulate(0, [1.5, 1], [1, 1], 50)
    backwards = dict(reversed(references.items()))
    assert tune(FusionSettings(), systems, references, GRAMMAR) == tune(FusionSettings(), systems, backwards, GRAMMAR)


@pytest.mark.parametrize("method", ["best", "words", "posteriors"])
def test_missing_and_partial_hypotheses_still_give_a_rule(method):
    (whole,), references = simulate(0, [2], [1], 20)
    partial = {utt: words[:1] for utt, words in whole.items()}
    for systems in ([whole, {}, partial], [{}, {}, {}]):
        voting = tune(FusionSettings(method=method), systems, references, GRAMMAR)
        assert [word.text for word in fuse(voting, [whole["u0"], (), ()])] == [word.text for word in whole["u0"]]
