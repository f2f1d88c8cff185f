import json
import re

import cv2
import numpy as np
import onnx
import pytest

import caffe
import facecaffe
from face_io.errors import InputError
from facecaffe.nets.onnx_export.export import export
from facecaffe.nets.onnx_export.layers.our_layers import OUR_LAYERS
from facecaffe.nets.onnx_export.layers.stock_layers import STOCK_LAYERS
from tests.engine.layer_cases import CASES, layer
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_close, assert_refused
from tests.support.gradients import our_layer
from tests.support.onnx_models import on_onnx_runtime, saved_net

IMAGES = np.random.RandomState(0).randn(2, 3, 4, 5).astype(np.float32)
OUR_CASES = {
    "ChannelScale": our_layer("L2Normalize", "", "x", "u n")
    + our_layer("ChannelScale", "", "x n", "y"),
    "ClampedScale": our_layer("ClampedScale", "{min_value: 0.2, bias: true}", "x", "y"),
    "Flip": our_layer("Flip", "{height: true}", "x", "y"),
    "L2Normalize": our_layer("L2Normalize", "{eps: 0.1}", "x", "y"),
    "LabelSpecificAdd": our_layer("LabelSpecificAdd", "{bias: -1}", "x x", "y"),
    "LocalConvolution": our_layer(
        "LocalConvolution", "{outputs: 2, kernel: 2, grid: [2, 3]}", "x", "y"
    ),
    "NormFace": our_layer("NormFace", "{classes: 4}", "x", "y"),
    "UnitInnerProduct": our_layer("UnitInnerProduct", "{classes: 4, bias: true}", "x", "y"),
    **{
        name: our_layer(name, "{classes: 4}", "x x", "y")
        for name in ["CosFace", "ArcFace", "SphereFace"]
    },
}
UNEXPORTABLE = (
    r'use_global_stats: false|"mask"|kernel_size: 2 axis: 2|SUM axis: 0|SQ axis: 0|MEAN axis: 0'
)
EXPORTED = {
    **{name: (layers, {"x": IMAGES}) for name, layers in OUR_CASES.items()},
    **{
        name: (layers, inputs)
        for name, (layers, inputs, *_) in CASES.items()
        if set(re.findall(r'type: "(\w+)"', layers)) <= set(STOCK_LAYERS)
        and not re.search(f"{UNEXPORTABLE}|Silence", layers)
    },
}
# These draws have a stride so long that the last window starts beyond the image.
WINDOW_OUTSIDE = [f"Pooling-{number}" for number in (49, 54, 56, 61, 73, 75)]


def exported(folder, layers, inputs):
    net, files = saved_net(folder, layers, **{name: x.shape for name, x in inputs.items()})
    return net, export(*files)


def on_opencv(path, x):
    net = cv2.dnn.readNetFromONNX(str(path))
    net.setInput(x)
    return net.forward()


def test_every_converter_has_a_case():
    assert set(OUR_CASES) == set(OUR_LAYERS)
    types = set(re.findall(r'type: "(\w+)"', "".join(layers for layers, _ in EXPORTED.values())))
    assert types >= set(STOCK_LAYERS) - {"Silence"}


@pytest.mark.parametrize("name", EXPORTED)
def test_a_layer_gives_the_engines_values(tmp_path, name):
    layers, inputs = EXPORTED[name]
    if name in WINDOW_OUTSIDE:
        with pytest.raises(InputError, match="a window that lies wholly outside the image"):
            exported(tmp_path, layers, inputs)
        return
    net, model = exported(tmp_path, layers, inputs)
    for key, x in inputs.items():
        net.blobs[key].data[...] = x
    assert_close(on_onnx_runtime(model, inputs), list(net.forward().values()))


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (layer("ArgMax"), r"layer 'ArgMax' \(ArgMax\) has no ONNX form"),
        (
            layer("BatchNorm", "batch_norm_param { use_global_stats: false }"),
            "depends on the batch",
        ),
        (layer("Reduction"), "reduces over the batch"),
        (layer("Crop", "crop_param { axis: 0 }", "x x"), "crops the batch"),
        (layer("Pooling", "pooling_param { kernel_size: 2 }", tops="y mask"), "with one top"),
    ],
)
def test_what_cannot_be_exported_is_refused(tmp_path, layers, message):
    with pytest.raises(InputError, match=message):
        exported(tmp_path, layers, {"x": IMAGES})


