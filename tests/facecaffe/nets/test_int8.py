"""Quantising, on a small net with a residual, a depthwise layer and channels of unlike sizes."""

import numpy as np
import onnx
import pytest

from face_io.errors import InputError
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.nets.onnx_export.export import export
from facecaffe.nets.onnx_export.graph import Graph
from facecaffe.nets.onnx_export.running import run_once
from facecaffe.nets.quantising.quantise import quantise
from facecaffe.recognition.runtimes import on_onnxruntime, on_openvino
from tests.support.onnx_models import onnxruntime, saved_net

FACES = np.random.RandomState(0).randint(0, 256, (140, 8, 8, 3), np.uint8)
CALIBRATION, UNSEEN = FACES[:100], FACES[100:]


def convolution(name, bottom, options):
    return f"""layer {{ name: "{name}" type: "Convolution" bottom: "{bottom}" top: "{name}"
        convolution_param {{ num_output: 16 {options} }} }}"""


LAYERS = f"""
    {convolution("first", "x", "kernel_size: 3 pad: 1")}
    layer {{ name: "prelu" type: "PReLU" bottom: "first" top: "first" }}
    {convolution("depthwise", "first", "kernel_size: 3 pad: 1 group: 16")}
    layer {{ name: "relu" type: "ReLU" bottom: "depthwise" top: "depthwise" }}
    {convolution("mix", "depthwise", "kernel_size: 1")}
    {convolution("branch", "mix", "kernel_size: 1 group: 2 bias_term: false")}
    layer {{ name: "sum" type: "Eltwise" bottom: "mix" bottom: "branch" top: "sum" }}
    layer {{ name: "feature" type: "InnerProduct" bottom: "sum" top: "feature"
        inner_product_param {{ num_output: 32 }} }}
"""


def model_with(folder, change):
    net, files = saved_net(folder, LAYERS, x=(1, 3, 8, 8))
    random = np.random.RandomState(0)
    for name, (weights, *_) in net.params.items():
        weights.data[...] = random.randn(*weights.shape) * (0.2 if name == "prelu" else 1)
    change(net.params)
    net.save(files[1])
    return export(*files, pixels=Preprocessing())


def uneven_channels(params):
    """The net's function stays, but one step for all channels would round most of them to 0."""
    sizes = np.geomspace(0.1, 10, 16, dtype=np.float32)
    params["first"][0].data[...] *= sizes[:, None, None, None]
    params["first"][1].data[...] *= sizes
    params["depthwise"][0].data[...] /= sizes[:, None, None, None]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return model_with(tmp_path_factory.mktemp("int8"), uneven_channels)


@pytest.fixture(scope="module")
def quantised(model):
    return quantise(model, CALIBRATION, on_openvino)


def unseen_error(model, quantised, backend):
    (exact,) = run_once(model, UNSEEN, backend)
    (found,) = run_once(quantised, UNSEEN, backend)
    return np.square(found - exact).mean() / exact.var(0).mean()


@pytest.mark.parametrize("backend", [on_openvino, on_onnxruntime])
def test_either_runtime_gives_nearly_the_float_features(model, quantised, backend):
    assert quantised.record.float_layers == ()
    assert 1e-5 < unseen_error(model, quantised.model, backend) < 0.006


def test_the_record_tells_of_faces_that_were_held_out(quantised):
    record = quantised.record
    assert record.int8_layers == ("first", "depthwise", "mix", "branch", "feature")
    assert (record.calibration_faces, record.held_out_faces) == (70, 30)
    assert 0.99 < record.least_cosine < record.mean_cosine < 1


def test_openvino_computes_in_int8(quantised):
    core = on_openvino._core()
    compiled = core.compile_model(core.read_model(quantised.model.SerializeToString()), "CPU")
    facts = [node.get_rt_info() for node in compiled.get_runtime_model().get_ops()]
    kinds = ("Convolution", "FullyConnected")
    products = [each for each in facts if each["layerType"].astype(str) in kinds]
    assert [each["runtimePrecision"].astype(str) for each in products] == ["u8"] * 5


def test_onnx_runtime_computes_its_own_form_in_int8(model, tmp_path):
    quantised = quantise(model, CALIBRATION, on_onnxruntime)
    assert unseen_error(model, quantised.model, on_onnxruntime) < 0.006
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(quantised.model.SerializeToString(), options)
    operators = [node.op_type for node in onnx.load(tmp_path / "optimised.onnx").graph.node]
    assert operators.count("QLinearConv") == 4


def test_two_products_fit_in_16_bits_where_there_is_no_vnni(quantised):
    constants = Graph.of(quantised.model).constants.values()
    dense = [a for a in constants if a.dtype == np.int8 and a.ndim > 1 and a.shape[1] > 1]
    assert len(dense) == 4
    assert max(2 * 255 * int(np.abs(weights).max()) for weights in dense) < 2**15


def test_a_sensitive_layer_is_found_and_stays_in_float(tmp_path):
    def cancel(params):
        """Two of `mix`'s inputs are nearly the same, and their small difference counts most."""
        for name in ("first", "prelu", "depthwise"):
            for blob in params[name]:
                blob.data[1] = blob.data[0]
        params["depthwise"][0].data[1] *= 1.01
        params["depthwise"][1].data[1] += 0.3
        params["mix"][0].data[:, :2, 0, 0] += [60, -60]

    model = model_with(tmp_path, cancel)
    everything = quantise(model, CALIBRATION, on_onnxruntime, most_error=np.inf)
    assert unseen_error(model, everything.model, on_onnxruntime) > 0.02
    careful = quantise(model, CALIBRATION, on_onnxruntime)
    assert "mix" in careful.record.float_layers
    assert "feature" in careful.record.int8_layers
    assert unseen_error(model, careful.model, on_onnxruntime) < 0.01


def test_copies_of_a_few_faces_are_too_few(model):
    with pytest.raises(InputError, match=r"needs 32 different faces .* got 10"):
        quantise(model, np.tile(FACES[:10], (10, 1, 1, 1)), on_openvino)
