import numpy as np
import pytest

import caffe
from caffe_layers.maths.center import add_center_updates
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import net_over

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
