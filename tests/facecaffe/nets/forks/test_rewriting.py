"""How convert_prototxt tells the forks apart, and what it drops or refuses."""

import cv2
import numpy as np
import pytest
import yaml

import caffe
import facecaffe
from caffe.formats import prototxt
from face_io.errors import InputError
from facecaffe.nets.convert.fork_layers import REWRITERS
from facecaffe_files.fork_features import MENDED_OPTIONS, MENDED_TYPES
from tests.engine.layer_cases import layer
from tests.facecaffe.nets.forks.cases import prior_box
from tests.support.checks import assert_close
from tests.support.gradients import our_layer
from tests.support.onnx_models import on_onnx_runtime
from tests.support.pycaffe import input_layer, make_net


def converted(tmp_path, text, **options):
    (tmp_path / "in").write_text(text)
    result = facecaffe.convert_prototxt(tmp_path / "in", tmp_path / "out", force=True, **options)
    return prototxt.read_net(tmp_path / "out").layer, result


def test_the_engine_is_told_of_every_type_that_is_mended():
    stock_types = {"Accuracy", "Dropout", "InnerProduct", "Pooling", "Scale"}
    assert set(REWRITERS) == MENDED_TYPES | stock_types | {"Clip", "Swish"}
    assert len({path.partition(".")[0] for path in MENDED_OPTIONS}) == len(stock_types)


def test_harmless_options_are_dropped_and_reported(any_caffe, tmp_path):
    fillers = 'weight_filler { type: "msra" alpha: 0.3 } bias_filler { type: "odd" }'
    options = f"convolution_param {{ num_output: 2 kernel_size: 1 engine: MKL2017 {fillers} }}"
    text = "mem_param { optimize_test: true }\n" + input_layer(x=(1, 1, 2, 2))
    text += layer("Convolution", f'engine: "MKLDNN" {options}', name="conv")
    text += layer("BatchNorm", "batch_norm_param { engine: CUDNN }", "y", "y", "bn")
    text += layer("ReLU", "relu_param { engine: CUDNN }", "y", "y")
    (tmp_path / "in").write_text(text + '{"mode":"full","isActive":false}')
    done = any_caffe.tool("convert_prototxt", "in", "out", cwd=tmp_path)
    assert done.stdout.splitlines() == [
        "in, line 3: layer 'conv' (Convolution): dropped engine, convolution_param.engine, "
        "convolution_param.weight_filler.alpha, convolution_param.bias_filler.type",
        "in, line 4: layer 'bn' (BatchNorm): dropped batch_norm_param.engine",
        "in, line 1: dropped mem_param",
        "in: dropped the last line, which is JSON and no part of the net",
        "out: 2 layers changed",
    ]
    kept = prototxt.read_net(tmp_path / "out").layer[1].convolution_param
    assert (kept.weight_filler.type, kept.bias_filler.type) == ("msra", "xavier")


def test_text_in_another_encoding_keeps_its_bytes(tmp_path):
    data = layer("ImageData", 'image_data_param { source: "人脸.txt" }', "", "x") + "# 注释\n"
    (tmp_path / "in").write_bytes((data + layer("ReLU6")).encode("gbk"))
    facecaffe.convert_prototxt(tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "out").read_bytes().startswith(data.encode("gbk"))
    (tmp_path / "in").write_bytes(layer("ReLU6", name="人脸").encode("gbk"))
    with pytest.raises(InputError, match="has text that is not UTF-8"):
        facecaffe.convert_prototxt(tmp_path / "in", tmp_path / "other")


def test_a_detector_saves_and_draws_nothing(tmp_path):
    options = 'num_classes: 2 visualize: true save_output_param { output_directory: "results" }'
    text = layer("DetectionOutput", f"detection_output_param {{ {options} }}", "a b c image")
    (change,) = converted(tmp_path, text)[1].changes
    assert [path.partition(".")[2] for path in change.dropped] == ["save_output_param", "visualize"]


def test_a_bare_normalize_is_told_by_the_weights_or_else_by_the_net(tmp_path):
    def new_class(text, **options):
        return converted(tmp_path, text, **options)[0][0].python_param.layer

    bare = layer("Normalize", name="ScaledNormalize")
    scaled = input_layer(x=(1, 2)) + our_layer("ScaledNormalize", "", "x", "y")
    make_net(scaled).save(tmp_path / "w")
    assert new_class(bare) == "L2Normalize"
    assert new_class(bare, weights=tmp_path / "w") == "ScaledNormalize"
    assert new_class(bare + prior_box("min_size: 8")) == "ScaledNormalize"


