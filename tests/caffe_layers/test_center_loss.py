import numpy as np
import pytest

import caffe
from caffe_layers.maths.center import add_center_updates
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import net_over, parameters_around_a_pass

LAYER = our_layer("CenterLoss", "{classes: 5}", "x label", "loss", f"loss_weight: {LOSS_WEIGHT}")
X = np.random.RandomState(0).randn(6, 4, 1, 1).astype(np.float32)
LABELS = np.array([3, 0, 3, 1, 3, 0])  # Classes 2 and 4 are absent.


@pytest.fixture(scope="module")
def result(any_caffe):
    return any_caffe.call(examine, LAYER, {"x": X, "label": LABELS})


def test_the_loss_matches_a_loop(result):
    (centers,) = result["parameters"]["CenterLoss"]
    squares = [np.sum((x.ravel() - centers[label]) ** 2) for x, label in zip(X, LABELS)]
    assert result["outputs"]["loss"] == pytest.approx(sum(squares) / (2 * len(X)), rel=1e-5)


def test_the_gradient_matches_finite_differences(result):
    assert_close(result["gradient"], result["numeric gradient"], 1e-3)


def test_the_centers_follow_their_rule_without_the_loss_weight(result):
    (centers,) = result["parameters"]["CenterLoss"]
    expected = np.zeros_like(centers)
    for label, center in enumerate(centers):
        own = [x.ravel() for x, other in zip(X, LABELS) if other == label]
        expected[label] = sum(center - x for x in own) / (1 + len(own))
    assert_close(result["parameter diffs"]["CenterLoss"], [expected], 1e-5)
    assert_close(result["parameter diffs twice"]["CenterLoss"], [2 * expected], 1e-5)


def test_with_alpha_the_layer_moves_the_centers_and_leaves_the_solver_nothing(any_caffe):
    layer = our_layer("CenterLoss", "{classes: 5, alpha: 0.5}", "x label", "loss", "loss_weight: 2")
    found = any_caffe.call(parameters_around_a_pass, layer, {"x": X, "label": LABELS})
    before, after, diff = (blobs["CenterLoss"][0] for blobs in found)
    expected = before.copy()
    for label, center in enumerate(before):
        own = [x.ravel() for x, other in zip(X, LABELS) if other == label]
        expected[label] -= 0.5 * sum(center - x for x in own) / (1 + len(own))
    assert_close(after, expected, 1e-5)
    assert not diff.any()


@pytest.mark.parametrize("alpha", [0, 1.5])
def test_an_alpha_out_of_range_is_refused(alpha):
    layer = our_layer("CenterLoss", f"{{classes: 5, alpha: {alpha}}}", "x label", "loss")
    with pytest.raises(caffe.CaffeError, match="give a rate above 0, up to 1"):
        net_over(layer, {"x": X, "label": LABELS})


def test_a_worked_example():
    diff = np.zeros((2, 2))
    add_center_updates(diff, np.array([[3.0, 0], [3, 0]]), np.array([0, 0]))
    assert diff.tolist() == [[-2, 0], [0, 0]]


def test_the_mean_of_two_ranks_updates_is_that_of_one_batch():
    offsets = X.reshape(6, 4)
    whole = np.zeros((5, 4))
    add_center_updates(whole, offsets, LABELS)
    by_rank = np.zeros((2, 5, 4))
    labels_by_rank = LABELS.reshape(2, 3)
    for diff, own_offsets, labels in zip(by_rank, offsets.reshape(2, 3, 4), labels_by_rank):
        add_center_updates(diff, own_offsets, labels, labels_by_rank)
    assert_close(by_rank.mean(0), whole, 1e-6)


@pytest.mark.parametrize("label", [5, -1, np.nan])
def test_a_label_out_of_range_is_refused(label):
    net = net_over(LAYER, {"x": X, "label": np.array([0, 1, label, 2, 3, 4])})
    with pytest.raises(caffe.CaffeError, match=f"got label {label}, but has 5 classes"):
        net.forward()


def test_a_missing_loss_weight_is_pointed_out(capfd):
    layer = our_layer("CenterLoss", "{classes: 5}", "x label", "loss")
    net_over(layer, {"x": X, "label": LABELS}).forward()
    assert "CenterLoss has no loss_weight" in capfd.readouterr().err
