"""The `layers { }` format of 2014, in today's terms."""

from __future__ import annotations

from caffe.formats import text, v0
from caffe.proto.caffe_pb2 import LayerParameter, V1LayerParameter

# These are the types whose name is not just their V1 constant in CamelCase.
_IRREGULAR_TYPES = {
    "ABSVAL": "AbsVal",
    "ARGMAX": "ArgMax",
    "BNLL": "BNLL",
    "HDF5_DATA": "HDF5Data",
    "HDF5_OUTPUT": "HDF5Output",
    "IM2COL": "Im2col",
    "LRN": "LRN",
    "MVN": "MVN",
    "NONE": "",
    "RELU": "ReLU",
    "SOFTMAX_LOSS": "SoftmaxWithLoss",
    "TANH": "TanH",
}
# V1 had these lists, with an entry for each blob. Today they are the fields of each `param`.
_PARAM_FIELDS = {
    "param": "name",
    "blob_share_mode": "share_mode",
    "blobs_lr": "lr_mult",
    "weight_decay": "decay_mult",
}
_DATA_OPTIONS = {
    "Data": "data_param",
    "ImageData": "image_data_param",
    "WindowData": "window_data_param",
}


def upgrade_layer(old: V1LayerParameter) -> LayerParameter:
    """Return the `layer { }` that means the same as this `layers { }`."""
    if old.HasField("layer"):
        old = v0.upgrade_layer(old)
    unchanged = {
        field.name: value
        for field, value in old.ListFields()
        if field.name != "type" and field.name not in _PARAM_FIELDS
    }
    layer = LayerParameter(**unchanged)
    if old.HasField("type"):
        layer.type = _type_name(old)
    for old_name, new_name in _PARAM_FIELDS.items():
        for index, value in enumerate(getattr(old, old_name)):
            if index == len(layer.param):
                layer.param.add()
            setattr(layer.param[index], new_name, value)
    _move_transform(layer)
    return layer


def _move_transform(layer: LayerParameter) -> None:
    """Move into transform_param the options that old data layers had among their own."""
    if layer.type not in _DATA_OPTIONS:
        return
    options = getattr(layer, _DATA_OPTIONS[layer.type])
    for field, value in options.ListFields():
        if field.name in v0.TRANSFORM_OPTIONS:
            text.assign(layer.transform_param, field.name, value)
            options.ClearField(field.name)


def _type_name(old: V1LayerParameter) -> str:
    constant = V1LayerParameter.LayerType.Name(old.type)
    camel_case = constant.title().replace("_", "")
    return _IRREGULAR_TYPES.get(constant, camel_case)
