import numpy as np
import pytest
from scipy import stats

from stylejax.evaluation.metrics.bootstrap import interval, paired_p_value, ratio, resample


def test_the_interval_of_a_mean_is_the_textbook_one():
    values = np.random.default_rng(0).normal(5, 2, 400)
    expected = stats.norm.interval(0.95, values.mean(), stats.sem(values))
    assert interval(resample([ratio("x", values)])["x"]) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("gain", [0.002, 0.008, 0.1])
def test_a_paired_test_agrees_with_the_paired_t_test(gain):
    random = np.random.default_rng(1)
    # Contexts differ a hundred times more than the systems do, which only pairing sees through.
    one, noise = random.normal(0, 10, 400), random.normal(0, 0.1, 400)
    other = one + gain + noise - noise.mean()
    resampled = [resample([ratio("x", values)])["x"] for values in (one, other)]
    expected = stats.ttest_rel(one, other).pvalue
    assert paired_p_value(*resampled, 400) == pytest.approx(expected, abs=0.05)


def test_a_system_does_not_differ_from_itself():
    resampled = resample([ratio("x", [1, 2, 3])])["x"]
    assert paired_p_value(resampled, resampled, 3) == 1


@pytest.mark.parametrize("contexts", [1, 2, 5, 8])
def test_winning_every_one_of_a_few_contexts_has_the_sign_tests_p(contexts):
    resampled = [resample([ratio("x", np.full(contexts, score))])["x"] for score in (0, 1)]
    expected = stats.binomtest(contexts, contexts).pvalue
    assert paired_p_value(*resampled, contexts) == pytest.approx(expected)


def test_a_score_that_one_context_of_many_has_is_never_significant():
    chosen = [True] + [False] * 199
    tallies = [ratio("x", np.full(200, score)).among(chosen) for score in (0, 1)]
    found = paired_p_value(*(resample([tally])["x"] for tally in tallies), 200)
    assert found == pytest.approx(2 * (199 / 200) ** 200, abs=0.08)
