"""Average linkage on a graph, against SciPy's over all pairs, and on what real albums hold."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from face_eval.clustering import neighbours
from face_eval.clustering.linkage import Thresholds, average_linkage, scores_within
from face_eval.scorers.base import Cosine, Euclidean, InnerProduct
from face_eval.scorers.joint_bayesian import JointBayesian


def faces_of(sizes, seed=0, noise=0.8):
    random = np.random.default_rng(seed)
    people = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    features = random.normal(size=(len(sizes), 32))[people]
    return features + noise * random.normal(size=features.shape), people


def groups_of(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}


def clusters_for(scores, thresholds, pictures=None):
    features = np.linalg.cholesky(np.array(scores))
    return average_linkage(InnerProduct(), features, thresholds, pictures).tolist()


@pytest.mark.parametrize("among", [0, 3, 70, 301])
def test_neighbours_are_the_best_scoring_other_rows(among, monkeypatch):
    monkeypatch.setattr(neighbours, "_SCORES_AT_ONCE", 10_000)  # Several blocks.
    vectors, offsets = Euclidean().embed(faces_of([301])[0])
    scores = vectors @ vectors.T + offsets + offsets[:, None]
    np.fill_diagonal(scores, -np.inf)
    scores[:, among:] = -np.inf
    found = neighbours.nearest_neighbours(np.float32(vectors), np.float32(offsets), 5, among)
    assert np.sort(found.scores) == pytest.approx(np.sort(scores)[:, -5:], abs=1e-3)
    rows, places = np.nonzero(np.isfinite(found.scores))
    of_rows = scores[rows, found.rows[rows, places]]
    assert found.scores[rows, places] == pytest.approx(of_rows, abs=1e-3)


@pytest.mark.parametrize("scorer", [Cosine(), Euclidean(), JointBayesian()], ids=type)
def test_one_threshold_gives_the_clusters_of_linkage_over_all_pairs(scorer):
    scorer.fit(*faces_of([6] * 80, seed=1))
    features, people = faces_of([90, 40, *[5] * 20, *[1] * 60])
    scores = scorer.all_scores(features, features)
    threshold = np.quantile(scores[people[:, None] != people], 0.995)
    tree = hierarchy.linkage(squareform(scores.max() - scores, checks=False), "average")
    expected = hierarchy.fcluster(tree, scores.max() - threshold, "distance")

    labels = average_linkage(scorer, features, Thresholds(threshold, threshold))
    assert groups_of(labels) == groups_of(expected)
    assert (np.diff(np.bincount(labels)[1:]) <= 0).all()


@pytest.mark.parametrize(("threshold", "labels"), [(0.6, [2, 1, 1]), (0.4, [1, 1, 1])])
def test_clusters_merge_by_their_mean_score(threshold, labels):
    # The last two merge first. The first row's scores with them are 0.7 and 0.3.
    scores = [[1, 0.7, 0.3], [0.7, 1, 0.8], [0.3, 0.8, 1]]
    assert clusters_for(scores, Thresholds(threshold, threshold)) == labels


def test_copies_that_fill_every_neighbour_list_do_not_split_their_person():
    features, people = faces_of([6, 4, 3], noise=0.6)
    labels = average_linkage(Cosine(), np.repeat(features, 40, axis=0), Thresholds(0.5, 0.7))
    assert labels.tolist() == np.repeat(people + 1, 40).tolist()


def test_a_score_that_joins_a_face_to_a_group_does_not_join_two_single_faces():
    scores = np.eye(6)
    scores[:3, :3] = 0.8
    scores[3, :3] = scores[:3, 3] = scores[4, 5] = scores[5, 4] = 0.45
    np.fill_diagonal(scores, 1)
    assert clusters_for(scores, Thresholds(0.35, 0.5)) == [1, 1, 1, 1, 2, 3]


def test_copies_of_two_strangers_are_no_more_evidence_than_one_face_of_each():
    features = np.repeat(np.linalg.cholesky([[1, 0.45], [0.45, 1]]), 3, axis=0)
    labels = average_linkage(Cosine(), features, Thresholds(0.35, 0.5))
    assert labels.tolist() == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("likeness", "pictures", "labels"),
    [
        (0.45, [0, 1, 2, 0, 1, 2], [1, 1, 1, 2, 2, 2]),  # Sisters, who are always together.
        (0.45, [0, 1, 2, 2, 3, 4], [1] * 6),  # One person at two ages, and a collage.
        (0.6, [0, 1, 2, 0, 1, 2], [1] * 6),  # Always in front of a mirror.
    ],
)
def test_faces_of_one_picture_need_a_higher_score(likeness, pictures, labels):
    scores = np.kron([[0.8, likeness], [likeness, 0.8]], np.ones((3, 3)))
    np.fill_diagonal(scores, 1)
    assert clusters_for(scores, Thresholds(0.35, 0.5), np.array(pictures)) == labels


@pytest.mark.parametrize("count", [0, 1])
def test_there_need_not_be_two_faces(count):
    labels = average_linkage(Cosine(), np.ones((count, 4)), Thresholds(0.3, 0.5))
    assert labels.tolist() == [1] * count


def test_a_face_scores_the_mean_with_the_others_of_its_cluster():
    features = np.array([[0.0], [9.0], [1.0], [3.0]])
    within = scores_within(Euclidean(), features, np.array([1, 2, 1, 1]))
    assert within == pytest.approx([-5, np.nan, -2.5, -6.5], nan_ok=True, abs=1e-5)