@pytest.mark.parametrize(("outputs", "is_faceboxes"), [((84, 42), True), ((12, 84), False)])
def test_faceboxes_is_told_by_the_number_of_its_predictions(tmp_path, outputs, is_faceboxes):
    text = prior_box("min_size: [32.0, 64, 128]") + prior_box("min_size: 256")
    for count in outputs:
        text += layer("Convolution", f"convolution_param {{ num_output: {count} }}")
    specs, result = converted(tmp_path, text)
    options = [yaml.safe_load(spec.python_param.param_str) for spec in specs[:2]]
    assert [each.get("faceboxes", False) for each in options] == [is_faceboxes, is_faceboxes]
    assert bool(result.notes) == is_faceboxes


def test_a_chain_keeps_the_name_the_rules_and_the_channels(tmp_path):
    rules = "include { phase: TRAIN } propagate_down: [true, false, true] loss_weight: 2"
    text = input_layer(a=(1, 4, 1, 1), x=(1, 4, 2, 2), b=(1, 4, 2, 2))
    text += layer("Axpy", rules, "a x b", name="se")
    text += layer("DepthwiseConvolution", "convolution_param { num_output: 8 }", "y", "z")
    (_, *chain, depthwise), result = converted(tmp_path, text)
    assert result.changes[0].new_type == "Flatten + Scale + Eltwise"
    assert [len(spec.include) for spec in chain] == [1, 1, 1]
    assert chain[1].propagate_down == [False, True]
    assert (chain[-1].name, chain[-1].top, chain[-1].loss_weight) == ("se", ["y"], [2])
    assert depthwise.convolution_param.group == 4


def test_weights_with_options_that_stock_caffe_misreads_get_a_note(tmp_path):
    text = input_layer(x=(1, 2)) + layer("PReLU")
    make_net(text).save(tmp_path / "w")
    assert not converted(tmp_path, text, weights=tmp_path / "w")[1].notes
    # This is a layer whose field 143 holds the text "L2", where stock Caffe expects a shape.
    with open(tmp_path / "w", "ab") as file:
        file.write(b"\xa2\x06\x07\xfa\x08\x04\x0a\x02L2")
    (note,) = converted(tmp_path, text, weights=tmp_path / "w")[1].notes
    assert "that stock Caffe misreads" in note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (layer("Upsample", "upsample_param { scale: 2 }", "x mask"), "SegNet's unpooling"),
        (layer("Upsample"), "has no scale"),
        (layer("Upsample", "upsample_param { scale: 1.5 }"), "a whole number of times"),
        (layer("Upsample", "upsample_param { scale: 2 mode: BILINEAR }"), "mode: BILINEAR has no"),
        (layer("Interp", "interp_param { zoom_factor: 2 height: 3 width: 3 }"), "exactly one way"),
        (layer("Interp", "interp_param { height: 3 }"), "give both height and width"),
        (layer("Interp", "interp_param { zoom_factor: 2 align_corners: false }"), "align_corners"),
        (layer("ReLU6", "relu6_param { negative_slope: 0.1 }"), "negative_slope: 0.1 has no"),
        (layer("Clip", "clip_param { min: 2 max: 1 }"), "must not be above max"),
        (layer("ShuffleChannel", "", "x", "x"), "cannot work in place"),
        (layer("ShuffleChannel", "shuffle_channel_param { group: 1000000000 }"), "from 1 to"),
        (layer("Pooling", "pooling_param { round_mode: UP }"), "round_mode cannot be 'UP'"),
        (prior_box("min_size: 8 fixed_size: 8 density: 2"), "fixed_size, density have no"),
        (prior_box("min_size: 8 max_size: 4"), "line 1.*max_size must be above its min_size"),
        (layer("DetectionOutput", "", "a b c d e"), "RefineDet"),
        (layer("DummyData", "dummy_data_param { data_filler { alpha: 1 } }"), '"alpha"'),
    ],
)
def test_what_could_mean_something_else_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        converted(tmp_path, text)


def test_the_published_ultralight_finds_a_face(real_data, tmp_path):
    folder = real_data / "models/ultralight"
    model, weights = tmp_path / "deploy", folder / "RFB-320.caffemodel"
    facecaffe.convert_prototxt(folder / "RFB-320.prototxt", model, weights=weights)
    photo = cv2.imread(str(min((real_data / "lfw/original_fold1").rglob("*.jpg"))))
    x = cv2.dnn.blobFromImage(photo, 1 / 128, (320, 240), (127, 127, 127), swapRB=True)
    net = caffe.Net(model, weights, caffe.TEST)
    (name,) = net.inputs
    assert net.forward(**{name: np.zeros_like(x)})["scores"][..., 1].max() < 0.5
    found = net.forward(**{name: x})
    assert found["scores"][..., 1].max() > 0.99

    exported = facecaffe.export_onnx(model=model, weights=weights, out=tmp_path / "a.onnx")
    on_onnx = on_onnx_runtime(tmp_path / "a.onnx", {name: x})
    assert_close(on_onnx, [found[blob] for blob in exported.outputs])
