from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA

from face_eval.fusion import FUSIONS
from face_eval.pairs import Pairs
from face_eval.threshold import best_threshold
from face_eval.verification import cross_validate, fit


def made_up(count, signal, seed=0, size=40):
    """Pairs whose people show, with strength `signal`, in the first 10 dimensions."""
    random = np.random.default_rng(seed)
    same = np.arange(count) % 2 == 0
    people = random.normal(size=(count, 2, 10))
    people[same, 1] = people[same, 0]
    features = random.normal(size=(2 * count, size)) + 3
    features[:, :10] += signal * people.reshape(-1, 10)
    members = np.arange(2 * count).reshape(-1, 2)
    return features, Pairs(Path(), [], members, same, np.arange(count) * 10 // count, False)


@pytest.mark.parametrize("size", ["none", 5, 17])
def test_the_protocol_matches_a_plain_one_on_scikit_learn(size):
    features, pairs = made_up(300, signal=1)
    pairs.members[3::6, 0] = pairs.members[1::6, 0]  # Some faces serve in several pairs.
    (result,) = cross_validate(features, pairs, [size])
    for fold in range(10):
        training = pairs.folds != fold
        pca = PCA(None if size == "none" else size, svd_solver="full")
        unit = pca.fit(features[pairs.members[training].ravel()]).transform(features)
        unit /= np.linalg.norm(unit, axis=1, keepdims=True)
        scores = np.array([unit[a] @ unit[b] for a, b in pairs.members])
        ranked = np.sort(scores[training])
        cuts = (ranked[1:] + ranked[:-1]) / 2
        right = np.array([np.sum((scores > cut)[training] == pairs.same[training]) for cut in cuts])
        threshold = cuts[right == right.max()].mean()
        assert result.thresholds[fold] == pytest.approx(threshold)
        assert result.accuracies[fold] == np.mean(((scores > threshold) == pairs.same)[~training])
    assert result.stderr == pytest.approx(np.std(result.accuracies, ddof=1) / 10**0.5)


def test_nothing_fitted_for_a_fold_depends_on_that_fold():
    features, pairs = made_up(600, signal=1)
    own, settings = pairs.folds == 3, ["none", 8, "auto"]
    changed = features.copy()
    changed[pairs.members[own]] = 50 * np.random.default_rng(1).normal(size=(60, 2, 40))
    relabelled = replace(pairs, same=pairs.same ^ own)

    for before, after in zip(
        fit(features, pairs, ~own, settings), fit(changed, relabelled, ~own, settings)
    ):
        assert np.array_equal(before.pca.mean_, after.pca.mean_)
        assert np.array_equal(before.pca.axes_, after.pca.axes_)
    for before, after in zip(
        cross_validate(features, pairs, settings), cross_validate(changed, relabelled, settings)
    ):
        assert before.sizes[3] == after.sizes[3]
        assert np.equal(before.thresholds, after.thresholds).tolist() == [f == 3 for f in range(10)]


def test_random_features_score_near_one_half():
    features, pairs = made_up(6000, signal=0)
    for result in cross_validate(features, pairs, ["none", 16, "auto"]):
        assert result.accuracy == pytest.approx(0.5, abs=0.02)  # Three standard errors.


def test_auto_finds_the_size_that_helps():
    features, pairs = made_up(2000, signal=1.3, size=200)
    none, auto = cross_validate(features, pairs, ["none", "auto"])
    assert set(auto.sizes) <= {16, 24}
    assert auto.accuracy > none.accuracy + 0.05


def test_no_threshold_splits_equal_scores():
    scores, same = np.array([0.1, 0.5, 0.5, 0.5, 0.9]), np.array([0, 0, 1, 1, 1], bool)
    assert best_threshold(scores, same) == pytest.approx(0.3)


def test_the_fusions():
    fused = {
        name: fuse(np.array([[1, 6]]), np.array([[3, 2]]))[0].tolist()
        for name, fuse in FUSIONS.items()
    }
    assert fused == {
        "original": [1, 6],
        "mirror": [3, 2],
        "concat": [1, 6, 3, 2],
        "add": [4, 8],
        "average": [2, 4],
        "max": [3, 6],
        "min": [1, 2],
        "avg+min": [3, 6],
    }
