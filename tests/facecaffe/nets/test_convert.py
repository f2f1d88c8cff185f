import re

import numpy as np
import pytest
import yaml

import caffe
import facecaffe
from caffe.formats import prototxt
from face_io.errors import InputError
from tests.engine.layer_cases import layer
from tests.support import scripts
from tests.support.checks import assert_close, assert_refused
from tests.support.pycaffe import input_layer, make_net, randomize_parameters

TRAINING_NETS = [
    "ydwen+caffe-face/face_example/face_train_test.prototxt",
    "wy1iu+sphereface/train/code/sphereface_model.prototxt",
    "happynear+AMSoftmax/prototxt/face_train_test.prototxt",
    "happynear+AMSoftmax/prototxt/face_train_test_wo_fn.prototxt",
]


def converted(tmp_path, text, weights=None):
    (tmp_path / "in").write_text(text)
    result = facecaffe.convert_prototxt(tmp_path / "in", tmp_path / "out", weights=weights)
    return prototxt.read_net(tmp_path / "out").layer, result.changes


@pytest.mark.parametrize(
    ("kind", "fields", "name", "options"),
    [
        (
            "CenterLoss",
            "center_loss_param { num_output: 7 }",
            "CenterLoss",
            {"classes": 7, "std": 0},
        ),
        ("Normalize", 'normalize_param { normalize_type: "L2" }', "L2Normalize", {"eps": 1e-6}),
        ("Normalize", 'top: "n"', "L2Normalize", {"eps": 1e-6, "norm_gradient": False}),
        (
            "InnerProduct",
            "inner_product_param { num_output: 7 normalize: true weight_filler { type: "
            '"gaussian_unitball" } }',
            "UnitInnerProduct",
            {"classes": 7, "bias": True},
        ),
        (
            "Scale",
            "scale_param { num_axes: 0 min_value: 0.01 filler { value: 10 } }",
            "ClampedScale",
            {"min_value": 0.01, "num_axes": 0, "value": 10, "bias": False},
        ),
        (
            "Scale",
            "scale_param { max_value: 5 }",
            "ClampedScale",
            {"max_value": 5, "value": 1, "bias": False},
        ),
        (
            "MarginInnerProduct",
            "margin_inner_product_param { num_output: 7 type: TRIPLE base: 9 lambda_min: 2 }",
            "SphereFace",
            {"classes": 7, "margin": 3, "base": 9, "gamma": 0, "power": 1, "lambda_min": 2}
            | {"iteration": 0, "keep_count": False},
        ),
        (
            "LabelSpecificAdd",
            "label_specific_add_param { bias: -3.5e-1f }",
            "LabelSpecificAdd",
            {"bias": -0.35},
        ),
        ("ChannelScale", "", "ChannelScale", None),
        ("Flip", "flip_param: < flip_height: true >", "Flip", {"width": True, "height": True}),
    ],
)
def test_each_fork_layer_keeps_its_settings(tmp_path, kind, fields, name, options):
    (spec,), _ = converted(tmp_path, layer(kind, f"param {{ lr_mult: 3 }} {fields}", name="kept"))
    assert (spec.name, spec.type, spec.param[0].lr_mult) == ("kept", "Python", 3)
    assert (spec.python_param.layer, yaml.safe_load(spec.python_param.param_str)) == (name, options)


def test_a_center_loss_gets_the_top_and_weight_that_it_had_by_default(tmp_path):
    (spec,), _ = converted(
        tmp_path, layer("CenterLoss", "center_loss_param { num_output: 7 }", tops="")
    )
    assert (len(spec.top), spec.loss_weight) == (1, [1])


