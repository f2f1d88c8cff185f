import numpy as np
import pytest

import caffe
from tests.engine.layer_cases import layer
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import each, net_over

random = np.random.RandomState(0)
X, TARGET = random.randn(2, 2, 3, 2, 4).astype(np.float32)
SCORES = np.float32([[0.9, 0.1, -0.3], [0.5, 0.2, 0.7]])
LABELS = np.array([0, 1])
NORMS = np.sqrt((X**2).sum(1, keepdims=True))
LOSS = layer("EuclideanLoss", f"loss_weight: {LOSS_WEIGHT}", "y target", "loss")
UNIT = our_layer("L2Normalize", "", "x", "unit norms") + layer("TanH", "", "unit", "bent")

# The layers, their inputs, and what they give for their parameters.
CASES = {
    "Flip": (our_layer("Flip", "{height: true}", "x", "y"), X, lambda: X[..., ::-1, ::-1]),
    "ChannelScale": (
        UNIT + our_layer("ChannelScale", "", "bent norms", "y"),
        X,
        lambda: np.tanh(X / NORMS) * NORMS,
    ),
    "ClampedScale": (
        our_layer("ClampedScale", "{value: 2, min_value: 1, bias: true, axis: 2}", "x", "y"),
        X,
        lambda scale, bias: 2 * X,
    ),
    "LabelSpecificAdd": (
        our_layer("LabelSpecificAdd", "{bias: -0.35}", "x label", "y"),
        SCORES,
        lambda: SCORES - [[0.35, 0, 0], [0, 0, 0]],  # 0.2 would fall below 0, so it is left.
    ),
    "UnitInnerProduct": (
        our_layer("UnitInnerProduct", "{classes: 3, bias: true, std: 5}", "x", "y"),
        SCORES,
        lambda rows, bias: SCORES @ (rows / np.linalg.norm(rows, axis=1, keepdims=True)).T,
    ),
}


@pytest.fixture(scope="module")
def examined(any_caffe):
    cases = {}
    for name, (layers, x, _) in CASES.items():
        inputs = {"x": x, "label": LABELS, "target": np.resize(TARGET, x.shape)}
        cases[name] = layers + LOSS, inputs
    return any_caffe.call(each, examine, cases)


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(examined, name):
    result = examined[name]
    _, _, expected = CASES[name]
    assert_close(result["blobs"]["y"], expected(*result["parameters"].get(name, [])), 1e-5)
    assert_close(result["gradient"], result["numeric gradient"], 1e-3)


@pytest.mark.parametrize("name", ["ClampedScale", "UnitInnerProduct"])
def test_the_gradients_of_the_parameters(examined, name):
    result = examined[name]
    expected = list(result["numeric parameter gradients"][name])
    if name == "UnitInnerProduct":  # Its rule is the plain gradient, as if the rows were free.
        errors = result["blobs"]["y"] - result["blobs"]["target"]
        expected[0] = LOSS_WEIGHT * errors.T @ SCORES / len(SCORES)
    diffs = result["parameter diffs"][name]
    assert_close(diffs, expected, 1e-3)
    assert_close(result["parameter diffs twice"][name], [2 * diff for diff in diffs])


@pytest.mark.parametrize(
    ("name", "options", "without_bias"),
    [
        ("ClampedScale", "{value: 2, bias: true}", 2 * SCORES),
        ("UnitInnerProduct", "{classes: 3, bias: true, std: 0}", 0 * SCORES),
    ],
)
def test_a_bias_is_added(name, options, without_bias):
    net = net_over(our_layer(name, options, "x", "y"), {"x": SCORES})
    net.params[name][1].data[:] = [1, 2, 3]
    assert_close(net.forward()["y"], without_bias + np.array([1, 2, 3]), 1e-6)


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", X[..., ::-1]), ("{width: false, height: true}", X[:, :, ::-1])],
    ids=["width", "height"],
)
def test_a_flip_of_one_side(options, expected):
    net = net_over(our_layer("Flip", options, "x", "y"), {"x": X})
    assert np.array_equal(net.forward()["y"], expected)


def test_a_scale_is_pushed_back_into_its_range():
    net = net_over(
        our_layer("ClampedScale", "{min_value: 1, max_value: 2}", "x", "x"), {"x": np.ones((1, 3))}
    )
    net.params["ClampedScale"][0].data[:] = -5, 1.5, 9
    assert net.forward()["x"].tolist() == [[1, 1.5, 2]]
    assert net.params["ClampedScale"][0].data.tolist() == [1, 1.5, 2]


@pytest.mark.parametrize(
    ("phase", "expected"), [(caffe.TRAIN, [-0.1, -0.2, -0.25]), (caffe.TEST, [0] * 3)]
)
def test_the_added_bias_follows_its_schedule(phase, expected):
    options = "{bias_base: 0, bias_gamma: -0.1, bias_min: -0.25, bias_max: 0, iteration: 1}"
    net = net_over(
        our_layer("LabelSpecificAdd", options, "x label", "y bias"),
        {"x": SCORES, "label": LABELS},
        phase,
    )
    assert [net.forward()["bias"].item() for _ in range(3)] == pytest.approx(expected)
    assert net.blobs["y"].data[0, 0] == pytest.approx(0.9 + expected[-1])
    assert np.array_equal(net.blobs["x"].data, SCORES)
