"""The engine's memory rules and fusions, which must never show in a result."""

import numpy as np
import pytest
from google.protobuf.message import DecodeError

import caffe
from caffe.network.frozen import FrozenConvolution
from caffe.network.fusion import NormAndScale
from caffe.proto import caffe_pb2, stored_pb2
from tests.engine.layer_cases import layer
from tests.support.checks import assert_close
from tests.support.pycaffe import input_layer, make_net, net_over, parameters, randomize_parameters

X = np.random.RandomState(0).randn(2, 3, 6, 5).astype(np.float32)
CONVOLUTION = layer("Convolution", "convolution_param { num_output: 4 kernel_size: 3 }")
FUSABLE = (
    CONVOLUTION
    + layer("BatchNorm", bottoms="y")
    + layer("Scale", "scale_param { bias_term: true }", "y")
)
UNFUSABLE = (
    CONVOLUTION.replace('"y"', '"c"')
    + layer("BatchNorm", bottoms="c", tops="n")
    + layer("Scale", "scale_param { bias_term: true }", "n")
)


def step_types(net):
    return [type(step) for step in net.schedule.forward_steps(0, len(net.layers) - 1)]


def deploy(layers, weights=None):
    return make_net(input_layer(x=X.shape) + layers, caffe.TEST, weights=weights)


def random_model(path, seed):
    net = deploy(UNFUSABLE)
    randomize_parameters(net, seed)
    net.save(path)
    return path, net.forward(x=X)["y"].copy()


def test_a_fold_follows_loaded_shared_and_written_weights(tmp_path):
    (first, first_y), (second, second_y) = (random_model(tmp_path / n, int(n)) for n in "12")
    net = deploy(FUSABLE, first)
    assert FrozenConvolution in step_types(net)
    assert_close(net.forward(x=X)["y"], first_y)
    net.copy_from(second)
    assert_close(net.forward()["y"], second_y)
    net.share_with(deploy(FUSABLE, first))
    assert_close(net.forward()["y"], first_y)

    shift = net.params["Scale"][1].data
    net.forward()
    shift += 1  # Long after the hand-out, and unseen by the engine.
    assert_close(net.forward()["y"], first_y + 1)


def test_a_range_of_layers_may_cut_through_a_fusion():
    fused, plain = (net_over(layers, {"x": X}) for layers in (FUSABLE, UNFUSABLE))
    assert NormAndScale in step_types(fused)
    for net in fused, plain:
        randomize_parameters(net)
    assert_close(fused.forward(end="BatchNorm")["y"], plain.forward(end="BatchNorm")["n"])
    for net in fused, plain:
        net.forward()
        net.blobs["y"].diff[...] = X[:, :1, :4, :3]
    assert_close(fused.backward(end="Scale")["y"], plain.backward(end="Scale")["n"])
    assert_close(fused.backward(start="BatchNorm"), plain.backward(start="BatchNorm"))
    assert_close(parameters(fused, "diff")["Scale"], parameters(plain, "diff")["Scale"])


def test_an_array_stays_live_until_its_blob_grows():
    net = net_over(layer("ReLU"), {"x": X})
    x, y = net.blobs["x"].data, net.blobs["y"].data
    x.reshape(-1)[0] = 7
    net.forward()
    assert y.flags.c_contiguous
    assert y[0, 0, 0, 0] == 7
    net.blobs["x"].reshape(1, 3, 6, 5)
    assert np.shares_memory(net.forward()["y"], y)
    net.blobs["x"].reshape(3, 3, 6, 5)
    assert not np.shares_memory(net.forward()["y"], y)


def test_a_write_between_layers_reaches_every_reader():
    layers = layer("ReLU") + layer("Eltwise", bottoms="y y", tops="z")
    net = net_over(layers, {"x": X})
    net.forward()
    net.blobs["y"].data[...] = 2
    assert np.all(net.forward(start="Eltwise")["z"] == 4)


