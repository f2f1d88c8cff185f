"""What the layers of SSD and of Faster R-CNN become."""

from __future__ import annotations

from typing import Any, get_args

from caffe.proto.caffe_pb2 import LayerParameter
from caffe_layers.maths.detections import CodeType
from face_io.errors import InputError
from facecaffe.nets.convert.fork_options import ForkOptions, parse_layer
from facecaffe.nets.convert.rewriting import Rewriter, as_our_layer, as_our_loss, block_with
from facecaffe.nets.outline import Field


def _permute(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "permute_param")
    return as_our_layer(layer, options, "Permute", order=options.take_all("order", int))


def _scaled_normalize(layer: Field) -> LayerParameter:
    block = "norm_param" if layer.has("norm_param") else "normalize_bbox_param"
    options = ForkOptions.taken_from(layer, block)
    settings = options.take_given(across_spatial=bool, channel_shared=bool, eps=float)
    settings.update(options.take_block("scale_filler").take_given(value=float))
    return as_our_layer(layer, options, "ScaledNormalize", **settings)


def _prior_box(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "prior_box_param")
    repeated = ("min_size", "max_size", "aspect_ratio", "variance")
    lists = {name: options.take_all(name, float) for name in repeated}
    lists["img_size"] = options.take_sides("img_size", "img_h", "img_w", int)
    lists["step"] = options.take_sides("step", "step_h", "step_w", float)
    settings: dict[str, Any] = {name: values for name, values in lists.items() if values}
    settings.update(options.take_given(flip=bool, clip=bool, offset=float, faceboxes=bool))
    return as_our_layer(layer, options, "PriorBox", **settings)


def _detection_output(layer: Field) -> LayerParameter:
    if len(layer.find_all("bottom")) > 4:
        raise InputError("refines its priors as RefineDet does, which has no counterpart here")
    options = ForkOptions.taken_from(layer, "detection_output_param")
    settings = options.take_given(
        num_classes=int,
        share_location=bool,
        background_label_id=int,
        variance_encoded_in_target=bool,
        confidence_threshold=float,
        keep_top_k=int,
        clip=bool,  # This one is OpenCV's, and its face detector uses it.
    )
    settings["code_type"] = options.take_choice("code_type", "CORNER", get_args(CodeType), first=1)
    suppression = options.take_block("nms_param")
    settings.update(suppression.take_given(nms_threshold=float, top_k=int, eta=float))
    suppression.require_all_taken()
    for limit in ("top_k", "keep_top_k"):
        if settings.get(limit, 0) < 0:  # That is how SSD says that there is none.
            del settings[limit]
    return as_our_layer(layer, options, "DetectionOutput", **settings)


def _roi_pooling(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "roi_pooling_param")
    settings = options.take_given(pooled_h=int, pooled_w=int, spatial_scale=float)
    return as_our_layer(layer, options, "ROIPooling", **settings)


def _smooth_l1_loss(layer: Field) -> LayerParameter:
    if layer.has("loss_param"):
        raise InputError("has a loss_param, on whose meaning for this layer the forks disagree")
    options = ForkOptions.taken_from(layer, "smooth_l1_loss_param")
    return as_our_loss(layer, options, "SmoothL1Loss", **options.take_given(sigma=float))


def _dropout(layer: Field) -> list[LayerParameter] | None:
    """With `scale_train: false`, the fork gives 1 - ratio of what Caffe gives, in both phases."""
    options = block_with(layer, "dropout_param", "scale_train")
    if options is None:
        return None
    is_as_in_caffe = options.take("scale_train", True)
    dropout = parse_layer(layer)
    if is_as_in_caffe:
        return [dropout]
    scale = LayerParameter(name=f"{dropout.name}__scale", type="Power")
    scale.bottom.extend(dropout.top)
    scale.top.extend(dropout.top)
    scale.include.extend(dropout.include)
    scale.exclude.extend(dropout.exclude)
    scale.power_param.scale = 1 - dropout.dropout_param.dropout_ratio
    return [dropout, scale]


DETECTOR_LAYERS: dict[str, Rewriter] = {
    "DetectionOutput": _detection_output,
    "Dropout": _dropout,
    "NormalizeBBox": _scaled_normalize,  # Some forks call SSD's Normalize so.
    "Permute": _permute,
    "PriorBox": _prior_box,
    "ROIPooling": _roi_pooling,
    "SmoothL1Loss": _smooth_l1_loss,
}
