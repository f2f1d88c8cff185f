"""Where stock Caffe silently goes wrong, the engine is right and says so."""

import numpy as np
import pytest

import caffe
from tests.engine.layer_cases import layer
from tests.engine.parity.corners import FUSABLE, MEMORY, X
from tests.support.checks import assert_close
from tests.support.pycaffe import input_layer, make_net, net_over, parameters


@pytest.fixture
def warnings():
    lines = []
    with caffe.glog.sent_to(lambda severity, line: lines.append(line) if severity == "W" else None):
        yield lines


def chain(kinds, in_place):
    """A copy of x, and then these layers one after the other. The last top is y."""
    tops = ["y" if in_place else f"h{index}" for index in range(len(kinds))] + ["y"]
    layers = [layer(kind, "", tops[i], tops[i + 1]) for i, kind in enumerate(kinds)]
    return layer("Bias", tops=tops[0], name="copy") + "".join(layers)


def gradient(layers):
    net = net_over(layers, {"x": X})
    net.forward()
    return net.backward(y=X[::-1])["x"]


@pytest.mark.parametrize("kinds", [["ReLU", "BatchNorm"], ["TanH", "Sigmoid"], ["Power"], ["MVN"]])
def test_working_in_place_spoils_no_gradient(warnings, kinds):
    apart = gradient(chain(kinds, in_place=False))
    assert warnings == []
    assert_close(gradient(chain(kinds, in_place=True)), apart)
    (warning,) = warnings
    assert f"({kinds[-1]}) works in place" in warning


@pytest.mark.parametrize(
    ("kind", "options"),
    [("ReLU", "relu_param { negative_slope: -0.5 }"), ("ELU", "elu_param { alpha: -0.5 }")],
)
def test_turning_signs_in_place_spoils_no_gradient(warnings, kind, options):
    apart = gradient(layer(kind, options))
    assert_close(gradient(layer("Bias") + layer(kind, options, "y")), apart)
    (warning,) = warnings
    assert f"({kind}) works in place" in warning


def test_harmless_work_in_place_gives_no_warning(warnings):
    net_over(FUSABLE + layer("Dropout", bottoms="y"), {"x": X})
    net_over(chain(["ReLU", "BatchNorm"], in_place=True), {"x": X}, caffe.TEST, force=False)
    assert warnings == []


def test_a_denied_gradient_does_not_leak(warnings):
    layers = layer("Bias") + layer("Reduction", "loss_weight: 1", "y", "sum")
    layers += layer("Softmax", "propagate_down: false", "y", "p")
    layers += layer("Scale", bottoms="p", tops="q")
    layers += layer(
        "Reduction", "loss_weight: 1 reduction_param { operation: SUMSQ }", "q", "r", "r"
    )
    net = net_over(layers, {"x": X}, force=False)
    net.forward()
    net.backward()
    assert net.params["Bias"][0].diff.tolist() == [32, 32]
    assert "(Softmax) ignores `propagate_down: false`" in warnings[0]


def test_a_gradient_passes_through_flatten_after_reshape(warnings):
    fold = layer("Reshape", "reshape_param { shape { dim: [0, 4, -1] } }", tops="folded")
    net = net_over(fold + layer("Flatten", bottoms="folded"), {"x": X})
    net.forward()
    assert np.array_equal(net.backward(y=X.reshape(2, -1))["x"], X)
    assert "no gradient gets from layer 'Flatten'" in warnings[0]


def test_a_layer_in_place_leaves_the_callers_arrays_alone(warnings):
    net = make_net(MEMORY + layer("ReLU", tops="x"))
    data = X.copy()
    net.set_input_arrays(data, np.zeros(2))
    assert np.array_equal(net.forward()["x"], np.maximum(X[:1], 0))
    assert np.array_equal(data, X)
    assert "would overwrite the arrays" in warnings[0]


def test_a_backward_pass_before_any_other_leaves_the_statistics_alone():
    net = net_over(layer("BatchNorm"), {"x": X})
    first = net.backward(y=X[::-1])["x"].copy()
    assert not any(blob.any() for blob in parameters(net)["BatchNorm"])
    assert_close(first, gradient(layer("BatchNorm")))


def namesakes(count):
    layers = [layer("Scale", "", "x", f"y{index}", "fc") for index in range(count)]
    return make_net(input_layer(x=(1, 1)) + "".join(layers) + layer("ReLU", "", "y0", "y0", "fc"))


def factors(net):
    return [one.blobs[0].data.item() for one in net.layers if one.blobs]


@pytest.mark.parametrize("way", ["binary", "h5", "shared"])
@pytest.mark.parametrize(("count", "expected"), [(2, [2, 5]), (1, [5]), (3, [2, 5, 1])])
def test_layers_of_one_name_keep_their_own_weights(tmp_path, warnings, way, count, expected):
    source = namesakes(2)
    assert "Several layers are named 'fc'" in warnings[0]
    source.layers[2].blobs[0].data[...] = 2
    source.layers[3].blobs[0].data[...] = 5
    net = namesakes(count)
    if way == "shared":
        net.share_with(source)
    else:
        save = source.save_hdf5 if way == "h5" else source.save
        save(tmp_path / f"model.{way}")
        net.copy_from(tmp_path / f"model.{way}")
    assert factors(net) == expected
