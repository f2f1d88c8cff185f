"""One message names all that a net needs and the engine lacks."""

import pytest

import caffe
import facecaffe
from caffe.formats import missing
from caffe.native.base import REGISTRY
from caffe.proto.caffe_pb2 import NetParameter
from face_io.errors import InputError
from facecaffe_files import fork_features
from tests.engine.layer_cases import layer
from tests.support.pycaffe import input_layer, make_net

INPUT = input_layer(x=(1, 2, 4, 4))
PERMUTE = layer("Permute", "permute_param { order: [0, 2] order: 3 }")
CEIL_MODE = layer("Pooling", "pooling_param { kernel_size: 2 ceil_mode: false }")


def refusal(text):
    with pytest.raises(caffe.CaffeError) as caught:
        make_net(text)
    return str(caught.value).partition("net.prototxt:")[2]


def test_all_is_named_with_its_line_and_whether_the_converter_mends_it():
    python = layer("Python", 'python_param { module: "rpn.anchors" layer: "A" } # nope: 1\n')
    text = INPUT + PERMUTE + CEIL_MODE + PERMUTE + layer("Nope", "nope_param { a: 1 }") + python
    text += layer("Eltwise", "eltwise_param < operation: MIN >")
    assert refusal(text) == (
        "2: the engine lacks the layer type 'Permute' (line 2 and 1 more), "
        "the option 'pooling_param.ceil_mode' (line 3), the layer type 'Nope' (line 5), "
        "the Python module 'rpn.anchors' (line 6), "
        "the option 'eltwise_param.operation: MIN' (line 8). "
        "`facecaffe convert_prototxt` mends only Permute, pooling_param.ceil_mode. "
        "Check the spelling; a fork's own layer can be written as a Python layer. "
        "Put a Python module's folder on PYTHONPATH."
    )


@pytest.mark.parametrize(
    ("layers", "ending"),
    [
        (PERMUTE + CEIL_MODE, "`facecaffe convert_prototxt` mends that."),
        (layer("ReLU6"), "`facecaffe convert_prototxt` mends that."),
        (layer("WindowData", bottoms=""), "list them for ImageData, or use a Python layer."),
    ],
)
def test_the_advice_fits(layers, ending):
    assert refusal(INPUT + layers).endswith(ending)


def with_option(path, value="1"):
    """A layer of the type that the option's block is named after, with only that option."""
    *blocks, name = path.split(".")
    text = f"{name}: {value}"
    for block in reversed(blocks):
        text = f"{block} {{ {text} }}"
    kind = blocks[0].removesuffix("_param").title().replace("_", "") if blocks else "ReLU"
    return layer(kind, text)


NEEDS_OF_FORKS = [
    *(with_option(path) for path in sorted(fork_features.HARMLESS_OPTIONS) if "detect" not in path),
    *(f"{name}: 1\n" for name in sorted(fork_features.HARMLESS_NET_OPTIONS)),
    with_option("accuracy_param.min_is_better", "false"),
    with_option("convolution_param.engine", "MKL2017"),
    with_option("convolution_param.weight_filler.alpha"),
    with_option("convolution_param.weight_filler.variance_norm", "NOPE"),
    with_option("convolution_param.hole"),
    with_option("dropout_param.scale_train", "true"),
    with_option("dummy_data_param.data_filler.alpha"),
    with_option("inner_product_param.normalize", "false"),
    with_option("pooling_param.pool", "NOPE"),
    with_option("scale_param.min_value"),
    layer("ReLU", "mem_param {}"),
    layer("ReLU6"),
    layer("Nope"),
    CEIL_MODE,
    PERMUTE,
    "nope: 1\n",
]
OLD_STYLE = "layers { type: CONVOLUTION convolution_param { weight_filler { alpha: 1 } } }"


@pytest.mark.parametrize("text", [*(INPUT + need for need in NEEDS_OF_FORKS), OLD_STYLE])
def test_the_converter_mends_just_what_the_engine_says(tmp_path, text):
    (tmp_path / "in").write_text(text)
    if refusal(text).endswith("` mends that."):
        facecaffe.convert_prototxt(tmp_path / "in", tmp_path / "out")
        assert missing.find((tmp_path / "out").read_text(), NetParameter.DESCRIPTOR, REGISTRY) == []
    else:
        with pytest.raises(InputError):
            facecaffe.convert_prototxt(tmp_path / "in", tmp_path / "out")


def test_unknown_types_come_before_any_other_fault():
    data = layer("Data", 'data_param { source: "nowhere" batch_size: 1 }', "", "x")
    message = refusal(data + layer("Axpy", bottoms="unwritten") + layer("Nope"))
    assert "'Axpy' (line 2), the layer type 'Nope' (line 3)" in message


def test_a_type_of_the_other_phase_is_no_fault():
    assert make_net(INPUT + layer("Nope", "include { phase: TEST }")).outputs == ["x"]


@pytest.mark.parametrize(
    "line", ['layer { type "ReLU" }', "layer { layer {}", 'layer { } top: "y" }']
)
def test_a_mistake_in_the_syntax_is_not_called_a_missing_option(line):
    message = refusal(f"{INPUT}{line}\n{CEIL_MODE}")
    assert message.startswith("2:")
    assert "lacks" not in message


def test_a_solver_names_all_its_unknown_options(tmp_path):
    (tmp_path / "solver").write_text('eval_type: "detection"\nbase_lr: 1\nap_version: "11point"')
    with pytest.raises(
        caffe.CaffeError, match=r"'eval_type' \(line 1\), .*'ap_version' \(line 3\)"
    ):
        caffe.get_solver(tmp_path / "solver")
