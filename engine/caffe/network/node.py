"""A layer in its place in a net."""

from __future__ import annotations

from dataclasses import dataclass, field

import torch

from caffe.core.blob import Blob
from caffe.errors import located
from caffe.layer import Layer
from caffe.native.base import NativeLayer
from caffe.proto.caffe_pb2 import LayerParameter, ParamSpec


def describe(spec: LayerParameter) -> str:
    return f"layer '{spec.name}' ({spec.type})"


@dataclass(eq=False)
class Node:
    spec: LayerParameter
    layer: Layer
    bottom: list[Blob]
    top: list[Blob]
    loss_weights: list[float]
    needs_backward: bool = False
    propagate_down: list[bool] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.spec.name
        self.place = describe(self.spec)

    def param_spec(self, index: int) -> ParamSpec:
        return self.spec.param[index] if index < len(self.spec.param) else ParamSpec()

    def setup(self) -> None:
        with located(self.place):
            self.layer.setup(self.bottom, self.top)
        self.reshape()
        for blob, weight in zip(self.top, self.loss_weights, strict=True):
            if weight:
                blob.diff_tensor = torch.full(blob.shape, weight)

    def reshape(self) -> None:
        with located(self.place):
            self.layer.reshape(self.bottom, self.top)

    def release(self) -> None:
        if isinstance(self.layer, NativeLayer):
            self.layer.release(self.bottom, self.top)
        for blob, down in zip(self.bottom, self.propagate_down, strict=True):
            if down and blob not in self.top:
                blob.diff_storage.release()

    def forward(self) -> None:
        with located(self.place):
            self.layer.reshape(self.bottom, self.top)
            self.layer.forward(self.bottom, self.top)

    def backward(self) -> None:
        if self.needs_backward:
            with located(self.place):
                self.layer.backward(self.top, self.propagate_down, self.bottom)
