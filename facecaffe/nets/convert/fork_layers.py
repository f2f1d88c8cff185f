"""Chooses what a fork's layer becomes. Names and blobs stay as they are."""

from __future__ import annotations

from caffe.proto.caffe_pb2 import LayerParameter
from face_io.models.weights import LayerShapes
from facecaffe.nets.convert.backbone_layers import BACKBONE_LAYERS
from facecaffe.nets.convert.detector_layers import DETECTOR_LAYERS
from facecaffe.nets.convert.recognition_layers import RECOGNITION_LAYERS
from facecaffe.nets.outline import Field

REWRITERS = {**BACKBONE_LAYERS, **DETECTOR_LAYERS, **RECOGNITION_LAYERS}

_FACEBOXES_SIZES = ["32", "64", "128"]
_FACEBOXES_OFFSETS = "84"  # Four for each of 16 + 4 + 1 boxes.


def rewrite(layer: Field) -> list[LayerParameter]:
    """The layers that both Caffes can run in its place, or none if it has nothing of a fork's."""
    layer_type = "NormalizeBBox" if _is_ssd_normalize(layer) else layer.value_of("type")
    rewritten = REWRITERS[layer_type](layer) if layer_type in REWRITERS else None
    return [rewritten] if isinstance(rewritten, LayerParameter) else rewritten or []


def _is_ssd_normalize(layer: Field) -> bool:
    return layer.value_of("type") == "Normalize" and layer.has("norm_param")


def tell_forks_apart(net: Field, stored: LayerShapes) -> list[str]:
    """Mark the layers that only the rest of the net assigns to one fork, and return notes on it."""
    prior_boxes = _layers_of_type(net, "PriorBox")
    for layer in _layers_of_type(net, "Normalize"):
        is_bare = not layer.has("norm_param") and not layer.has("normalize_param")
        has_scale = layer.value_of("name") in stored if stored else bool(prior_boxes)
        if is_bare and has_scale:
            layer.children.append(Field("norm_param"))

    if not any(_is_of_faceboxes(layer, net) for layer in prior_boxes):
        return []
    for layer in prior_boxes:
        for options in layer.find_all("prior_box_param"):
            options.children.append(Field("faceboxes", "true"))
    return ["The net predicts 21 boxes from three sizes, so it gets the priors of FaceBoxes' fork."]


def _is_of_faceboxes(prior_box: Field, net: Field) -> bool:
    """That fork has its boxes written into its code, so only their number gives it away."""
    options = prior_box.inner("prior_box_param")
    sizes = [size.unquoted().partition(".")[0] for size in options.find_all("min_size")]
    if sizes != _FACEBOXES_SIZES or options.has("aspect_ratio") or options.has("max_size"):
        return False
    features = [bottom.unquoted() for bottom in prior_box.find_all("bottom")][:1]
    outputs = [
        layer.inner("convolution_param").value_of("num_output")
        for layer in _layers_of_type(net, "Convolution")
        if layer.value_of("bottom") in features
    ]
    # SSD would predict 12 offsets here, and may well have 84 scores.
    return _FACEBOXES_OFFSETS in outputs and "12" not in outputs


def _layers_of_type(net: Field, layer_type: str) -> list[Field]:
    return [layer for layer in net.find_all("layer") if layer.value_of("type") == layer_type]
