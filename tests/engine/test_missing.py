"""One message names all that a net needs and the engine lacks."""

import pytest

import caffe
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
