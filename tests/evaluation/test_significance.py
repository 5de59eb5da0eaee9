import numpy as np
import pytest
from scipy import stats

from stylejax.evaluation.metrics.bootstrap import interval, paired_p_value, ratio, resample
from stylejax.evaluation.report.significance import Sample, difference


def certain(seeds):
    """As if the test set were endless."""
    return Sample(seeds, np.full(1000, np.mean(seeds)))


def test_with_an_endless_test_set_it_is_welchs_test():
    one, other = [3.1, 4.0, 5.2], [1.0, 1.4, 2.9, 1.1]
    found, wanted = (
        difference(certain(one), certain(other), 1000),
        stats.ttest_ind(one, other, equal_var=False),
    )
    assert found.p == pytest.approx(wanted.pvalue)
    assert found.interval == pytest.approx(tuple(wanted.confidence_interval()))


def test_a_lone_seed_is_taken_to_vary_as_the_others_do():
    found = difference(certain([3.1, 4.0, 5.2]), certain([1.0]), 1000)
    assert found.p == pytest.approx(stats.ttest_ind([3.1, 4.0, 5.2], [1.0]).pvalue)


@pytest.mark.parametrize("seeds", [1, 3])
def test_with_no_variation_between_seeds_it_is_the_paired_bootstrap(seeds):
    values = np.random.default_rng(0).normal(size=(2, 50))
    one, other = (Sample([it.mean()] * seeds, resample([ratio("x", it)])["x"]) for it in values)
    found = difference(one, other, 50)
    assert found.p == paired_p_value(one.resampled, other.resampled, 50)
    assert found.interval == interval(one.resampled - other.resampled)


@pytest.mark.parametrize(("of_seeds", "of_contexts"), [(1, 0.2), (1, 1), (0.2, 1)])
def test_equal_systems_differ_about_one_time_in_twenty(of_seeds, of_contexts):
    random = np.random.default_rng(0)

    def system():
        seeds = random.normal(0, of_seeds, 3) + random.normal(0, of_contexts)
        return Sample(seeds, random.normal(seeds.mean(), of_contexts, 1000))

    found = [difference(system(), system(), 1000).p for _ in range(600)]
    assert 0.02 < np.mean(np.array(found) < 0.05) < 0.08


def test_seeds_that_agree_prove_nothing_on_one_context():
    assert difference(certain([9.0, 9.1, 9.2]), certain([1.0, 1.1, 1.2]), 1).p == 1
