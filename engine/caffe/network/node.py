"""A layer in its place in a net."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import torch

from caffe.core.blob import Blob
from caffe.errors import located
from caffe.layer import Layer
from caffe.native.base import NativeLayer
from caffe.proto.caffe_pb2 import LayerParameter, ParamSpec


def describe(spec: LayerParameter) -> str:
    """Return the words by which an error message refers to a layer."""
    return f"layer '{spec.name}' ({spec.type})"


@dataclass(eq=False)
class Node:
    """A layer with its blobs. Its methods call the layer's, and put its name into any error.

    `loss_weights` has an entry for each top, and `propagate_down` one for each bottom.
    """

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
        self.naming_errors = located(self.place, self.name)

    def param_spec(self, index: int) -> ParamSpec:
        """Return the `param` entry for that blob of the layer, or the defaults if it has none."""
        return self.spec.param[index] if index < len(self.spec.param) else ParamSpec()

    def learned_blobs(self) -> list[bool]:
        """Return for each of the layer's blobs whether the solver changes it."""
        return [self.param_spec(index).lr_mult != 0 for index in range(len(self.layer.blobs))]

    def setup(self) -> None:
        """Set the layer up and shape its tops. As in Caffe, a loss's diff holds its weight."""
        with self.naming_errors:
            self.layer.setup(self.bottom, self.top)
        self.reshape()
        for blob, weight in zip(self.top, self.loss_weights, strict=True):
            if weight:
                blob.diff_tensor = torch.full(blob.shape, weight)

    def reshape(self) -> None:
        """Shape the tops for the bottoms as they are now."""
        with self.naming_errors:
            self.layer.reshape(self.bottom, self.top)

    def release(self) -> None:
        """Let go of the tensors that the next forward and backward pass will compute again."""
        if isinstance(self.layer, NativeLayer):
            self.layer.release(self.bottom, self.top)
        for blob in self.filled_bottoms:
            blob.diff_storage.release()

    @cached_property
    def filled_bottoms(self) -> list[Blob]:
        """The bottoms whose diffs the backward pass fills afresh."""
        pairs = zip(self.bottom, self.propagate_down, strict=True)
        return [blob for blob, down in pairs if down and blob not in self.top]

    def forward(self) -> None:
        """Shape the tops, and fill them."""
        with self.naming_errors:
            self.layer.reshape(self.bottom, self.top)
            self.layer.forward(self.bottom, self.top)

    def backward(self) -> None:
        """Run the layer's backward pass, if anything depends on it."""
        if self.needs_backward:
            with self.naming_errors:
                self.layer.backward(self.top, self.propagate_down, self.bottom)
