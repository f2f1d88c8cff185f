import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from face_eval.metrics.agreement import cluster_scores, mcnemar
from face_eval.metrics.ranking import by_person, cmc, mate_ranks
from face_eval.metrics.roc import Roc, percent, tar_at
from face_eval.metrics.threshold import threshold_and_estimate

SAME = np.arange(3000) % 3 == 0
SCORES = np.round(np.random.default_rng(0).normal(size=3000) + 1.5 * SAME, 1)  # With many ties.


def test_roc_auc_and_tar_match_their_definitions():
    roc = Roc.of(SCORES, SAME)
    their_far, their_tar, _ = metrics.roc_curve(SAME, SCORES, drop_intermediate=False)
    assert np.array([roc.far, roc.tar]) == pytest.approx(np.array([their_far, their_tar]))
    accepted = np.array([cut <= SCORES for cut in [np.inf, *np.unique(SCORES)[::-1]]])
    far = accepted[:, ~SAME].mean(axis=1)
    tar = accepted[:, SAME].mean(axis=1)
    assert roc.least_error() == pytest.approx((accepted != SAME).mean(axis=1).min())
    assert np.array([roc.far, roc.tar]) == pytest.approx(np.array([far, tar]))
    assert roc.auc() == pytest.approx(metrics.roc_auc_score(SAME, SCORES))
    for rate in [0.1, 0.01, 0.0005]:
        assert tar_at(rate, SCORES[SAME], SCORES[~SAME]) == tar[far <= rate].max()


def test_a_far_too_small_for_the_pairs_is_unmeasurable():
    assert percent(tar_at(0.0004, SCORES[SAME], SCORES[~SAME])) == "unmeasurable"


def test_eer():
    assert Roc.of(np.array([1, 2, 3, 6, 4, 7, 8, 9]), np.arange(8) > 3).eer() == 0.25
    assert Roc.of(np.zeros(4), np.arange(4) > 1).eer() == 0.5
    assert Roc.of(np.arange(4), np.arange(4) > 1).eer() == 0


def test_no_threshold_splits_equal_scores():
    scores, same = np.array([0.1, 0.5, 0.5, 0.5, 0.9]), np.array([0, 0, 1, 1, 1], bool)
    assert threshold_and_estimate(scores, same, np.zeros(5, int)) == pytest.approx((0.3, 0.8))


def test_ranks_count_people_and_ties_against_the_probe():
    names, scores = by_person(
        np.array([[0.9, 0.8, 0.5, 0.1], [0.5, 0.1, 0.5, 0.2]]), np.array(list("bbac"))
    )
    ranks, own = mate_ranks(scores, np.array([["a"], ["a"]]) == names)
    assert (ranks.tolist(), own.tolist()) == ([2, 2], [0.5, 0.5])
    assert cmc(np.array([1, 1, 3, 9]), 3).tolist() == [0.5, 0.5, 0.75]


@pytest.mark.parametrize(("wins", "losses"), [(3, 0), (0, 1), (12, 2), (5, 5), (900, 1000)])
def test_mcnemar_is_the_exact_sign_test(wins, losses):
    first = np.repeat([True, False, True], [wins, losses, 50])
    second = np.repeat([False, True, True], [wins, losses, 50])
    assert mcnemar(first, second) == pytest.approx(binomtest(wins, wins + losses).pvalue)
    assert mcnemar(first, first) == 1


def test_cluster_scores_match_their_definitions():
    clusters, people = np.random.default_rng(0).integers(0, [[7], [4]], (2, 40))
    together, same = clusters[:, None] == clusters, people[:, None] == people
    scores, both = cluster_scores(clusters, people), together & same
    pairs = np.triu_indices(40, 1)
    assert scores["pairwise"] == pytest.approx(
        metrics.precision_recall_fscore_support(same[pairs], together[pairs], average="binary")[:3]
    )
    assert scores["BCubed"][:2] == pytest.approx(
        [np.mean(both.sum(1) / kind.sum(1)) for kind in (together, same)]
    )


def test_rounding_costs_no_false_accept():
    assert 0.29 * 100 < 29
    assert tar_at(0.29, genuine=np.array([70.5]), highest=np.arange(100)) == 1
