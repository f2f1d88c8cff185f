import json

import pytest

from face_io.pixels.images import read_image
from tests.engine.layer_cases import layer
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_refused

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
    assert backbone == pytest.approx(
        2.11e9, rel=0.005
    )  # Published to three digits, without biases.


def test_a_v1_net(any_caffe, real_data):
    report = any_caffe.tool(
        "net_summary", real_data / "models/cifar10_quick_v1/cifar10_quick.prototxt"
    )
    assert "145,578" in report.stdout
