"""What the losses and classifiers of the forks for face recognition become."""

from __future__ import annotations

from typing import Any

from caffe.proto.caffe_pb2 import LayerParameter
from facecaffe.nets.convert.fork_options import ForkOptions, parse_layer
from facecaffe.nets.convert.rewriting import Rewriter, as_our_layer, as_our_loss, block_with
from facecaffe.nets.outline import Field

_SPHERE_MARGINS = ("SINGLE", "DOUBLE", "TRIPLE", "QUADRUPLE")


def _take_classes(options: ForkOptions) -> int:
    options.require(axis=1)
    return options.take("num_output", 0)


def _spread_of(filler: ForkOptions) -> float | None:
    """The standard deviation of a filler's values, or None where our default serves as well."""
    filler_type = filler.take("type", "constant")
    if filler_type == "constant":
        return 0.0
    if filler_type == "gaussian":
        return filler.take("std", 1.0)
    return None


def _center_loss(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "center_loss_param")
    options.require(distance_type="L2")
    settings: dict[str, Any] = {"classes": _take_classes(options)}
    spread = _spread_of(options.take_block("center_filler"))
    if spread is not None:
        settings["std"] = spread
    return as_our_loss(layer, options, "CenterLoss", **settings)


def _normalize(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "normalize_param")
    options.require(normalize_type="L2", fix_gradient=False)
    norm_gradient = options.take("bp_norm", False)
    settings: dict[str, Any] = {"eps": 1e-6}
    gives_norms = len(layer.find_all("top")) > 1
    if gives_norms:
        settings["norm_gradient"] = norm_gradient
    return as_our_layer(layer, options, "L2Normalize", **settings)


def _inner_product(layer: Field) -> LayerParameter | None:
    options = block_with(layer, "inner_product_param", "normalize")
    if options is None:
        return None
    if not options.take("normalize", False):
        return parse_layer(layer)
    layer.remove("inner_product_param")
    options.require(transpose=False)
    options.take_block("weight_filler")  # The rows are scaled to unit length anyway.
    options.take_block("bias_filler")
    classes = _take_classes(options)
    bias = options.take("bias_term", True)
    return as_our_layer(layer, options, "UnitInnerProduct", classes=classes, bias=bias)


def _scale(layer: Field) -> LayerParameter | None:
    options = block_with(layer, "scale_param", "min_value", "max_value")
    if options is None:
        return None
    layer.remove("scale_param")
    # Caffe starts a scale at 1 if there is no filler, but a filler's own default is 0.
    default_value = 0.0 if options.has("filler") else 1.0
    filler = options.take_block("filler")
    filler.require(type="constant")
    options.take_block("bias_filler").require(type="constant", value=0.0)
    settings = options.take_given(min_value=float, max_value=float, axis=int, num_axes=int)
    settings["value"] = filler.take("value", default_value)
    settings["bias"] = options.take("bias_term", False)
    return as_our_layer(layer, options, "ClampedScale", **settings)


def _accuracy(layer: Field) -> LayerParameter | None:
    options = block_with(layer, "accuracy_param", "min_is_better")
    if options is None:
        return None
    options.require(min_is_better=False)
    return parse_layer(layer)


def _margin_inner_product(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "margin_inner_product_param")
    options.take_block("weight_filler")  # Only the directions of the rows matter.
    margin = options.take_choice("type", "SINGLE", _SPHERE_MARGINS)
    settings = {
        "classes": _take_classes(options),
        "margin": _SPHERE_MARGINS.index(margin) + 1,
        "base": options.take("base", 1.0),
        "gamma": options.take("gamma", 0.0),
        "power": options.take("power", 1.0),
        "lambda_min": options.take("lambda_min", 0.0),
        "iteration": options.take("iteration", 0),
        "keep_count": False,
    }
    return as_our_layer(layer, options, "SphereFace", **settings)


def _label_specific_add(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "label_specific_add_param")
    options.take("transform_test", False)  # The fork reads it in a way that has no effect.
    settings = options.take_given(
        bias=float,
        bias_base=float,
        bias_gamma=float,
        bias_power=float,
        bias_min=float,
        bias_max=float,
        iteration=int,
    )
    return as_our_layer(layer, options, "LabelSpecificAdd", **settings)


def _channel_scale(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "channel_scale_param")
    options.require(
        do_forward=True, do_backward_feature=True, do_backward_scale=True, global_scale=False
    )
    return as_our_layer(layer, options, "ChannelScale")


def _flip(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "flip_param")
    width = options.take("flip_width", True)
    height = options.take("flip_height", False)
    return as_our_layer(layer, options, "Flip", width=width, height=height)


RECOGNITION_LAYERS: dict[str, Rewriter] = {
    "Accuracy": _accuracy,
    "CenterLoss": _center_loss,
    "ChannelScale": _channel_scale,
    "Flip": _flip,
    "InnerProduct": _inner_product,
    "LabelSpecificAdd": _label_specific_add,
    "MarginInnerProduct": _margin_inner_product,
    "Normalize": _normalize,
    "Scale": _scale,
}
