"""The whole of the `caffe` package, beyond nets and solvers themselves."""

import io
import os
import time
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import caffe
from caffe import coord_map, draw
from caffe import layers as L
from caffe.proto import caffe_pb2
from tests.engine.layer_cases import layer
from tests.engine.parity.corners import ALIKE, CORNERS, FUSABLE
from tests.support.checks import assert_close
from tests.support.pycaffe import input_layer, make_net


def test_every_name_of_stock_is_there():
    ours = CORNERS.on_engine("names")
    stocks = CORNERS.stored("names")
    assert {"Timer", "Detector", "pycaffe"} <= set(stocks["caffe"])
    lacking = [
        f"{owner}: {name}" for owner in stocks for name in stocks[owner] if name not in ours[owner]
    ]
    assert lacking == []


@pytest.mark.parametrize("name", ALIKE)
def test_a_corner_matches_stock(name):
    assert_close(CORNERS.on_engine(name), CORNERS.stored(name))


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (lambda: caffe.NCCL(None, ""), "-gpu 0,1"),
        (caffe.NCCL.new_uid, "-gpu 0,1"),
        (lambda: caffe.Detector("a", "b", context_pad=16), "caffe.Classifier"),
        (lambda: np.load(Path(caffe.__file__).parent / "imagenet/ilsvrc_2012_mean.npy"), "104.00"),
    ],
)
def test_what_is_left_out_says_what_to_use(use, advice):
    with pytest.raises((caffe.CaffeError, ValueError), match=advice):
        use()


def test_a_timer_keeps_its_first_start_and_stops_when_read(monkeypatch):
    clock = iter([10, 10.25, 20, 20.5])
    monkeypatch.setattr(time, "perf_counter", lambda: next(clock))
    timer = caffe.Timer()
    assert timer.ms == 0
    timer.start()
    timer.start()
    assert [timer.ms, timer.ms] == [250, 250]
    timer.start()
    timer.stop()
    assert timer.ms == 500


def test_a_crop_lines_up_the_pixels_of_a_net_that_runs(tmp_path):
    net = caffe.NetSpec()
    net.x = L.Input(shape={"dim": [1, 1, 6, 6]})
    window = {"kernel_h": 3, "kernel_w": 1, "pad_h": 3, "pad_w": 1}
    net.padded = L.Convolution(net.x, num_output=1, **window)
    net.y = coord_map.crop(net.padded, net.x)
    (tmp_path / "net").write_text(str(net.to_proto()))
    built = caffe.Net(tmp_path / "net", caffe.TEST)
    built.params["padded"][0].data[0, 0, 1] = 1
    x = np.arange(36.0).reshape(1, 1, 6, 6)
    assert np.array_equal(built.forward(x=x)["y"], x)


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda x: L.InnerProduct(x), RuntimeError),
        (lambda x: L.Pooling(x, kernel_size=2, stride=2), AssertionError),
        (lambda x: L.Convolution(x, kernel_size=3), AssertionError),
        (lambda x: L.Convolution(x, kernel_size=2, pad=2), AssertionError),
    ],
)
def test_tops_that_cannot_be_lined_up_raise_as_on_stock(make, error):
    x = L.Input()
    with pytest.raises(error):
        coord_map.crop(make(x), x)


def drawn(tmp_path, **options):
    accuracy = layer("Accuracy", "include { phase: TEST }", "y a:b", "score", 'the \\"best\\"')
    net = text_format.Parse(FUSABLE + accuracy, caffe_pb2.NetParameter())
    draw.draw_net_to_file(net, tmp_path / "net.raw", **options)
    return (tmp_path / "net.raw").read_text()


def test_a_drawing_has_each_layer_and_blob(tmp_path):
    text = drawn(tmp_path, rankdir="TB")
    convolution = '"Convolution (Convolution) kernel size: 3 stride: 1 pad: 0"'
    assert f'{convolution} [shape=record, fillcolor="#FF5050"' in text
    assert f"{convolution} -> y [label=2]" in text
    assert '"ReLU (ReLU)" [shape=record, fillcolor="#90EE90"' in text
    assert r'"a:b" -> "the \"best\" (Accuracy)"' in text
    assert "Accuracy" not in drawn(tmp_path, phase=caffe.TRAIN)


def test_a_label_can_show_lr_mult():
    spec = caffe_pb2.LayerParameter(name="fc", type="InnerProduct", param=[{"lr_mult": 5}])
    assert draw.get_layer_label(spec, "TB", True) == '"fc (InnerProduct) lr mult: 5.0, 1.0"'
    assert draw.get_layer_label(spec, "TB") == '"fc (InnerProduct)"'


def test_a_mean_image_is_resized_but_keeps_its_channels():
    transformer = caffe.io.Transformer({"x": (1, 3, 2, 4)})
    means = np.reshape([10.0, 20, 30], (3, 1, 1))
    transformer.set_mean("x", np.tile(means, (8, 8)))
    assert_close(transformer.mean["x"], np.tile(means, (2, 4)))
    with pytest.raises(ValueError, match="does not fit"):
        transformer.set_mean("x", np.ones((2, 8, 8)))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Convolution", "convolution_param { num_output: 1 kernel_size: 1 }"),
        ("InnerProduct", "inner_product_param { num_output: 1 }"),
    ],
)
def test_a_deployed_net_follows_a_parameter_from_another_net(kind, options):
    text = input_layer(x=(1, 1, 1, 1)) + layer(kind, options)
    net, donor = (make_net(text, caffe.TEST) for _ in range(2))
    x = np.ones((1, 1, 1, 1))
    assert net.forward(x=x)["y"].item() == 0
    net.params[kind][0] = donor.params[kind][0]
    for weight in (2, 3):
        donor.params[kind][0].data[...] = weight
        assert net.forward(x=x)["y"].item() == weight


def test_a_drawing_without_graphviz_says_so_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(caffe.CaffeError, match="needs Graphviz"):
        draw.draw_net_to_file(caffe_pb2.NetParameter(), tmp_path / "net.png")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("variables", "arguments", "shown", "filed"),
    [
        ({}, None, "IW", []),
        ({}, [], "", ["IW", "W"]),
        ({}, [1], "", ["W", "W"]),
        ({}, [1, True], "W", []),
        ({"GLOG_logtostderr": "1"}, [], "IW", []),
        ({"GLOG_logtostderr": "1"}, [0, False], "", ["IW", "W"]),
        ({"GLOG_alsologtostderr": "true"}, [], "IW", ["IW", "W"]),
        ({"GLOG_minloglevel": "junk"}, None, "IW", []),
        ({"GLOG_log_prefix": "0"}, None, "ab", []),
    ],
)
def test_the_log_goes_where_glog_sends_it(
    tmp_path, monkeypatch, capsys, variables, arguments, shown, filed
):
    """`shown` has the first letter of each line on stderr, and `filed` those of each log file."""
    for name, value in {
        "GLOG_minloglevel": "0",
        "GLOG_log_dir": str(tmp_path),
        **variables,
    }.items():
        monkeypatch.setenv(name, value)
    with caffe.runtime.settings_kept():
        if arguments is not None:
            caffe.init_log(*arguments)
        caffe.log("a")
        caffe.glog.warning("b")

    def initials(text):
        return "".join(line[0] for line in io.StringIO(text))

    assert initials(capsys.readouterr().err) == shown
    assert [initials(path.read_text()) for path in sorted(tmp_path.iterdir())] == filed
