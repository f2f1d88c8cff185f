import math

import numpy as np
import pytest

import caffe
from facecaffe.training.recipes.settings import VERIFICATION_LOSSES
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import each, net_over

# Two pairs of one person, then strangers within the margin and beyond it.
DIFFERENCES = [[0.3, -0.5, 0.2], [-1.5, 0.4, 2], [0.2, 0.6, -0.3], [2, -2, 1]]
FIRSTS = np.random.RandomState(0).randn(4, 3)
X = np.stack([FIRSTS, FIRSTS + DIFFERENCES], 1).reshape(8, 3).astype(np.float32)
LABELS = np.array([0, 0, 1, 1, 0, 2, 3, 1])
MARGIN = 1.5


def layer(options):
    weight = f"loss_weight: {LOSS_WEIGHT}"
    return our_layer("VerificationLoss", f"{{{options}}}", "x label", "loss", weight)


def pair_loss(a, b, same, kind):
    if kind == "cosine":
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        return (same - 1 / (1 + math.exp(-cosine))) ** 2 / 2
    distance = np.linalg.norm(a - b, 1 if kind == "l1" else 2)
    if kind == ("l2-" if same else "l2+"):
        return 0
    return (distance if same else max(0, MARGIN - distance)) ** 2 / 2


@pytest.fixture(scope="module")
def examined(any_caffe):
    inputs = {"x": X, "label": LABELS}
    cases = {k: (layer(f"kind: {k}, margin: {MARGIN}"), inputs) for k in VERIFICATION_LOSSES}
    return any_caffe.call(each, examine, cases)


@pytest.mark.parametrize("kind", VERIFICATION_LOSSES)
def test_the_loss_matches_a_loop_and_finite_differences(examined, kind):
    result = examined[kind]
    total = sum(pair_loss(X[i], X[i + 1], i < 4, kind) for i in range(0, 8, 2))
    assert total > 0
    assert result["outputs"]["loss"] == pytest.approx(total / len(X), rel=1e-5)
    assert_close(result["gradient"], result["numeric gradient"], 1e-3)
    diffs = result["parameter diffs"]["VerificationLoss"]
    if kind == "cosine":
        assert_close(diffs, result["numeric parameter gradients"]["VerificationLoss"], 1e-3)
    else:
        assert not any(diff.any() for diff in diffs)


def test_the_margin_is_reset_from_distances_that_snapshots_keep(tmp_path):
    def net_with(same, different):
        x = np.array([[0], [same], [0], [different]], np.float32)
        return net_over(layer("reset_every: 4"), {"x": x, "label": np.array([0, 0, 1, 2])})

    first, second = net_with(7, 8), net_with(2, 50)
    first.forward()
    assert first.params["VerificationLoss"][0].data[0] == 1
    first.save(tmp_path / "model")
    second.copy_from(tmp_path / "model")
    second.forward()
    assert 7 < second.params["VerificationLoss"][0].data[0] < 8
    second.forward()
    second.forward()  # The first net's pairs are now forgotten.
    assert second.params["VerificationLoss"][0].data[0] == pytest.approx(10, rel=0.05)


def test_an_odd_batch_is_refused():
    with pytest.raises(caffe.CaffeError, match="cannot have 7 samples"):
        net_over(layer(""), {"x": X[:7], "label": LABELS[:7]}).forward()


def test_testing_leaves_the_margin_alone():
    net = net_over(layer("reset_every: 1"), {"x": X, "label": LABELS}, caffe.TEST)
    net.forward()
    assert net.params["VerificationLoss"][0].data.tolist() == [1, 0]
