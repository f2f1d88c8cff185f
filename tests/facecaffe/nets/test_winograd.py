"""Convolutions by Winograd's method give what Caffe gives, and are used only where they pay."""

import numpy as np
import onnx
import pytest

from facecaffe.nets.onnx_export.export import export
from facecaffe.nets.onnx_export.running import run_once
from facecaffe.nets.winograd import convolution, plan, transforms
from facecaffe.nets.winograd.rewriting import write_with_winograd
from facecaffe.recognition.runtimes import compiling, on_openvino
from tests.engine.layer_cases import layer
from tests.support import tiny_model
from tests.support.checks import assert_close
from tests.support.onnx_models import on_onnx_runtime, saved_net
from tests.support.pycaffe import input_layer


def step(kind, bottoms, top, options=""):
    return layer(kind, options, bottoms, top, name=top)


def conv(bottom, top, options="pad: 1", outputs=6, kernel=3):
    given = f"convolution_param {{ num_output: {outputs} kernel_size: {kernel} {options} }}"
    return step("Convolution", bottom, top, given)


def pool(bottom, top, options):
    return step("Pooling", bottom, top, f"pooling_param {{ {options} }}")


@pytest.fixture
def at_any_cost(monkeypatch):
    """Nets that are quick to test are too narrow to gain."""
    monkeypatch.setattr(plan, "_MOST_COST", 1e6)


def rewritten(folder, layers, shape, **options):
    """The net on Caffe, and its export after the rewriting, or None if that left it alone."""
    net, files = saved_net(folder, layers, x=shape)
    onnx.save(export(*files, **options), folder / "plain.onnx")
    if not write_with_winograd(folder / "plain.onnx", folder / "new.onnx"):
        return net, None
    return net, onnx.load(folder / "new.onnx")


def count(model, operator):
    return sum(node.op_type == operator for node in model.graph.node)


def assert_gives_what_caffe_gives(net, model):
    """On both runtimes, and with another number of images than the prototxt has."""
    x = np.random.RandomState(0).randn(3, *net.blobs["x"].data.shape[1:]).astype(np.float32)
    net.blobs["x"].reshape(*x.shape)
    net.forward(x=x)
    expected = [net.blobs[output.name].data for output in model.graph.output]
    assert_close(on_onnx_runtime(model, {"x": x}), expected, 1e-5)
    assert_close(run_once(model, x, on_openvino), expected, 1e-5)


@pytest.mark.parametrize("height", transforms.TILE_SIDES)
@pytest.mark.parametrize("width", transforms.TILE_SIDES)
def test_the_transforms_give_a_tile_of_the_convolution(height, width):
    random = np.random.RandomState(0)
    window = random.randn(height + 2, width + 2)
    weights = random.randn(3, 3)
    matrices = transforms.for_tile(height, width)
    products = (matrices.kernel @ weights.ravel()) * (matrices.inputs @ window.ravel())
    views = np.lib.stride_tricks.sliding_window_view(window, (3, 3))
    assert_close(matrices.outputs @ products, (views * weights).sum((2, 3)).ravel(), 1e-12)


@pytest.mark.parametrize(
    ("size", "options"),
    [
        ((8, 12), "pad: 1"),
        ((7, 9), "pad: 1 bias_term: false"),
        ((13, 5), ""),
        ((3, 3), ""),
        ((1, 1), "pad: 1"),
        ((5, 6), "pad_h: 2 pad_w: 0"),
    ],
)
def test_any_size_and_padding(tmp_path, at_any_cost, size, options):
    net, model = rewritten(tmp_path, conv("x", "y", options), (1, 4, *size))
    assert count(model, "Conv") == 0
    assert_gives_what_caffe_gives(net, model)


@pytest.mark.parametrize(
    "between",
    [
        step("PReLU", "a", "b"),
        step("PReLU", "a", "b", "prelu_param { channel_shared: true }"),
        step("ReLU", "a", "b", "relu_param { negative_slope: 0.3 }"),
        step("ReLU", "a", "r") + step("BatchNorm", "r", "b"),
        step("TanH", "a", "r") + step("Scale", "r", "b", "scale_param { bias_term: true }"),
        step("Eltwise", "x a", "b", "eltwise_param { coeff: 1 coeff: -2 }"),
        step("Eltwise", "x a", "b", "eltwise_param { operation: MAX }"),
        pool("a", "b", "kernel_size: 2 stride: 2"),
        pool("a", "b", "kernel_size: 3 stride: 2"),
        pool("a", "b", "kernel_h: 3 kernel_w: 2 stride_h: 1 stride_w: 3 pad_h: 1 pad_w: 1"),
        pool("a", "b", "kernel_size: 1 stride: 1"),
    ],
)
def test_maps_stay_by_pixel_between_convolutions(tmp_path, at_any_cost, between):
    net, model = rewritten(tmp_path, conv("x", "a") + between + conv("b", "y"), (1, 6, 9, 6))
    assert count(model, "Transpose") == 4  # One in, one out, and one for each layer's weights.
    assert_gives_what_caffe_gives(net, model)


