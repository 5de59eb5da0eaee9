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
    assert paired_p_value(*resampled) == pytest.approx(stats.ttest_rel(one, other).pvalue, abs=0.05)


def test_a_system_does_not_differ_from_itself():
    resampled = resample([ratio("x", [1, 2, 3])])["x"]
    assert paired_p_value(resampled, resampled) == 1
