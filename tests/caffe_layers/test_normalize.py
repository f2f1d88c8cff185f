import numpy as np
import pytest

from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import net_over

X = np.random.RandomState(0).randn(3, 2, 2, 2).astype(np.float32)
LAYER = our_layer("L2Normalize", "", "x", "y", f"loss_weight: {LOSS_WEIGHT}")


def test_values_match_a_loop_and_the_gradient_finite_differences(any_caffe):
    result = any_caffe.call(examine, LAYER, {"x": X})
    assert_close(result["outputs"]["y"], np.array([x / np.sqrt(np.sum(x**2, 0)) for x in X]), 1e-6)
    assert_close(result["gradient"], result["numeric gradient"], 1e-3)


def test_it_works_in_place_and_leaves_zero_at_zero():
    net = net_over(our_layer("L2Normalize", "", "x", "x"), {"x": np.array([[3.0, 4], [0, 0]])})
    assert net.forward()["x"] == pytest.approx(np.array([[0.6, 0.8], [0, 0]]))
    assert net.backward(x=np.array([[1.0, 0], [0, 0]]))["x"][0] == pytest.approx([0.128, -0.096])


@pytest.mark.parametrize(("options", "expected"), [("", [0.6, 0.8]), ("norm_gradient: no", [0, 0])])
def test_the_norms_send_a_gradient_back_unless_told_not_to(options, expected):
    net = net_over(our_layer("L2Normalize", options, "x", "y n"), {"x": np.array([[3.0, 4]])})
    assert net.forward()["n"] == pytest.approx(5)
    assert net.backward(y=np.zeros((1, 2)), n=np.ones((1, 1)))["x"][0] == pytest.approx(expected)
