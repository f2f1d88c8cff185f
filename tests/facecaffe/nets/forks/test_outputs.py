"""What converted nets give, on both Caffes and as ONNX models."""

import numpy as np
import pytest

import caffe
import facecaffe
from face_io.errors import InputError
from facecaffe.nets.onnx_export.export import export
from facecaffe.nets.onnx_export.layers.fork_layers import FORK_LAYERS
from tests.engine.layer_cases import layer
from tests.facecaffe.nets.forks.cases import (
    CASES,
    FEATURES,
    OPENCV_OUTPUTS,
    REGIONS,
    ROI_POOLING,
    WORKED_OUT,
    X,
    converted_text,
)
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine
from tests.support.onnx_models import on_onnx_runtime, saved_net
from tests.support.pycaffe import each, forward_and_backward, input_layer, make_net, net_over

NETS = {**CASES, **{name: (layers, inputs) for name, (layers, inputs, _) in WORKED_OUT.items()}}
EXPECTED = {**np.load(OPENCV_OUTPUTS), **{name: y for name, (_, _, y) in WORKED_OUT.items()}}
NOT_EXPORTED = {"adapted limit": "Remove eta", "floor sparse": "wholly outside the image"}


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forks")
    return {name: converted_text(layers, folder) for name, (layers, _) in NETS.items()}


def test_each_gives_what_its_fork_gives(any_caffe, converted):
    calls = {name: (converted[name], NETS[name][1], caffe.TEST, False) for name in NETS}
    for name, result in any_caffe.call(each, forward_and_backward, calls).items():
        assert_close(result["tops"]["y"], EXPECTED[name], 1e-5, name)


@pytest.mark.parametrize("name", [name for name in NETS if name not in NOT_EXPORTED])
def test_each_gives_the_same_as_an_onnx_model(converted, tmp_path, name):
    _, inputs = NETS[name]
    _, files = saved_net(tmp_path, converted[name], **{key: x.shape for key, x in inputs.items()})
    (y,) = on_onnx_runtime(export(*files, blobs=["y"]), inputs)
    assert_close(y, EXPECTED[name], 1e-5)


def test_every_onnx_converter_has_a_case(converted):
    assert [name for name in FORK_LAYERS if f'layer: "{name}"' not in str(converted)] == []


def test_an_exported_detector_takes_any_batch_and_gives_any_number_of_rows(converted, tmp_path):
    _, inputs = NETS["detect the best"]
    shapes = {name: (1, *x.shape[1:]) for name, x in inputs.items()}
    _, (model, weights) = saved_net(tmp_path, converted["detect the best"], **shapes)
    exported = facecaffe.export_onnx(model=model, weights=weights, out=tmp_path / "a.onnx")
    assert exported.outputs == {"y": (1, 1, "y_rows", 7)}
    assert_close(on_onnx_runtime(tmp_path / "a.onnx", inputs)[0], EXPECTED["detect the best"])


@pytest.mark.parametrize("name", NOT_EXPORTED)
def test_what_onnx_cannot_do_is_refused(converted, tmp_path, name):
    shapes = {key: x.shape for key, x in NETS[name][1].items()}
    _, files = saved_net(tmp_path, converted[name], **shapes)
    with pytest.raises(InputError, match=NOT_EXPORTED[name]):
        export(*files)


@pytest.mark.parametrize("name", ["priors ratios", "floor padded", "upsample", "interp zoom"])
def test_a_converted_net_can_be_reshaped(converted, name):
    _, inputs = NETS[name]
    other_shapes = {key: (1, x.shape[1], 13, 10) for key, x in inputs.items()}
    net = make_net(input_layer(**other_shapes) + converted[name], caffe.TEST)
    net.forward()
    for key, x in inputs.items():
        net.blobs[key].reshape(*x.shape)
    assert_close(net.forward(**inputs)["y"], EXPECTED[name])


def test_gradients_match_central_differences(any_caffe, tmp_path):
    # The values lie 0.35 apart and on both sides of each kink, so that no step crosses one.
    x = np.random.RandomState(0).permutation(np.arange(48) * 0.35 - 8.2).reshape(2, 4, 3, 2)
    in_place = layer("Power")
    trained = {
        "relu6": (in_place + layer("ReLU6", "", "y", "y"), {}),
        "swish": (in_place + layer("Swish", "swish_param { beta: 0.5 }", "y", "y"), {}),
        "shuffle": (CASES["shuffle"][0], {}),
        "floor": (CASES["floor average"][0], {}),
        "upsample": (WORKED_OUT["upsample"][0], {}),
        "interp": (layer("Interp", "interp_param { height: 4 width: 3 }"), {}),
        "regions": (layer("ROIPooling", ROI_POOLING, "x regions"), {"regions": REGIONS}),
    }
    loss = layer("TanH", "", "y", "bent")
    loss += layer("Reduction", f"loss_weight: {LOSS_WEIGHT}", "bent", "loss")
    calls = {
        name: (converted_text(layers + loss, tmp_path), {"x": x, **others}, 0.02)
        for name, (layers, others) in trained.items()
    }
    weighted = {"x": x / 16, "target": x[::-1] / 20, "inside": abs(x) / 4, "outside": x > 0}
    options = f"smooth_l1_loss_param {{ sigma: 2 }} loss_weight: {LOSS_WEIGHT}"
    smooth = layer("SmoothL1Loss", options, " ".join(weighted))
    calls["smooth"] = (converted_text(smooth, tmp_path), weighted, 0.002)

    results = any_caffe.call(each, examine, calls)
    for name, result in results.items():
        assert_close(result["gradient"], result["numeric gradient"], 5e-3, name)
    errors = abs(weighted["inside"] * (weighted["x"] - weighted["target"]))
    losses = np.where(errors < 1 / 4, 2 * errors**2, errors - 1 / 8)
    assert_close(results["smooth"]["outputs"]["y"], (losses * weighted["outside"]).sum() / 2)


@pytest.mark.parametrize("name", ["permute", "normalize channels", "detect centres"])
def test_training_through_ssd_is_refused(converted, name):
    net = net_over(converted[name], NETS[name][1])
    net.forward()
    with pytest.raises(caffe.CaffeError, match="is for inference only"):
        net.backward()


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("detect centres", {"of": np.zeros((2, 96))}, "has 48 priors, and needs 3 scores for each"),
        ("permute", {"x": X[0]}, "must name axes from 0 to 2, each once"),
        ("priors step", {"image": FEATURES["image"][0]}, "needs bottoms of N x C x H x W"),
        ("regions", {"regions": REGIONS + 1}, "region 1 is of image 2, in a batch of 2"),
    ],
)
def test_bottoms_that_do_not_fit_are_refused(converted, name, inputs, message):
    with pytest.raises(caffe.CaffeError, match=message):
        net_over(converted[name], {**NETS[name][1], **inputs}, caffe.TEST).forward()