@pytest.mark.parametrize(
    "between",
    [
        pool("a", "b", "pool: AVE kernel_size: 2 stride: 2"),
        step("Concat", "a x", "b"),
        step("Concat", "a x", "b", "concat_param { axis: 2 }"),
        step("Scale", "a", "b", "scale_param { axis: 3 }"),  # As many columns as channels.
        step("Bias", "a", "b", "bias_param { axis: 1 num_axes: 3 }"),
        pool("a", "g", "global_pooling: true")
        + step("Flatten", "g", "f")
        + step("Scale", "a f", "b", "scale_param { axis: 0 }"),
        step("LRN", "a", "b"),
    ],
)
def test_other_layers_get_their_usual_layout(tmp_path, at_any_cost, between):
    net, model = rewritten(tmp_path, conv("x", "a") + between + conv("b", "y"), (1, 6, 9, 6))
    assert count(model, "Conv") == 0
    assert_gives_what_caffe_gives(net, model)


def test_a_map_in_the_middle_can_be_an_output_too(tmp_path, at_any_cost):
    layers = conv("x", "a") + step("ReLU", "a", "b") + conv("b", "y")
    assert_gives_what_caffe_gives(*rewritten(tmp_path, layers, (1, 4, 6, 5), blobs=["y", "a"]))


@pytest.mark.parametrize(
    ("layers", "options"),
    [
        (conv("x", "y", "stride: 2"), {}),
        (conv("x", "y", "dilation: 2"), {}),
        (conv("x", "y", "group: 2"), {}),
        (conv("x", "y", kernel=5), {}),
        (conv("x", "y"), {"free_size": True}),
    ],
)
def test_other_convolutions_are_left_alone(tmp_path, at_any_cost, layers, options):
    assert rewritten(tmp_path, layers, (1, 4, 8, 8), **options)[1] is None


@pytest.mark.parametrize(
    ("channels", "side", "gains"), [(128, 16, True), (16, 16, False), (128, 3, False)]
)
def test_only_wide_layers_on_maps_of_some_size_gain(tmp_path, channels, side, gains):
    _, model = rewritten(tmp_path, conv("x", "y", outputs=channels), (1, channels, side, side))
    assert (model is not None) == gains


def test_where_memory_is_short_the_largest_maps_come_first(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_MOST_WEIGHTS", 6 * 9 * 128 * 128)
    layers = conv("x", "a", outputs=128) + pool("a", "b", "kernel_size: 2 stride: 2")
    _, model = rewritten(tmp_path, layers + conv("b", "y", outputs=128), (1, 128, 32, 32))
    assert [node.name[0] for node in model.graph.node if node.op_type == "Conv"] == ["y"]


WIDE_DEPLOY = (
    input_layer(data=(1, 3, 112, 96))
    + conv("data", "a", "stride: 8", outputs=128, kernel=8)
    + conv("a", "b", outputs=128)
    + step("InnerProduct", "b", "f", "inner_product_param { num_output: 16 }")
)


@pytest.fixture
def compiled_files(monkeypatch):
    """The names of the files that passed their trial."""
    names = []
    checked = compiling._checked

    def watched(backend, onnx_file, *others):
        payload = checked(backend, onnx_file, *others)
        names.append(onnx_file.name)
        return payload

    monkeypatch.setattr(compiling, "_checked", watched)
    return names


def test_a_model_uses_it_by_default(tmp_path, compiled_files):
    files = tiny_model.write_model(tmp_path, WIDE_DEPLOY, seed=1)
    found = tiny_model.features_by_threads(tiny_model.load(files), [11, 1])
    assert compiled_files == ["winograd.onnx"]
    expected = tiny_model.features(tiny_model.load(files, runtime="pycaffe"), 11)
    assert_close(found, [expected, expected[:1]], 1e-5)


def test_one_that_rounds_too_much_keeps_its_plain_convolutions(
    tmp_path, compiled_files, monkeypatch
):
    transformed = convolution._transformed
    monkeypatch.setattr(convolution, "_transformed", lambda *given: transformed(*given) * 1.00005)
    model = tiny_model.load(tiny_model.write_model(tmp_path, WIDE_DEPLOY, seed=2))
    assert (model.runtime, compiled_files) == ("openvino", ["net.onnx"])
