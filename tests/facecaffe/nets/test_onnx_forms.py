"""The forms that an export can take: chosen outputs, pixels as input, and a free image size."""

import numpy as np
import pytest

import caffe
from face_io.errors import InputError
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.nets.onnx_export.errors import NotExportable
from facecaffe.nets.onnx_export.export import export, shape_of
from tests.engine.layer_cases import layer
from tests.support.checks import assert_close
from tests.support.onnx_models import on_onnx_runtime, saved_net

SHAPE = (2, 3, 9, 8)
X = np.random.RandomState(0).randn(*SHAPE).astype(np.float32)
CONVOLUTION = layer("Convolution", "convolution_param { num_output: 4 kernel_size: 3 }", "x", "a")
SCALE = "scale_param { bias_term: true }"


def operators(model):
    return [node.op_type for node in model.graph.node if node.op_type != "Identity"]


def check_blobs(folder, layers, blobs):
    net, files = saved_net(folder, layers, x=SHAPE)
    model = export(*files, blobs=blobs)
    net.forward(x=X)
    assert_close(on_onnx_runtime(model, {"x": X}), [net.blobs[name].data for name in blobs])
    return model


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (CONVOLUTION, ["Conv"]),
        (
            layer("InnerProduct", "inner_product_param { num_output: 4 }", "x", "a"),
            ["Reshape", "Gemm"],
        ),
        (layer("ReLU", "", "x", "a"), ["Relu", "BatchNormalization"]),
    ],
)
def test_batch_norm_and_scale_are_folded(tmp_path, first, expected):
    layers = first + layer("BatchNorm", "", "a", "a") + layer("Scale", SCALE, "a", "a")
    assert operators(check_blobs(tmp_path, layers, ["a"])) == expected


def test_a_blob_that_is_asked_for_is_not_folded_away(tmp_path):
    check_blobs(tmp_path, CONVOLUTION + layer("Scale", SCALE, "a", "b"), ["b", "a"])


def test_a_scale_along_another_axis_is_not_folded(tmp_path):
    rows = "convolution_param { num_output: 7 kernel_size: 3 }"  # As many channels as rows.
    layers = layer("Convolution", rows, "x", "a")
    check_blobs(tmp_path, layers + layer("Scale", "scale_param { axis: 2 }", "a", "b"), ["b"])


def test_layers_that_no_output_needs_are_left_out(tmp_path):
    layers = CONVOLUTION + layer("ArgMax", "", "a", "b")
    assert operators(check_blobs(tmp_path, layers, ["a"])) == ["Conv"]


def test_an_unknown_blob_is_the_callers_mistake(tmp_path):
    with pytest.raises(InputError, match="no blob 'c'") as caught:
        check_blobs(tmp_path, CONVOLUTION, ["c"])
    assert not isinstance(caught.value, NotExportable)


def test_a_write_through_a_view_is_refused(tmp_path):
    layers = CONVOLUTION + layer("Flatten", "", "a", "b") + layer("ReLU", "", "b", "b")
    check_blobs(tmp_path, layers, ["b"])
    with pytest.raises(NotExportable, match="overwrites 'a' too"):
        check_blobs(tmp_path, layers, ["a"])


def test_a_net_with_no_output_is_refused(tmp_path):
    _, files = saved_net(tmp_path, CONVOLUTION + layer("Silence", "", "a", ""), x=SHAPE)
    with pytest.raises(NotExportable, match="has no output"):
        export(*files)


@pytest.mark.parametrize(
    ("channels", "pixels"),
    [(3, Preprocessing((90, 120, 140), 0.02, rgb=True)), (1, Preprocessing((0,), 1, rgb=True))],
)
def test_pixels_are_preprocessed_in_the_graph(tmp_path, channels, pixels):
    net, files = saved_net(tmp_path, CONVOLUTION, x=(2, channels, 9, 8))
    images = np.random.RandomState(0).randint(0, 256, (2, 9, 8, channels), np.uint8)
    pixels.apply(images, net.blobs["x"].data)
    model = export(*files, pixels=pixels)
    assert shape_of(model.graph.input[0]) == ("batch", 9, 8, channels)
    assert_close(on_onnx_runtime(model, {"x": images}), [net.forward()["a"]])


@pytest.mark.parametrize("pool", ["MAX", "AVE"])
@pytest.mark.parametrize(
    "window",
    [
        "kernel_size: 2 stride: 2",
        "kernel_size: 3 stride: 2",
        "kernel_size: 3 stride: 3 pad: 1",
        "kernel_h: 2 kernel_w: 3 stride: 4 pad_h: 1 pad_w: 0",
        "global_pooling: true",
    ],
)
def test_pooling_rounds_up_at_every_size(tmp_path, pool, window):
    layers = CONVOLUTION + layer("Pooling", f"pooling_param {{ pool: {pool} {window} }}", "a", "b")
    net, files = saved_net(tmp_path, layers, x=SHAPE)
    model = export(*files, free_size=True)
    for height, width in [(5, 9), (6, 8), (7, 7), (8, 6)]:
        x = np.random.RandomState(0).randn(1, 3, height, width).astype(np.float32)
        net.blobs["x"].reshape(*x.shape)
        assert_close(on_onnx_runtime(model, {"x": x}), [net.forward(x=x)["b"]])


def test_an_inner_product_fixes_the_size_unless_global_pooling_comes_first(tmp_path):
    product = layer("InnerProduct", "inner_product_param { num_output: 4 }", "a", "b")
    _, files = saved_net(tmp_path, CONVOLUTION + product, x=SHAPE)
    with pytest.raises(NotExportable, match=r"'InnerProduct'.* one size only"):
        export(*files, free_size=True)
    pooling = layer("Pooling", "pooling_param { global_pooling: true }", "x", "a")
    _, files = saved_net(tmp_path, pooling + product, x=SHAPE)
    assert shape_of(export(*files, free_size=True).graph.output[0]) == ("batch", 4)


def test_mtcnns_first_net_takes_any_size(real_data):
    files = [real_data / f"models/mtcnn/det1.{ending}" for ending in ("prototxt", "caffemodel")]
    model = export(*files, blobs=["prob1", "conv4-2"], free_size=True)
    net = caffe.Net(*map(str, files), caffe.TEST)
    x = np.random.RandomState(0).randn(1, 3, 37, 50).astype(np.float32)
    net.blobs["data"].reshape(*x.shape)
    expected = net.forward(data=x)
    assert_close(on_onnx_runtime(model, {"data": x}), [expected["prob1"], expected["conv4-2"]])
