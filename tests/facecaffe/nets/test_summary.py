import json
import shutil

import pytest

import facecaffe
from face_io.pixels.images import read_image
from tests.engine.layer_cases import layer
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_refused
from tests.support.gradients import our_layer
from tests.support.pycaffe import input_layer
from tests.support.tiny_training import contents

# The start of FaceNet's NN2, whose exact counts are published, and a pair of shared products.
NET = (
    layer("ImageData", 'image_data_param { source: "nowhere" batch_size: 2 }', "", "x label")
    + layer(
        "Convolution",
        "convolution_param { num_output: 64 kernel_size: 7 stride: 2 pad: 3 }",
        name="$conv1$",
    )
    + layer("BatchNorm", bottoms="y")
    + layer("Pooling", "pooling_param { global_pooling: true }", "y", "p")
    + layer(
        "InnerProduct", 'param { name: "w" } inner_product_param { num_output: 10 }', "p", "a", "a"
    )
    + layer(
        "InnerProduct", 'param { name: "w" } inner_product_param { num_output: 10 }', "p", "b", "b"
    )
    + layer("EuclideanLoss", bottoms="a b", tops="loss")
)


def test_counts_follow_facenets_rule(any_caffe, tmp_path):
    (tmp_path / "net").write_text(NET)
    assert_refused(
        any_caffe.tool("net_summary", "net", cwd=tmp_path, check=False), "nowhere", "--input"
    )
    flags = ["--input", "224x224", "--json", "out.json", "--picture", "out.png"]
    assert "118,816,768" in any_caffe.tool("net_summary", "net", *flags, cwd=tmp_path).stdout
    summary = json.loads((tmp_path / "out.json").read_text())
    assert [
        (row["name"], row["shape"], row["params"], row["flops"]) for row in summary["layers"][1:]
    ] == [
        ("$conv1$", [2, 64, 112, 112], 9_472, 118_816_768),
        ("BatchNorm", [2, 64, 112, 112], 0, 0),
        ("Pooling", [2, 64, 1, 1], 0, 0),
        ("a", [2, 10], 650, 650),
        ("b", [2, 10], 10, 650),
        ("EuclideanLoss", [], 0, 0),
    ]
    assert (summary["params"], summary["flops"]) == (10_132, 118_818_068)
    assert read_image(tmp_path / "out.png").std() > 5


def test_a_committed_training_net_needs_no_data(engine, tmp_path):
    engine.tool(
        "net_summary", CHECKOUT / "prototxt/center/train_val.prototxt", "--json", tmp_path / "out"
    )
    summary = json.loads((tmp_path / "out").read_text())
    assert summary["params"] == 27_543_072 + 10_572 * 513 + 10_572 * 512
    backbone = summary["flops"] - 10_572 * 513
    # It was published to three digits, and without the biases.
    assert backbone == pytest.approx(2.11e9, rel=0.005)


def test_a_v1_net(any_caffe, real_data):
    report = any_caffe.tool(
        "net_summary", real_data / "models/cifar10_quick_v1/cifar10_quick.prototxt"
    )
    assert "145,578" in report.stdout


def summary_of(folder, net, **options):
    (folder / "net").write_text(net)
    return facecaffe.net_summary(folder / "net", **options)


def test_a_tiny_v1_net(tmp_path):
    net = """input: "x" input_dim: [2, 3, 4, 4]
    layers { name: "fc" type: INNER_PRODUCT bottom: "x" top: "y"
        inner_product_param { num_output: 5 } }"""
    assert summary_of(tmp_path, net).rows()[-1] == {
        "name": "fc",
        "type": "InnerProduct",
        "shape": (2, 5),
        "params": 245,
        "flops": 245,
    }


def test_layers_whose_weights_are_not_used_at_every_output(tmp_path):
    net = input_layer(x=(2, 3, 5, 5))
    net += our_layer("LocalConvolution", "{outputs: 2, kernel: 2, grid: [2, 2]}", "x", "local")
    net += layer("Deconvolution", "convolution_param { num_output: 2 kernel_size: 2 stride: 2 }")
    net += our_layer("SphereFace", "{classes: 4}", "x x", "z", "param { } param { lr_mult: 0 }")
    _, *layers = summary_of(tmp_path, net).layers
    assert [(one.bottoms[0], one.params, one.flops) for one in layers] == [
        ("x", 4 * 26, 26 * 16),
        ("x", 26, 26 * 25),
        ("x", 300, 300),
    ]


def test_a_data_layers_crop_sets_the_size(tmp_path):
    options = 'data_param { source: "nowhere" batch_size: 2 } transform_param { crop_size: 5 }'
    summary = summary_of(tmp_path, layer("Data", options, "", "x"), input=(1, 9, 8))
    assert summary.layers[0].shape == (2, 1, 5, 5)


def test_the_phase_is_the_one_with_data_unless_it_is_given(tmp_path):
    def source(phase, batch_size):
        options = f"input_param {{ shape {{ dim: [{batch_size}, 2] }} }} include {{phase: {phase}}}"
        return layer("Input", options, "", "x")

    both = source("TRAIN", 8) + source("TEST", 4)
    assert summary_of(tmp_path, source("TRAIN", 8)).layers[0].shape == (8, 2)
    assert summary_of(tmp_path, both).layers[0].shape == (4, 2)
    assert summary_of(tmp_path, both, phase="TRAIN").layers[0].shape == (8, 2)


@pytest.mark.parametrize("file", ["data.mdb", "names.txt"])
@pytest.mark.parametrize(
    "source",
    [
        layer("Data", 'data_param { source: "db" backend: LMDB batch_size: 2 }', "", "x label"),
        # With a shape, the summary never opens the set. It is the net's input all the same.
        our_layer("FaceData", "{source: db, batch_size: 2, shape: [3, 56, 48]}", "", "x label"),
    ],
    ids=["Data", "FaceData"],
)
def test_no_file_of_the_nets_data_is_replaced(small_lmdbs, tmp_path, monkeypatch, source, file):
    monkeypatch.chdir(tmp_path)
    database = shutil.copytree(small_lmdbs[0], tmp_path / "db")
    with pytest.raises(facecaffe.InputError, match="would be replaced, but this"):
        summary_of(tmp_path, source, json=database / file, force=True)
    assert contents(database) == contents(small_lmdbs[0])
