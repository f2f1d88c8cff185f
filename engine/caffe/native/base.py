"""What the built-in layers share. A layer type supplies shapes and a function over tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, TypeVar

import torch
from torch import Tensor

from caffe.core.blob import Blob, Parameter
from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.layer import Layer
from caffe.native.fillers import fill
from caffe.proto.caffe_pb2 import FillerParameter, LayerParameter
from caffe.runtime import precision_in_use

Factory = Callable[[LayerParameter], Layer]
Gradients = Sequence[Tensor | None]
L = TypeVar("L", bound=type[Layer])

REGISTRY: dict[str, Factory] = {}
MANY = 1 << 30  # As the most bottoms or tops of a layer, this means that there is no limit.


def register(layer_type: L) -> L:
    """Make a class available to prototxts, as the layer type of its own name."""
    REGISTRY[layer_type.__name__] = layer_type
    return layer_type


def canonical_axis(axis: int, shape: Shape) -> int:
    """Return the axis counted from the first. A negative one counts from the end of `shape`."""
    if not -len(shape) <= axis < len(shape):
        raise CaffeError(f"axis {axis} is out of range for a bottom of shape {shape}")
    return axis % len(shape)


def require_equal_shapes(shapes: Sequence[Shape]) -> None:
    """Raise a CaffeError unless all bottoms have the same shape."""
    if len(set(shapes)) > 1:
        raise CaffeError(f"its bottoms must have one shape, but have {list(shapes)}")


def per_channel(values: Tensor, like: Tensor) -> Tensor:
    """Shape one value per channel so that it broadcasts over samples x channels x any others."""
    trailing_ones = [1] * (like.ndim - 2)
    return values.reshape(-1, *trailing_ones)


def _require_count(kind: str, count: int, allowed: tuple[int, int]) -> None:
    least, most = allowed
    if least <= count <= most:
        return
    if least == most:
        takes = str(least)
    elif most == MANY:
        takes = f"{least} or more"
    else:
        takes = f"{least} to {most}"
    raise CaffeError(f"has {count} {kind}, but takes {takes}")


class NativeLayer(Layer):
    """A layer with a hand-written backward pass. Its inputs are its bottoms, then its parameters.

    A subclass supplies `compute` and `gradients`, and where needed `prepare` and `shapes`. It
    describes itself through these class attributes:

    - `bottom_count` and `top_count` are the least and the most that it takes.
    - `label_bottoms` are the positions of bottoms that have no gradient, even if one is forced.
    - `is_loss` means that its first top has loss weight 1 by default, and needs no name.
    - `guards_labels` means that a loss refuses to run backward if its labels need a gradient.
    - `precision` applies under `-precision bf16`. A "reduced" layer casts its inputs to bfloat16,
      an "any" layer takes them as they come, and a "float32" layer casts them back.
    """

    bottom_count: ClassVar[tuple[int, int]] = (1, 1)
    top_count: ClassVar[tuple[int, int]] = (1, 1)
    label_bottoms: ClassVar[Sequence[int]] = ()
    is_loss: ClassVar[bool] = False
    guards_labels: ClassVar[bool] = True
    precision: ClassVar[Literal["reduced", "any", "float32"]] = "float32"

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.spec = spec
        self.needs_gradient: list[bool] = []  # The net fills this in, with a flag for each input.
        self._inputs: list[Tensor] | None = None
        self._bottom_shapes: list[Shape] | None = None
        self.top_shapes: Sequence[Shape] = ()

    def prepare(self, *shapes: Shape) -> None:
        """Read the options and add parameters, given the bottoms' first shapes."""

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        """Return the tops' shapes. This runs whenever those of the bottoms change."""
        return shapes[:1]

    def compute(self, *inputs: Any, **kwargs: Any) -> Any:
        """Return the top, or a sequence of tops. Each is then given the shape from `shapes`."""
        raise NotImplementedError

    def gradients(self, *top_diffs: Any, **kwargs: Any) -> Gradients:
        """Return the gradient of each input, given the diff of each top.

        An entry is None if it is not needed, or has already been added to the parameter's diff.
        Such entries may be left off the end.
        """
        raise NotImplementedError

    def add_parameter(self, shape: Sequence[int], filler: FillerParameter) -> None:
        """Append a parameter of this shape to `blobs`, with its first values from the filler."""
        blob = Parameter(*shape)
        blob.data_tensor = fill(blob.data_tensor, filler)
        self.blobs.append(blob)

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        _require_count("bottoms", len(bottom), self.bottom_count)
        _require_count("tops", len(top), self.top_count)
        self.prepare(*(blob.shape for blob in bottom))

    def reshape(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        shapes = [blob.shape for blob in bottom]
        if shapes != self._bottom_shapes:
            self.top_shapes = self.shapes(*shapes)
            self._bottom_shapes = shapes
        for blob, source, shape in zip(top, bottom, self.top_shapes, strict=False):
            if blob is source and shape != blob.shape:
                raise CaffeError("changes the shape, so it cannot run in place; rename its top")
        for blob, shape in zip(top, self.top_shapes, strict=False):
            blob.reshape(*shape)

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        outputs = self.run([blob.data_tensor for blob in bottom])
        for blob, value in zip(top, outputs, strict=False):
            blob.data_tensor = value

    def run(self, bottoms: list[Tensor]) -> Sequence[Tensor]:
        """Return the tops for these bottoms, and keep what the backward pass will need."""
        inputs = self.cast([*bottoms, *(blob.data_tensor for blob in self.blobs)])
        self._inputs = inputs if any(self.needs_gradient) else None
        return self._outputs(inputs)

    def rehearse(self, bottoms: list[Tensor]) -> None:
        """Keep what the backward pass needs for these bottoms, and change no blob."""
        self.run(bottoms)

    def _outputs(self, inputs: list[Tensor]) -> Sequence[Tensor]:
        outputs = self.compute(*inputs)
        return (outputs,) if isinstance(outputs, Tensor) else outputs

    def cast(self, inputs: list[Tensor]) -> list[Tensor]:
        """Return the inputs in the precision that this layer computes in."""
        if precision_in_use() == "float32" or self.precision == "any":
            return inputs
        dtype = torch.bfloat16 if self.precision == "reduced" else torch.float32
        return [value.to(dtype) for value in inputs]

    def forget(self) -> None:
        """Let go of what the forward pass kept for the backward pass."""
        self._inputs = None

    def release(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        """Let go of the last pass's tensors."""
        self.forget()
        if not bottom:
            return  # The tops of an input layer may have been filled by the caller.
        sources = [blob.data_storage for blob in bottom]
        for blob in top:
            if blob.data_storage not in sources:
                blob.data_storage.release()

    @property
    def inputs(self) -> list[Tensor]:
        """The bottoms and parameters, as they were in the last forward pass."""
        if self._inputs is None:
            raise CaffeError("has no forward pass to go back through")
        return self._inputs

    def backward(
        self, top: Sequence[Blob], propagate_down: Sequence[bool], bottom: Sequence[Blob]
    ) -> None:
        if not any(self.needs_gradient):
            return
        if self.is_loss and self.guards_labels and self._label_needs_gradient():
            raise CaffeError(
                "cannot send a gradient to its labels. Give it a `propagate_down` for each bottom, "
                "which is false for the labels."
            )
        if self._inputs is None:  # As in Caffe, a backward pass needs no forward pass before it.
            self.rehearse([blob.data_tensor for blob in bottom])
        gradients = self.gradients(*(blob.diff_tensor for blob in top))
        for blob, down, gradient in zip(bottom, propagate_down, gradients, strict=False):
            if down and gradient is not None:
                blob.diff_tensor = gradient
        self.add_to_parameter_diffs(gradients[len(bottom) :])

    def _label_needs_gradient(self) -> bool:
        return any(
            needed for slot, needed in enumerate(self.needs_gradient) if slot in self.label_bottoms
        )

    def add_to_parameter_diffs(self, gradients: Gradients) -> None:
        """Add each gradient that is not None to the diff of the parameter in its position."""
        for blob, gradient in zip(self.blobs, gradients, strict=False):
            if gradient is not None:
                blob.diff_tensor += gradient.reshape(blob.shape)


class AutogradLayer(NativeLayer):
    """A layer whose backward pass comes from autograd, on a graph that ends at its own inputs."""

    def run(self, bottoms: list[Tensor]) -> Sequence[Tensor]:
        if not any(self.needs_gradient):
            return super().run(bottoms)
        inputs = self.cast([*bottoms, *(blob.data_tensor for blob in self.blobs)])
        # `.data`, unlike `detach`, lets the solver update a parameter that the graph still holds.
        self._inputs = [
            value.data.requires_grad_(needed)
            for value, needed in zip(inputs, self.needs_gradient, strict=True)
        ]
        with torch.enable_grad():
            self._recorded = self._outputs(self._inputs)
        return [output.detach() for output in self._recorded]

    def forget(self) -> None:
        super().forget()
        self._recorded = ()

    def gradients(self, *top_diffs: Tensor) -> Gradients:
        sources = [value for value in self.inputs if value.requires_grad]
        outputs = []
        diffs = []
        for output, diff in zip(self._recorded, top_diffs, strict=False):
            if output.requires_grad:
                outputs.append(output)
                diffs.append(diff.reshape(output.shape))
        if not outputs:  # The layer is a step function, such as Threshold.
            return [torch.zeros_like(x) if x.requires_grad else None for x in self.inputs]
        # The graph is kept because scripts run several backward passes after one forward.
        found = torch.autograd.grad(
            outputs, sources, diffs, retain_graph=True, materialize_grads=True
        )
        remaining = iter(found)
        return [next(remaining) if value.requires_grad else None for value in self.inputs]