def check_runtimes(engine, deploy, weights, folder):
    """At a batch size that the prototxt does not have."""
    engine.tool("export_onnx", "--model", deploy, "--weights", weights, "--out", folder / "m.onnx")
    x = np.random.RandomState(0).uniform(-1, 1, (3, 3, 112, 96)).astype(np.float32)
    net = caffe.Net(deploy, weights, caffe.TEST)
    net.blobs["data"].reshape(*x.shape)
    (expected,) = net.forward(data=x).values()
    assert np.ptp(expected, axis=0).mean() > 0.01 * np.abs(expected).max()
    assert_close(on_onnx_runtime(folder / "m.onnx", {"data": x}), [expected])
    assert_close(on_opencv(folder / "m.onnx", x), expected)


def test_face_resnet_with_its_normalisation(engine, tmp_path):
    deploy = CHECKOUT / "prototxt/triplet/deploy.prototxt"
    caffe.set_random_seed(0)
    caffe.Net(deploy, caffe.TEST).save(tmp_path / "weights")
    check_runtimes(engine, deploy, tmp_path / "weights", tmp_path)
    assert json.loads(onnx.load(tmp_path / "m.onnx").metadata_props[0].value)["mean"] == [127.5]


def test_mobilefacenet(engine, real_data, tmp_path):
    folder = real_data / "models/mobilefacenet"
    check_runtimes(
        engine, folder / "deploy.prototxt", folder / "mobilefacenet.caffemodel", tmp_path
    )


def test_a_forks_net_that_doubles_its_batch(engine, real_data, tmp_path):
    source = (
        real_data / "prototxt/happynear+AMSoftmax/prototxt/face_deploy_mirror_normalize.prototxt"
    )
    (tmp_path / "theirs").write_text(source.read_text().replace("dim: 100", "dim: 2"))  # For speed.
    engine.tool("convert_prototxt", tmp_path / "theirs", tmp_path / "deploy")
    caffe.set_random_seed(0)
    caffe.Net(tmp_path / "deploy", caffe.TEST).save(tmp_path / "weights")
    check_runtimes(engine, tmp_path / "deploy", tmp_path / "weights", tmp_path)


def test_from_python_a_net_that_adds_mirror_images_to_its_batch(tmp_path):
    layers = our_layer("Flip", "", "x", "mirrored")
    layers += layer("Concat", "concat_param { axis: 0 }", "x mirrored", "both")
    layers += layer("InnerProduct", "inner_product_param { num_output: 4 }", "both", "features")
    layers += layer("Slice", "slice_param { axis: 0 }", "features", "a b")
    layers += layer("Eltwise", "", "a b", "sum")
    net, _ = exported(tmp_path, layers, {"x": IMAGES})
    out = tmp_path / "m.onnx"
    model = facecaffe.export_onnx(model=tmp_path / "deploy", weights=tmp_path / "weights", out=out)
    assert model.rows() == [
        {"role": "input", "name": "x", "shape": ("batch", 3, 4, 5)},
        {"role": "output", "name": "sum", "shape": ("batch", 4)},
    ]
    expected = net.forward(x=IMAGES)["sum"][:1]
    assert_close(on_onnx_runtime(model.out, {"x": IMAGES[:1]}), [expected])


def test_stock_caffes_python_is_told_what_it_lacks(stock):
    done = stock.tool("export_onnx", "--model", "a", "--weights", "b", "--out", "c", check=False)
    assert_refused(done, "needs the onnx package")
