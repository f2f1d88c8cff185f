from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from face_eval.fusion import FUSIONS, fuse, parse
from face_eval.scorers import JointBayesian
from face_eval.verification.fold_scores import System
from face_eval.verification.pairs import pairs_of
from face_eval.verification.results import as_records, scores_of
from face_eval.verification.rows import Choices, Evaluation
from face_io.errors import InputError
from face_io.features import Features
from face_io.scoring_names import FUSION_NAMES


def made_up(count, *signals, size=40):
    """Pairs, and a model for each signal: how strongly people show in the first 10 dimensions."""
    rows = [(f"p{n}/0.jpg", f"{'pq'[n % 2]}{n}/1.jpg", n % 2 == 0) for n in range(count)]
    pairs, models = pairs_of(Path("pairs"), rows, np.arange(count) * 10 // count), []
    for seed, signal in enumerate(signals):
        random = np.random.default_rng(seed)
        features = random.normal(size=(2 * count, size)) + 3
        features[:, :10] += signal * random.normal(size=(2 * count, 10))[pairs.people]
        models.append(Features(pairs.images, features, None, f"model {seed}"))
    return pairs, models


def results(pairs, models, fit_on=(), **choices):
    return [row.result for row in Evaluation(pairs, Choices(**choices)).run(models, fit_on).rows]


@pytest.mark.parametrize("scorer", ["cosine", "euclidean"])
@pytest.mark.parametrize("size", ["none", 5, 17])
def test_the_protocol_matches_a_plain_one_on_scikit_learn(size, scorer):
    pairs, (model,) = made_up(300, 1)
    pairs.members[3::6, 0] = pairs.members[1::6, 0]  # Some faces serve in several pairs.
    result = results(pairs, [model], pca=[size, 3, 9], scorer=scorer)[0]
    for fold in range(10):
        training = pairs.folds != fold
        pca = PCA(None if size == "none" else size, svd_solver="full")
        x = pca.fit(model.features[pairs.members[training].ravel()]).transform(model.features)
        unit = x / np.linalg.norm(x, axis=1, keepdims=True)
        scores = np.array(
            [
                unit[a] @ unit[b] if scorer == "cosine" else -np.sum((x[a] - x[b]) ** 2)
                for a, b in pairs.members
            ]
        )
        ranked = np.sort(scores[training])
        cuts = (ranked[1:] + ranked[:-1]) / 2
        right = np.array([np.sum((scores > cut)[training] == pairs.same[training]) for cut in cuts])
        threshold = cuts[right == right.max()].mean()
        assert result.thresholds[fold] == pytest.approx(threshold)
        assert result.accuracies[fold] == np.mean(((scores > threshold) == pairs.same)[~training])
    assert result.stderr == pytest.approx(np.std(result.accuracies, ddof=1) / 10**0.5)


@pytest.mark.parametrize("scorer", ["cosine", "joint-bayesian"])
def test_nothing_fitted_or_chosen_for_a_fold_depends_on_that_fold(scorer):
    pairs, models = made_up(600, 1, 0.9, size=20)
    own, changed = (
        pairs.folds == 3,
        [replace(model, features=model.features.copy()) for model in models],
    )
    for model in changed:
        model.features[pairs.members[own]] = 50 * np.random.default_rng(9).normal(size=(60, 2, 20))
    relabelled = replace(pairs, same=pairs.same ^ own)

    choices = Choices([], ["a", "svm(a, b)", "select(1)"], ["none", 8, "auto"], scorer=scorer)
    before, after = (
        Evaluation(pairs, choices).run(models),
        Evaluation(relabelled, choices).run(changed),
    )
    assert scores_of(before).fold_rows[3] == scores_of(after).fold_rows[3]
    assert len(before.rows) == len(after.rows) == 9
    for old, new in ((a.result, b.result) for a, b in zip(before.rows, after.rows)):
        assert (old.sizes[3], old.parts[3], old.estimates[3]) == (
            new.sizes[3],
            new.parts[3],
            new.estimates[3],
        )
        assert np.equal(old.thresholds, new.thresholds).tolist() == [
            fold == 3 for fold in range(10)
        ]
    old, new = (System([]).fit(one[0].features, pairs, ~own, [8]) for one in (models, changed))
    assert np.array_equal(old.mean_, new.mean_)
    assert np.array_equal(old.axes_, new.axes_)


@pytest.mark.parametrize(("signal", "is_reversed"), [(2, True), (2, False), (0, True)])
def test_reversed_labels_are_told_from_a_poor_model(signal, is_reversed):
    pairs, models = made_up(600, signal)
    pairs = replace(pairs, same=pairs.same ^ is_reversed)
    notes = scores_of(Evaluation(pairs, Choices()).run(models)).notes
    assert any("labels reversed" in note for note in notes) == (is_reversed and signal > 0)


def test_random_features_score_near_one_half_however_many_rows_are_tried():
    pairs, models = made_up(6000, 0, 0, 0)
    choices = Choices(["original"], ["svm(a, b, c)", "select(2)"], auto_sizes=range(2, 40, 2))
    evaluation = Evaluation(pairs, choices).run(models)
    for result in [scores_of(evaluation), *(row.result for row in evaluation.rows)]:
        assert result.accuracy == pytest.approx(0.5, abs=0.02)  # Three standard errors.
    assert all(row.best_on_test()[1] > row.result.accuracy for row in evaluation.rows)


def test_auto_finds_the_size_that_helps():
    none, auto = results(*made_up(2000, 1.3, size=200), pca=["none", "auto"])
    assert set(auto.sizes) <= {16, 24}
    assert auto.accuracy > none.accuracy + 0.05


def test_fusing_models_helps_and_the_paired_test_sees_it():
    pairs, models = made_up(2000, 1, 1, 0)
    rows = ["a", "add(a, a)", "concat(a, b)", "svm(a, b, c)", "select(3)", "add(a, b)"]
    evaluation = Evaluation(pairs, Choices([], rows, ["none"])).run(models)
    first, doubled, *fused, _ = as_records(scores_of(evaluation))
    assert doubled["p_vs_first"] == 1
    assert all(one["p_vs_first"] < 0.01 and one["accuracy"] > first["accuracy"] for one in fused)
    assert [sorted(fold) for fold in evaluation.rows[4].selected] == [["a", "b"]] * 10
    assert [note[:9] for note in evaluation.notes if "unrelated" in note] == ["add(a, b)"]


def test_joint_bayesian_learns_what_the_cosine_cannot_from_folds_or_outsiders():
    pairs, (model,) = made_up(4000, 1.5)
    model.features[:, 10:] *= 4  # The directions with most variance say nothing about the person.
    tested = pairs_of(
        Path(),
        [(*np.array(pairs.images)[m], s) for m, s in zip(pairs.members[:1000], pairs.same)],
        None,
    )
    (cosine,) = results(tested, [model], pca=["none"])
    for fit_on in [(), [model]]:
        (learned,) = results(tested, [model], fit_on, pca=["none"], scorer="joint-bayesian")
        assert learned.accuracy > cosine.accuracy + 0.15
    notes = Evaluation(tested, Choices()).run([model], [model]).notes
    assert "Fitted on 6,000 outside faces; 2,000 of people in the pairs were left out." in notes


def test_the_fusions():
    stored = Features(["x"], np.array([[1, 6]]), np.array([[3, 2]]))
    assert {name: fuse(stored, name)[0].tolist() for name in FUSION_NAMES} == {
        "original": [1, 6],
        "mirror": [3, 2],
        "concat": [1, 6, 3, 2],
        "add": [4, 8],
        "average": [2, 4],
        "max": [3, 6],
        "min": [1, 2],
        "avg+min": [3, 6],
    }
    assert tuple(FUSIONS) == FUSION_NAMES
    other = Features(["x"], np.array([[9]]), None)
    assert parse(" concat(min(a, a.mirror), b)").evaluate({"a": stored, "b": other}).tolist() == [
        [1, 2, 9]
    ]
    for text, message in [
        ("max(a, b)", r"one size, not \[2, 1\]"),
        ("c", "no model c"),
        ("b.mirror", "no mirror"),
    ]:
        with pytest.raises(InputError, match=message):
            parse(text).evaluate({"a": stored, "b": other})


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a +",
        "a + b",
        "print(a)",
        "a.T",
        "concat()",
        "max(svm(a, b), a)",
        "select(a)",
        "select(0)",
        "select(True)",
        "select(1, 2)",
        "concat(a, b=a)",
        "(" * 500,
    ],
)
def test_a_row_is_only_ever_an_expression_of_ours(text):
    with pytest.raises(InputError, match="cannot read the row"):
        parse(text)