def test_the_rest_of_the_file_is_untouched(tmp_path):
    before = '# A comment { "\n' + layer("ReLU", "# } \n include{phase:TEST}")
    after = "\n# The end\n"
    depthwise = layer(
        "ConvolutionDepthwise", "convolution_param { num_output: 8 kernel_size: [3, 1] }"
    )
    (_, spec), changes = converted(tmp_path, before + depthwise.strip() + after)
    assert (spec.type, spec.convolution_param.group) == ("Convolution", 8)
    assert [(change.line, change.new_type) for change in changes] == [(4, "Convolution")]
    text = (tmp_path / "out").read_text()
    assert text.startswith(before)
    assert text.endswith(after)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            layer("ReLU") + layer("Proposal", "proposal_param {}"),
            r"line 2: layer .*\(Proposal\) has a type",
        ),
        (layer("ReLU", "magic_param {}"), 'no field named "magic_param"'),
        (
            layer("Normalize", 'normalize_param { normalize_type: "L1" }'),
            "normalize_type: L1 has no",
        ),
        (
            layer("Flip", "flip_param { sideways: true }"),
            "flip_param's sideways has no counterpart",
        ),
        (layer("Flip", "flip_param { flip_width: 7 }"), "flip_width cannot be '7'"),
        (layer("ReLU")[:-3], "line 1: expected a field's name or }, but found the end of the file"),
        ("a {" * 1000, "nested more than 50 deep"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        converted(tmp_path, text)
    assert not (tmp_path / "out").exists()


def test_bias_and_group_are_mended_from_the_weights(tmp_path):
    def net(first, second):
        options = "convolution_param {{ num_output: 4 kernel_size: 1 {} }}".format
        text = (
            input_layer(x=(1, 6, 2, 2))
            + layer("Slice", tops="a b")
            + layer("Concat", bottoms="a b a b", tops="c")
        )
        return (
            text
            + layer("Convolution", options(first), "c")
            + layer("Deconvolution", options(second), "y", "z")
        )

    true_net = make_net(net("group: 4 bias_term: false", "group: 2"))
    randomize_parameters(true_net)
    true_net.save(tmp_path / "w")
    _, changes = converted(tmp_path, net("", "bias_term: false"), tmp_path / "w")
    mended = [(change.new_bias_term, change.old_group, change.new_group) for change in changes]
    assert mended == [(False, 1, 4), (True, 1, 2)]
    x = np.ones((1, 6, 2, 2))
    assert_close(
        caffe.Net(tmp_path / "out", tmp_path / "w", caffe.TEST).forward(x=x), true_net.forward(x=x)
    )


@pytest.mark.parametrize("path", TRAINING_NETS)
def test_the_forks_training_nets_train(any_caffe, real_data, faces, tmp_path, path):
    any_caffe.tool("convert_prototxt", real_data / "prototxt" / path, tmp_path / "net")
    # Two images, each a batch many times over, so that the loss has to fall.
    (tmp_path / "list").write_text(
        "".join(f"{p} {n}\n" for n, p in enumerate(sorted(faces.glob("*/*"))[:12:6]))
    )
    text = re.sub(r'source: ".*"', 'source: "list"', (tmp_path / "net").read_text())
    (tmp_path / "net").write_text(
        re.sub(r'root_folder: ".*"', "", re.sub(r"batch_size: \d+", "batch_size: 2", text))
    )
    settings = (
        'base_lr: 0.0001 lr_policy: "fixed" max_iter: 3 display: 1 random_seed: 0 '
        "snapshot_after_train: false"
    )
    (tmp_path / "solver").write_text(f'net: "net" {settings}')
    log = any_caffe.run("caffe", "train", "-solver", "solver", cwd=tmp_path).stderr
    losses = np.float32(re.findall(r"Iteration \d.*loss = (\S+)", log))
    assert len(losses) == 4
    assert losses[-1] < losses[0] < 80


def test_the_published_mobilefacenet(any_caffe, real_data, faces, tmp_path):
    folder = real_data / "models/mobilefacenet"
    published = folder / "deploy_as_published.prototxt"
    weights = folder / "mobilefacenet.caffemodel"
    line = 1 + published.read_text().partition("DepthwiseConvolution")[0].count("\n")
    flags = ["--model", published, "--weights", weights, "--images", faces, "--out", tmp_path / "f"]
    assert_refused(
        any_caffe.tool("extract_features", *flags, check=False), f":{line}:", "convert_prototxt"
    )

    report = any_caffe.tool(
        "convert_prototxt", published, tmp_path / "net", "--weights", weights
    ).stdout
    assert "group changed from 1 to 64" in report
    found = any_caffe.call(scripts.run_model, str(tmp_path / "net"), str(weights))
    assert_close(found["fc5"], scripts.run_model(folder / "deploy.prototxt", weights)["fc5"])


def test_a_depthwise_layer_may_multiply_its_channels(tmp_path):
    depthwise = layer("DepthwiseConvolution", "convolution_param { num_output: 8 kernel_size: 1 }")
    (_, spec), _ = converted(tmp_path, input_layer(x=(1, 4, 2, 2)) + depthwise)
    assert spec.convolution_param.group == 4


def test_the_command_reports_each_change_with_its_line(any_caffe, tmp_path):
    def net(convolution_type, options):
        options = f"convolution_param {{ num_output: 4 kernel_size: 1 {options} }}"
        old_style_input = 'input: "x" input_dim: 1 input_dim: 4 input_dim: 2 input_dim: 2\n'
        return old_style_input + layer(convolution_type, options, name="conv")

    make_net(net("Convolution", "group: 2 bias_term: false")).save(tmp_path / "w")
    product = layer("InnerProduct", "inner_product_param { num_output: 2 normalize: false }")
    (tmp_path / "in").write_text(net("DepthwiseConvolution", "") + product + layer("Flip"))
    done = any_caffe.tool("convert_prototxt", "in", "out", "--weights", "w", cwd=tmp_path)
    assert done.stdout.splitlines() == [
        "in, line 2: layer 'conv' (DepthwiseConvolution): now Convolution; "
        "bias_term set to false, as in the weights; group changed from 4 to 2, as in the weights",
        "in, line 3: layer 'InnerProduct' (InnerProduct): the fork's options removed",
        "in, line 4: layer 'Flip' (Flip): now caffe_layers.Flip",
        "out: 3 layers changed",
    ]


def test_a_bias_that_goes_takes_its_learning_rate_along(tmp_path):
    def net(options):
        return input_layer(x=(1, 2)) + layer("InnerProduct", options)

    make_net(net("inner_product_param { num_output: 2 bias_term: false }")).save(tmp_path / "w")
    with_bias = "param { lr_mult: 1 } param { lr_mult: 2 } inner_product_param { num_output: 2 }"
    (_, spec), _ = converted(tmp_path, net(with_bias), tmp_path / "w")
    assert [param.lr_mult for param in spec.param] == [1]


def test_weights_of_another_net_are_refused(tmp_path):
    make_net(input_layer(x=(1, 2)) + layer("PReLU")).save(tmp_path / "w")
    with pytest.raises(InputError, match="has weights for none of the layers"):
        converted(tmp_path, layer("ReLU"), tmp_path / "w")


def test_a_converted_training_net_learns(tmp_path):
    """The heads of caffe-face, SphereFace and AMSoftmax on one feature, with no outside files."""
    classes = "num_output: 2"
    fork = input_layer(x=(4, 3), label=(4,))
    fork += layer(
        "InnerProduct", 'inner_product_param { num_output: 5 weight_filler {type: "xavier"} }'
    )
    fork += layer("CenterLoss", f"center_loss_param {{ {classes} }}", "y label", "center")
    sphere = f"margin_inner_product_param {{ {classes} type: DOUBLE base: 10 }}"
    fork += layer("MarginInnerProduct", sphere, "y label", "sphere lambda")
    fork += layer("SoftmaxWithLoss", "", "sphere label", "sphere_loss", "sphere_loss")
    fork += layer("Normalize", "", "y", "unit")
    unit = f"inner_product_param {{ {classes} normalize: true bias_term: false }}"
    fork += layer("InnerProduct", unit, "unit", "cosines", "cosines")
    margin = "label_specific_add_param { bias: -0.35 }"
    fork += layer("LabelSpecificAdd", margin, "cosines label", "scores")
    fork += layer("SoftmaxWithLoss", "", "scores label", "am_loss", "am_loss")
    converted(tmp_path, fork)

    settings = 'base_lr: 0.1 lr_policy: "fixed" random_seed: 0 snapshot_after_train: false'
    (tmp_path / "solver").write_text(f'net: "{tmp_path}/out" {settings}')
    solver = caffe.get_solver(str(tmp_path / "solver"))
    solver.net.blobs["x"].data[...] = [[1, 0, 0], [1, 0.2, 0], [0, 0, 1], [0, 0.2, 1]]
    solver.net.blobs["label"].data[...] = [0, 0, 1, 1]
    losses = ("center", "sphere_loss", "am_loss")
    first = {name: solver.net.forward()[name].item() for name in losses}
    solver.step(50)
    for name in losses:
        assert solver.net.forward()[name].item() < 0.8 * first[name], name
