import h5py
import numpy as np
import pytest
import sklearn.base
from scipy.stats import multivariate_normal

from face_eval.scorers.base import Cosine, Euclidean
from face_eval.scorers.joint_bayesian import JointBayesian
from face_eval.scorers.pca import Pca
from face_eval.scorers.selection import forward_backward, select_feature_sets
from face_eval.scorers.storage import SCORERS, load_estimator, save_estimator
from face_eval.scorers.svm_fusion import SvmFusion
from face_io.errors import InputError
from face_io.scoring_names import SCORER_NAMES
from tests.support.checks import assert_close

random = np.random.default_rng(0)
BETWEEN, WITHIN = (a @ a.T + 0.3 * np.eye(4) for a in random.normal(size=(2, 4, 4)))
PEOPLE = np.repeat(np.arange(20_000), random.integers(1, 5, 20_000))
FACES = 7 + random.multivariate_normal(np.zeros(4), BETWEEN, 20_000)[PEOPLE]
FACES += random.multivariate_normal(np.zeros(4), WITHIN, len(PEOPLE))
MEMBERS = np.arange(20).reshape(10, 2)


def test_joint_bayesian_recovers_known_covariances():
    fitted = JointBayesian().fit(FACES, PEOPLE)
    assert_close(fitted.between_, BETWEEN, 0.03)
    assert_close(fitted.within_, WITHIN, 0.03)
    start = JointBayesian(max_iter=0).fit(FACES, PEOPLE)
    assert np.abs(start.between_ - BETWEEN).max() > 0.1 * BETWEEN.max()  # Its start would fail.


def test_joint_bayesian_is_the_gaussian_likelihood_ratio():
    fitted = JointBayesian().fit(FACES, PEOPLE)
    total, shared = fitted.between_ + fitted.within_, fitted.between_
    both = (FACES - fitted.mean_)[MEMBERS].reshape(10, 8)
    same, different = (
        multivariate_normal(cov=np.block([[total, c], [c, total]])).logpdf(both)
        for c in (shared, 0 * shared)
    )
    assert_close(fitted.pair_scores(FACES, MEMBERS), same - different, 1e-9)


def test_joint_bayesian_says_when_it_has_too_few_faces():
    with pytest.raises(InputError, match=r"in 4 dimensions needs .* but has 1\. Give a smaller"):
        JointBayesian().fit(FACES[:50], [0, *range(49)])


def test_cosine_and_distance():
    x = np.array([[3.0, 4], [4, 3], [0, 0]])
    assert Cosine().all_scores(x[:1], x)[0] == pytest.approx([1, 24 / 25, 0])
    assert Euclidean().all_scores(x[:1], x)[0] == pytest.approx([0, -2, -25])
    assert tuple(SCORERS) == SCORER_NAMES


@pytest.mark.parametrize(
    "scorer",
    [Cosine(), Euclidean(), JointBayesian(3), Pca(), Pca(2, Euclidean()), Pca(3, JointBayesian())],
)
def test_every_scorer_clones_saves_and_is_symmetric(scorer, tmp_path):
    fitted = sklearn.base.clone(scorer).fit(FACES[:500], PEOPLE[:500])
    assert set(vars(scorer)) == set(scorer.get_params())  # Only the clone has learned.
    with h5py.File(tmp_path / "saved", "w") as file:
        save_estimator(fitted, file)
        loaded = load_estimator(file)
    assert loaded == scorer
    matrix = loaded.all_scores(FACES[:20], FACES[:20])
    assert_close(matrix, matrix.T, 1e-9)
    assert_close(matrix[tuple(MEMBERS.T)], fitted.pair_scores(FACES, MEMBERS), 1e-9)


def test_the_svm_weighs_scores_by_their_worth_and_is_saved(tmp_path):
    same = np.arange(2000) % 2 == 0
    scores = (np.random.default_rng(0).normal(size=(2000, 3)) + np.outer(same, [2, 2, 0])) * [
        1,
        1000,
        1,
    ]
    with h5py.File(tmp_path / "saved", "w") as file:
        save_estimator(SvmFusion().fit(scores, same), file)
        svm = load_estimator(file)
    assert svm.weights_ * [1, 1000, 1] / svm.weights_[0] == pytest.approx([1, 1, 0], abs=0.15)
    assert np.mean((svm.decision_function(scores) > 0) == same) > 0.9  # One score gives 0.84.


def test_greedy_selection_drops_a_redundant_early_pick():
    a, b, noise, other = np.random.default_rng(0).normal(size=(4, 500))
    columns = np.column_stack([other, a + b + 0.6 * noise, a, b])

    def error(chosen):
        fitted = columns[:, chosen] @ np.linalg.lstsq(columns[:, chosen], a + b, rcond=None)[0]
        return round(np.mean((a + b - fitted) ** 2), 9)

    assert forward_backward(4, error, limit=1) == [1]
    assert sorted(forward_backward(4, error, limit=4)) == [2, 3]


def test_planted_sets_are_found_among_hundreds():
    random, same = np.random.default_rng(0), np.arange(1000) % 2 == 0
    sets, planted = random.normal(size=(300, 2000, 8)).astype(np.float32), [17, 140, 299]
    people = np.arange(2000) - np.repeat(same, 2) * (np.arange(2000) % 2)
    sets[planted] += random.normal(size=(3, 2000, 8))[:, people]
    sets[5] = sets[17]  # As good, but adds nothing.
    chosen = select_feature_sets(sets, np.arange(2000).reshape(-1, 2), same, limit=3)
    assert sorted(chosen) == [5, 140, 299]
