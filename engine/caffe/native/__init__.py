"""Caffe's layer types. Importing a module here adds its types to the registry."""

from __future__ import annotations

import re

from caffe.errors import FORK_HINT, CaffeError
from caffe.layer import Layer
from caffe.native import (  # noqa: F401
    activations,
    arithmetic,
    data,
    losses,
    normalization,
    python,
    shaping,
    weighted,
)
from caffe.native.base import REGISTRY
from caffe.proto.caffe_pb2 import LayerParameter

REFUSED_TYPES = ("LSTM", "LSTMUnit", "RNN", "WindowData")


def layer_type_list() -> list[str]:
    return sorted(REGISTRY)


def create_layer(spec: LayerParameter) -> Layer:
    if spec.type in REGISTRY:
        return REGISTRY[spec.type](spec)
    clue = rf"type\s*:\s*[\"']{re.escape(spec.type)}[\"']"
    if spec.type in REFUSED_TYPES:
        raise CaffeError(f"{spec.type} is not supported; this net needs stock Caffe", clue)
    raise CaffeError(f"unknown layer type. {FORK_HINT}", clue)
