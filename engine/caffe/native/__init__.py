"""Caffe's layer types. Importing a module here adds its types to the registry."""

from __future__ import annotations

from caffe.errors import CaffeError
from caffe.layer import Layer
from caffe.native import (  # noqa: F401
    activations,
    batch_norm,
    classification,
    convolution,
    eltwise,
    inner_product,
    inputs,
    pooling,
    python,
    scale,
    shaping,
)
from caffe.native.base import REGISTRY
from caffe.proto.caffe_pb2 import LayerParameter


def layer_type_list() -> list[str]:
    return sorted(REGISTRY)


def create_layer(spec: LayerParameter) -> Layer:
    if spec.type not in REGISTRY:
        raise CaffeError(f"unknown layer type. The known ones are {', '.join(layer_type_list())}.")
    return REGISTRY[spec.type](spec)
