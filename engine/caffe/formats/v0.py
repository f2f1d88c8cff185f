"""The `layers { layer { } }` format of 2013, in the terms of the `layers { }` that followed it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from google.protobuf.message import Message

from caffe import glog
from caffe.errors import CaffeError
from caffe.formats import text
from caffe.proto.caffe_pb2 import V1LayerParameter

# These are the types whose V1 constant is not just their name in capitals.
_IRREGULAR_TYPES = {
    "conv": "CONVOLUTION",
    "images": "IMAGE_DATA",
    "innerproduct": "INNER_PRODUCT",
    "pool": "POOLING",
}
_COMMON_FIELDS = ("name", "blobs", "blobs_lr", "weight_decay")
TRANSFORM_OPTIONS = ("scale", "mean_file", "crop_size", "mirror")
# V0 had the options of all types side by side. These have had another name since.
_NEW_NAMES = {
    "batchsize": "batch_size",
    "biasterm": "bias_term",
    "cropsize": "crop_size",
    "det_bg_threshold": "bg_threshold",
    "det_context_pad": "context_pad",
    "det_crop_mode": "crop_mode",
    "det_fg_fraction": "fg_fraction",
    "det_fg_threshold": "fg_threshold",
    "kernelsize": "kernel_size",
    "meanfile": "mean_file",
    "shuffle_images": "shuffle",
}


def upgrade_layer(old: V1LayerParameter) -> V1LayerParameter:
    """Return the V1 layer that means the same. An option that its type lacks is left out."""
    constant = _IRREGULAR_TYPES.get(old.layer.type, old.layer.type.upper())
    if constant not in V1LayerParameter.LayerType.keys():  # noqa: SIM118
        raise CaffeError(f"the V0 layer '{old.layer.name}' has the unknown type {old.layer.type!r}")
    layer = V1LayerParameter(type=constant, bottom=old.bottom, top=old.top)
    block = f"{constant.lower()}_param"
    options = getattr(layer, block, None)
    for field, value in old.layer.ListFields():
        name = _NEW_NAMES.get(field.name, field.name)
        if name in _COMMON_FIELDS or name == block:
            _copy(layer, name, value)
        elif name in TRANSFORM_OPTIONS:
            _copy(layer.transform_param, name, value)
        elif options is not None and hasattr(options, name):
            is_list = constant == "CONVOLUTION" and name in ("kernel_size", "pad", "stride")
            _copy(options, name, [value] if is_list else value)
        elif name != "type":
            glog.notice(f"Leaving out {field.name}, which '{old.layer.name}' has no use for")
    return layer


def _copy(message: Message, field: str, value: Any) -> None:
    """Set a field of any kind: a number, a path, a list or a message."""
    if isinstance(value, bytes):
        text.assign(message, field, value)
    else:
        message.MergeFrom(type(message)(**{field: value}))


def without_padding(layers: Iterable[V1LayerParameter]) -> list[V1LayerParameter]:
    """Return copies of the layers, with each padding layer as the `pad` of those that read it."""
    kept = []
    paddings: dict[str, V1LayerParameter] = {}  # These are by the name of their top.
    for old in layers:
        layer = V1LayerParameter()
        layer.CopyFrom(old)
        for slot, bottom in enumerate(old.bottom):
            if bottom not in paddings:
                continue
            if old.layer.type not in ("conv", "pool"):
                raise CaffeError(f"'{old.layer.name}' follows padding, but is no conv or pool")
            layer.layer.pad = paddings[bottom].layer.pad
            layer.bottom[slot] = paddings[bottom].bottom[0]
        for top in old.top:
            paddings.pop(top, None)
        if old.layer.type != "padding":
            kept.append(layer)
        elif len(old.bottom) == len(old.top) == 1:
            paddings[old.top[0]] = old
        else:
            raise CaffeError(f"the padding layer '{old.layer.name}' needs one bottom and one top")
    return kept
