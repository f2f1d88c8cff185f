import numpy as np
import pytest
from scipy.stats import ttest_1samp

from benchmarks.claims.gains import gain_of


def test_one_seed_gives_the_paired_t_test_over_the_folds():
    differences = np.random.default_rng(0).normal(0.004, 0.01, (1, 10))
    assert gain_of(differences).p_value == pytest.approx(ttest_1samp(differences[0], 0).pvalue)


def test_copies_of_a_seed_add_no_evidence():
    differences = np.random.default_rng(0).normal(0.004, 0.01, (1, 10))
    assert gain_of(np.repeat(differences, 5, axis=0)) == pytest.approx(gain_of(differences))


@pytest.mark.parametrize("seed_luck, fold_luck", [(0.005, 0.002), (0, 0.01), (0.005, 0.01)])
def test_luck_is_seldom_taken_for_a_gain_but_a_gain_is_found(seed_luck, fold_luck):
    random = np.random.default_rng(0)
    luck = random.normal(0, seed_luck, (1000, 3, 1)) + random.normal(0, fold_luck, (1000, 1, 10))
    luck += random.normal(0, 0.01, luck.shape)
    assert np.mean([gain_of(one).p_value < 0.05 for one in luck]) < 0.07
    assert np.mean([gain_of(one + 0.03).p_value < 0.05 for one in luck]) > 0.9


def test_equal_results_are_no_gain():
    assert gain_of(np.zeros((2, 10))) == (0, 0, 1)
