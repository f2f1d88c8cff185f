"""What BVLC's master has beyond stock Caffe 1.0, against its formulas."""

import numpy as np
import pytest

import caffe
from tests.engine.layer_cases import layer
from tests.support import pycaffe
from tests.support.checks import assert_close

X = np.float32([[-3, -1, -0.5, 0, 1.5, 2, 2.5]])


def top_and_slope(kind, options, top, x=X):
    net = pycaffe.net_over(layer(kind, options, tops=top), {"x": x})
    y = net.forward()[top].copy()
    net.backward(**{top: np.full(y.shape, 2.0)})
    return y, net.blobs["x"].diff / 2


@pytest.mark.parametrize("top", ["y", "x"])
def test_clip_passes_the_gradient_at_its_bounds_and_not_beyond(top):
    y, slope = top_and_slope("Clip", "clip_param { min: -1 max: 2 }", top)
    assert y.tolist() == [[-1, -1, -0.5, 0, 1.5, 2, 2]]
    assert slope.tolist() == [[0, 1, 1, 1, 1, 1, 0]]


@pytest.mark.parametrize("options", ["", "clip_param { min: 0 }", "clip_param { min: 1 max: 0 }"])
def test_clip_needs_both_bounds_in_order(options):
    with pytest.raises(caffe.CaffeError, match="needs a clip_param with a min"):
        top_and_slope("Clip", options, "y")


@pytest.mark.parametrize(("options", "beta"), [("", 1), ("swish_param { beta: 1.5 }", 1.5)])
def test_swish(options, beta):
    sigmoid = 1 / (1 + np.exp(-beta * X))
    expected = X * sigmoid
    y, slope = top_and_slope("Swish", options, "y")
    assert_close(y, expected)
    assert_close(slope, beta * expected + sigmoid * (1 - beta * expected))


@pytest.mark.parametrize("method", ["MAX", "AVE"])
@pytest.mark.parametrize(("kernel", "stride", "pad"), [(3, 2, 0), (3, 2, 1), (5, 2, 3), (1, 3, 0)])
def test_rounding_down_keeps_the_windows_that_fit(method, kernel, stride, pad):
    """Those are the first of the windows that rounding up gives, which are compared with stock."""
    x = np.random.RandomState(0).randn(2, 2, 6, 8)
    options = f"pool: {method} kernel_size: {kernel} stride: {stride} pad: {pad}"
    down, slope = top_and_slope(
        "Pooling", f"pooling_param {{ {options} round_mode: FLOOR }}", "y", x
    )
    height, width = ((size + 2 * pad - kernel) // stride + 1 for size in x.shape[2:])

    up = pycaffe.net_over(layer("Pooling", f"pooling_param {{ {options} }}"), {"x": x})
    assert up.forward()["y"].size > down.size
    assert_close(down, up.blobs["y"].data[:, :, :height, :width])
    if kernel >= stride:  # Otherwise the last window of rounding up is empty.
        up.blobs["y"].diff[:, :, :height, :width] = 1
        assert_close(slope, up.backward()["x"])