def test_parameter_diffs_add_up_over_backward_passes():
    net = net_over(FUSABLE + layer("ELU", bottoms="y"), {"x": X})
    randomize_parameters(net)
    net.forward()
    net.backward(y=X[:, :1, :4, :3] * np.ones((4, 1, 1)))
    once = parameters(net, "diff")["Scale"]
    net.backward(y=X[:, :1, :4, :3] * np.ones((4, 1, 1)))
    assert_close(parameters(net, "diff")["Scale"], [2 * diff for diff in once])


def test_dropout_scales_and_reuses_its_mask():
    options = "dropout_param { dropout_ratio: 0.25 }"
    net = net_over(layer("Dropout", options), {"x": np.ones((100, 100))})
    y = net.forward()["y"]
    assert_close(np.unique(y), np.array([0, 4 / 3]))
    assert np.mean(y == 0) == pytest.approx(0.25, abs=0.02)
    assert np.array_equal(net.backward(y=np.ones_like(y))["x"], y)


@pytest.mark.parametrize(
    ("filler", "mean", "deviation"),
    [
        ('type: "xavier"', 0, (1 / 200) ** 0.5),
        ('type: "xavier" variance_norm: FAN_OUT', 0, (1 / 300) ** 0.5),
        ('type: "msra" variance_norm: AVERAGE', 0, (2 / 250) ** 0.5),
        ('type: "gaussian" mean: 1 std: 0.1', 1, 0.1),
        ('type: "gaussian" sparse: 75', 0, 0.5),
        ('type: "uniform" min: 1 max: 3', 2, 3**-0.5),
        ('type: "positive_unitball"', 1 / 200, 3**-0.5 / 200),
    ],
)
def test_fillers_have_caffes_spread(filler, mean, deviation):
    caffe.set_random_seed(0)
    options = f"inner_product_param {{ num_output: 300 weight_filler {{ {filler} }} }}"
    net = net_over(layer("InnerProduct", options), {"x": np.zeros((1, 200))})
    weights = net.params["InnerProduct"][0].data
    assert weights.mean() == pytest.approx(mean, abs=0.02 * deviation)
    assert weights.std() == pytest.approx(deviation, rel=0.02)


def test_bf16_is_close_to_float32_and_keeps_labels_exact(monkeypatch):
    monkeypatch.setattr("caffe.runtime.has_fast_bfloat16", lambda: True)  # On any processor.
    layers = FUSABLE + layer("PReLU", bottoms="y")
    layers += layer("InnerProduct", "inner_product_param { num_output: 300 }", "y", "z")
    layers += layer("SoftmaxWithLoss", bottoms="z label", tops="loss")
    results = []
    try:
        for precision in "float32", "bf16":
            caffe.set_precision(precision)
            net = net_over(layers, {"x": X, "label": np.array([257, 299])})
            randomize_parameters(net)
            net.forward()
            net.backward()
            results.append(parameters(net, "diff")["InnerProduct"])
    finally:
        caffe.set_precision("float32")
    assert np.flatnonzero(results[1][1] < 0).tolist() == [257, 299]
    assert not np.array_equal(results[0][0], results[1][0])
    assert_close(results[1], results[0], 0.05)


def test_a_depthwise_convolution_with_a_stride_goes_back_in_bf16(monkeypatch):
    monkeypatch.setattr("caffe.runtime.has_fast_bfloat16", lambda: True)
    options = "convolution_param { num_output: 4 group: 4 kernel_size: 3 stride: 2 pad: 1 }"
    x = np.random.default_rng(0).normal(size=(2, 4, 6, 6))
    results = []
    for precision in "float32", "bf16":
        with caffe.runtime.settings_kept():
            caffe.set_precision(precision)
            net = net_over(layer("Convolution", options), {"x": x})
            randomize_parameters(net)
            dx = net.backward(y=net.forward()["y"])["x"]
            results.append([dx, *parameters(net, "diff")["Convolution"]])
    assert_close(results[1], results[0], 0.05)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (layer("Nope"), r"net.prototxt:2: the engine lacks the layer type 'Nope'"),
        (layer("ReLU", bottoms="q"), "reads 'q', which no earlier layer writes"),
        (layer("ReLU", bottoms="x x"), "has 2 bottoms, but takes 1"),
        (layer("ReLU") + layer("ELU"), "the top 'y' is produced twice"),
        (layer("ReLU", "relu_parm {}"), r"net.prototxt:2: .* the option 'relu_parm'"),
        (CONVOLUTION.replace("size: 3", "size: 9"), r"input of \[6, 5\] is too small"),
        (CONVOLUTION.replace('"y"', '"x"'), "cannot run in place"),
        (layer("Python", 'python_param { module: "a/b.py" layer: "C" }'), "dotted module name"),
        (layer("Python", 'python_param { module: "os" layer: "C" }'), "no subclass of caffe.Layer"),
    ],
)
def test_a_bad_net_is_refused_by_name(layers, message):
    with pytest.raises(caffe.CaffeError, match=message):
        deploy(layers)


