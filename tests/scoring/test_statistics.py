from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from binaural_asr.scoring.bootstrap import Conditions, Tally, error_reduction, estimate
from binaural_asr.scoring.significance import holm, paired_p_values
from binaural_asr.scoring.srt import find_srt, srt_db

TMRS_DB = np.array([-20.0, -15, -10, -5, 0])


def tally(correct, keywords=1):
    correct = np.array(correct, np.float32).reshape(len(correct), -1)
    return Tally(TMRS_DB[: correct.shape[1]], np.full_like(correct, keywords), correct)


def test_the_mean_is_over_snrs_not_keywords():
    conditions = Conditions(["a", "b", "c", "a"], [0, 0, 0, -6])
    total = conditions.tally(np.full(4, 2), np.array([2, 2, 2, 0]))
    assert total.accuracy[0].tolist() == [0, 100]
    assert total.mean_accuracy[0] == 50


def test_independent_scenes_give_the_binomial_interval():
    exact = stats.binom.ppf([0.025, 0.975], 600, 0.8) / 6
    found = estimate(tally(np.arange(600) < 480).mean_accuracy)
    assert astuple(found) == pytest.approx((80, *exact), abs=0.35)


def test_repeating_a_scene_at_more_snrs_does_not_narrow_the_interval():
    right = np.arange(100) < 70
    assert estimate(tally(np.tile(right[:, None], 5)).mean_accuracy) == estimate(tally(right).mean_accuracy)


def test_one_scene_has_no_interval():
    found = estimate(tally([[1, 0]]).mean_accuracy)
    assert found.value == 50
    assert np.isnan([found.low, found.high]).all()


def test_error_reduction_is_paired():
    errors = np.random.default_rng(0).integers(3, size=50)
    assert astuple(estimate(error_reduction(tally(4 - errors, 4), tally(4 - 2 * errors, 4)))) == pytest.approx([50] * 3)


def test_p_values_equal_the_exact_tests():
    rng = np.random.default_rng(1)
    first, second = rng.binomial(2, 0.75, (12, 3)), rng.binomial(2, 0.6, (12, 3))
    exact = stats.permutation_test([(first - second).sum(axis=1)], np.sum, permutation_type="samples").pvalue
    found = paired_p_values([(tally(first, 2), tally(second, 2)), (tally(first, 2), tally(first, 2))])
    assert 0.01 < exact < 0.9
    assert found == pytest.approx([exact, 1], abs=0.01)
    mcnemar = paired_p_values([(tally(np.arange(200) < 30), tally((np.arange(200) >= 30) & (np.arange(200) < 46)))])
    assert mcnemar[0] == pytest.approx(stats.binomtest(16, 46).pvalue, abs=0.005)


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6])) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


@pytest.mark.parametrize(
    ("accuracy", "expected_db", "extrapolated"),
    [
        ([20, 30, 45, 70, 80], -9, False),
        ([20, 30, 50, 70, 80], -10, False),
        ([50, 60, 70, 80, 90], -20, False),
        ([40, 55, 45, 70, 80], -9, False),
        ([20, 30, 45, 70, 48], -9, False),
        ([52, 72, 80, 90, 90], -20.5, True),
        ([10, 20, 25, 35, 45], 2.5, True),
        ([16, 20, 26, 33, 38], np.inf, False),
        ([16, 20, 26, 49, 48], np.inf, False),
        ([90, 91, 92, 93, 94], -np.inf, False),
        ([90, 90, 90, 90, 90], -np.inf, False),
    ],
)
def test_srt(accuracy, expected_db, extrapolated):
    srt = find_srt(tally([accuracy] * 3, 100))
    assert (srt.draws_db[0], srt.extrapolated) == (pytest.approx(expected_db), extrapolated)


def test_one_condition_has_no_srt():
    assert np.isnan(find_srt(Conditions(["a", "b"], [np.nan] * 2).tally(np.ones(2), np.ones(2))).draws_db).all()


def test_the_srt_interval_covers_the_truth_as_often_as_it_says():
    rng = np.random.default_rng(0)

    def chance(scenes):
        return 1 / (1 + np.exp(-(TMRS_DB + 9 + rng.normal(0, 3, (scenes, 1))) / 4))

    truth = srt_db(TMRS_DB, 100 * chance(200_000).mean(axis=0, keepdims=True))[0]
    found = [estimate(find_srt(tally(rng.binomial(9, chance(80)), 9)).draws_db) for _ in range(400)]
    assert 0.91 < np.mean([srt.low <= truth <= srt.high for srt in found]) < 0.98
