"""The `layers { }` format of 2014, in today's terms."""

from __future__ import annotations

from caffe.errors import CaffeError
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


def upgrade_layer(old: V1LayerParameter) -> LayerParameter:
    """Return the `layer { }` that means the same as this `layers { }`."""
    if old.HasField("layer"):
        raise CaffeError(
            "the V0 format of 2013 (`layers { layer { } }`) is not supported. "
            "Stock Caffe's upgrade_net_proto_text converts it."
        )
    unchanged = {
        field.name: value
        for field, value in old.ListFields()
        if field.name != "type" and field.name not in _PARAM_FIELDS
    }
    layer = LayerParameter(type=_type_name(old), **unchanged)
    for old_name, new_name in _PARAM_FIELDS.items():
        for index, value in enumerate(getattr(old, old_name)):
            if index == len(layer.param):
                layer.param.add()
            setattr(layer.param[index], new_name, value)
    return layer


def _type_name(old: V1LayerParameter) -> str:
    constant = V1LayerParameter.LayerType.Name(old.type)
    camel_case = constant.title().replace("_", "")
    return _IRREGULAR_TYPES.get(constant, camel_case)
