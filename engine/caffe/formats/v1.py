"""The `layers { }` format of 2014, in today's terms."""

from __future__ import annotations

from caffe.errors import CaffeError
from caffe.proto.caffe_pb2 import LayerParameter, V1LayerParameter

# Each type whose name is not just its V1 constant in CamelCase.
_IRREGULAR = {
    **{name.upper(): name for name in ("AbsVal", "ArgMax", "BNLL", "LRN", "MVN", "ReLU", "TanH")},
    "HDF5_DATA": "HDF5Data",
    "HDF5_OUTPUT": "HDF5Output",
    "IM2COL": "Im2col",
    "SOFTMAX_LOSS": "SoftmaxWithLoss",
}
_PARAM_FIELDS = {
    "param": "name",
    "blob_share_mode": "share_mode",
    "blobs_lr": "lr_mult",
    "weight_decay": "decay_mult",
}


def upgrade_layer(old: V1LayerParameter) -> LayerParameter:
    if old.HasField("layer"):
        raise CaffeError(
            "the V0 format of 2013 (`layers { layer { } }`) is not supported. "
            "Stock Caffe's upgrade_net_proto_text converts it."
        )
    constant = V1LayerParameter.LayerType.Name(old.type)
    fields = {field.name: value for field, value in old.ListFields()}
    kept = {name: value for name, value in fields.items() if name not in ("type", *_PARAM_FIELDS)}
    layer = LayerParameter(type=_IRREGULAR.get(constant, constant.title().replace("_", "")), **kept)
    for old_name, name in _PARAM_FIELDS.items():
        for index, value in enumerate(fields.get(old_name, ())):
            spec = layer.param[index] if index < len(layer.param) else layer.param.add()
            setattr(spec, name, value)
    return layer