def test_a_failed_load_changes_nothing(tmp_path):
    path, _ = random_model(tmp_path / "model", 1)
    net = deploy(CONVOLUTION + layer("Scale", "scale_param { num_axes: 0 }", "y"))
    with pytest.raises(caffe.CaffeError, match=r"layer 'Scale'.*give it a new name"):
        net.copy_from(path)
    assert not net.params["Convolution"][0].data.any()


def test_a_batch_of_one_row_stores_no_variance():
    net = net_over(layer("BatchNorm"), {"x": np.array([[1.0, -2]])})
    net.forward()
    assert [blob.tolist() for blob in parameters(net)["BatchNorm"]] == [[1, -2], [0, 0], [1]]


def test_stochastic_pooling_draws_in_proportion_and_tests_with_the_expectation():
    caffe.set_random_seed(0)
    pooling = layer("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 2 }")
    x = np.tile(np.float32([[0, 1], [3, 4]]), (4000, 1, 1, 1))
    net = net_over(pooling, {"x": x})
    y = net.forward()["y"]
    assert np.bincount(y.ravel().astype(int)) / 4000 == pytest.approx(
        [0, 1 / 8, 0, 3 / 8, 4 / 8], abs=0.025
    )
    assert np.array_equal(net.backward(y=np.ones_like(y))["x"], x == y)
    assert net_over(pooling, {"x": x[:1]}, caffe.TEST).forward()["y"].item() == 26 / 8


@pytest.mark.parametrize(
    ("layers", "line"),
    [
        (layer("CenterLoss"), 2),
        (layer("ReLU") + layer("InnerProduct", "inner_product_param { normalize: true }"), 3),
    ],
)
def test_a_forks_type_or_field_points_to_the_converter(layers, line):
    with pytest.raises(caffe.CaffeError, match=rf"net\.prototxt:{line}:.*convert_prototxt"):
        deploy(layers)


def test_a_forks_caffemodel_loads_whatever_its_options(tmp_path):
    path, expected = random_model(tmp_path / "model", 1)
    model = stored_pb2.Model.FromString(path.read_bytes())
    # Field 145 is parameter_param in stock Caffe, and these bytes do not parse as one.
    model.layer[1].MergeFromString(b"\x8a\x09\x02\xff\xff")
    path.write_bytes(model.SerializeToString())
    with pytest.raises(DecodeError):
        caffe_pb2.NetParameter.FromString(path.read_bytes())
    assert_close(deploy(FUSABLE, path).forward(x=X)["y"], expected)


def test_weights_written_in_the_prototxt_are_used():
    options = (
        "blobs { shape { dim: [1, 2] } data: [3, 4] } inner_product_param { num_output: 1 "
        "bias_term: false }"
    )
    assert net_over(layer("InnerProduct", options), {"x": np.array([[1, 10]])}).forward()["y"] == 43


def test_a_forked_child_can_run_a_net_that_its_parent_has_used(engine):
    program = f"""
import multiprocessing, numpy, torch
from tests.support.pycaffe import net_over
torch.set_num_threads(2)  # With the suite's one thread, there would be none to wait for.
net = net_over({CONVOLUTION!r}, {{"x": numpy.ones((8, 3, 200, 200))}})
net.forward()
child = multiprocessing.get_context("fork").Process(target=net.forward, daemon=True)
child.start()
child.join(60)
print(child.exitcode)"""
    assert engine.run("python", "-c", program).stdout == "0\n"