def test_joint_bayesian_learns_no_image_of_a_person_whom_it_scores():
    pairs, (model,) = made_up(600, 1, size=10)
    tested_person = pairs.names[pairs.members[0, 0]]
    elsewhere = pairs.members[100]
    names = [tested_person if n in elsewhere else name for n, name in enumerate(pairs.names)]
    pairs = replace(pairs, listed_names=names)
    changed = model.features.copy()
    changed[elsewhere] += 50

    def fitted_mean(features, fold):
        return System([], JointBayesian()).fit(features, pairs, pairs.folds != fold, [None]).mean_

    assert np.array_equal(fitted_mean(model.features, 0), fitted_mean(changed, 0))
    assert not np.array_equal(fitted_mean(model.features, 5), fitted_mean(changed, 5))


def test_joint_bayesian_sets_its_threshold_on_people_whom_it_has_not_learned():
    pairs, (noise,) = made_up(600, 0, size=100)
    training = pairs.folds != 0
    system = System([noise.features], JointBayesian())

    def training_auc(scores):
        return roc_auc_score(pairs.same[training], scores[None][training])

    learned = system.fit(noise.features, pairs, training, [None])
    assert training_auc(learned.pair_scores(noise.features, pairs.members)) > 0.9
    scores, _ = system.scores(pairs, training, [None])
    assert training_auc(scores) == pytest.approx(0.5, abs=0.08)
