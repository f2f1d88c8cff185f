"""The memory behind a blob's data or diff.

Until NumPy asks for it, a value is a tensor in whatever form is fastest. NumPy writes cannot be
detected, so from then on one C-order float32 array holds the truth, and every pass reads and
refreshes it.
"""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

from caffe.runtime import settings
from caffe.transfer import to_device

Shape = tuple[int, ...]


def layout(axes: int) -> torch.memory_format:
    return torch.channels_last if axes == 4 else torch.contiguous_format


def to_array(tensor: Tensor) -> np.ndarray:
    """A tensor's values to look at. Unlike `blob.data`, this does not hand the blob out."""
    return tensor.float().cpu().numpy()


class Storage:
    """Holds activations. Its tensors are values: they are replaced, never changed in place, so
    a layer can keep what it read for its backward pass, or pass it on without a copy."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._tensor: Tensor | None = None
        self._array: np.ndarray | None = None

    @property
    def handed_out(self) -> bool:
        return self._array is not None

    @property
    def untouched(self) -> bool:
        """True while it is known to hold zeros only."""
        return self._tensor is None and self._array is None

    def release(self) -> None:
        """Forget a value that is about to be computed again."""
        self._tensor = None

    def array(self, shape: Shape) -> np.ndarray:
        if self._array is None:
            self._array = self._hand_out()
            self._tensor = None
        return self._array[: math.prod(shape)].reshape(shape)

    def _hand_out(self) -> np.ndarray:
        array = np.zeros(self.capacity, np.float32)
        if (tensor := self._tensor) is not None:
            torch.from_numpy(array)[: tensor.numel()].view(tensor.shape).copy_(tensor)
        return array

    def read(self, shape: Shape, on_device: bool = True) -> Tensor:
        """What the host wrote stays there, and is sent to the device for each reader."""
        tensor, count = self._tensor, math.prod(shape)
        if self.handed_out:
            tensor = torch.from_numpy(self.array(shape))
            order = layout(len(shape) if settings.device == "cpu" else 0)
            tensor = tensor.clone(memory_format=order) if on_device else tensor
        elif tensor is None or tensor.numel() < count:
            return torch.zeros(shape, device=settings.device if on_device else "cpu")
        elif tensor.shape != shape:  # Shared with a blob of another shape, or shrunk.
            tensor = tensor.reshape(-1)[:count].view(shape)
        if on_device and not (tensor.is_cpu and settings.device == "cpu"):
            tensor = to_device(tensor, settings.device).contiguous(memory_format=layout(len(shape)))
        return tensor

    def write(self, value: Tensor) -> None:
        if self.handed_out:
            torch.from_numpy(self.array(value.shape)).copy_(value)
        elif value.is_cpu and settings.device != "cpu":
            self._tensor = value  # The device changes the layout far faster.
        else:
            self._tensor = value.contiguous(memory_format=layout(value.ndim))


class ParameterStorage(Storage):
    """Holds a parameter: one C-order float32 tensor, changed in place and then written back."""

    version = 0  # Counts writes, so that what is derived from a parameter can be cached.
    _view: Tensor
    _view_of: object = None

    def release(self) -> None:
        self._tensor = self._view_of = None

    def _hand_out(self) -> np.ndarray:
        if self._tensor is None:
            return np.zeros(self.capacity, np.float32)
        return self._tensor.cpu().numpy()

    def read(self, shape: Shape, on_device: bool = True) -> Tensor:
        if self.handed_out:
            tensor = torch.from_numpy(self.array(shape))
            return to_device(tensor, settings.device) if on_device else tensor
        if self._view_of != (shape, settings.device):
            if self._tensor is None:
                self._tensor = torch.zeros(self.capacity, device=settings.device)
            self._tensor = self._tensor.to(settings.device)
            self._view, self._view_of = (
                self._tensor[: math.prod(shape)].view(shape),
                (shape, settings.device),
            )
        return self._view

    def write(self, value: Tensor) -> None:
        shape = value.shape
        target = torch.from_numpy(self.array(shape)) if self.handed_out else self.read(shape)
        if target is not value and (target.device, target.data_ptr()) != (
            value.device,
            value.data_ptr(),
        ):
            target.copy_(value)
        self.version += 1
