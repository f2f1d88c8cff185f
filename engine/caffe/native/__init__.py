"""Caffe's layer types. Importing a module here adds its types to the registry."""

from __future__ import annotations

from caffe.layer import Layer
from caffe.native import (  # noqa: F401
    activations,
    arithmetic,
    data,
    losses,
    normalization,
    python,
    recurrent,
    shaping,
    weighted,
)
from caffe.native.base import REGISTRY
from caffe.proto.caffe_pb2 import LayerParameter

# Stock Caffe has these types, and the engine does not.
REFUSED_TYPES = ("WindowData",)


def layer_type_list() -> list[str]:
    """Return the name of every layer type that the engine has, in alphabetical order."""
    return sorted(REGISTRY)


def create_layer(spec: LayerParameter) -> Layer:
    """Return a new layer of the type that `spec` names. It is not yet set up."""
    return REGISTRY[spec.type](spec)
