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
    """Return the fastest order in memory for an activation with this many axes."""
    return torch.channels_last if axes == 4 else torch.contiguous_format


def to_array(tensor: Tensor) -> np.ndarray:
    """Return a tensor's values as a float32 array, which may share its memory."""
    return tensor.float().cpu().numpy()


class Storage:
    """Holds an activation of up to `capacity` elements.

    Its tensors are replaced, never changed in place. So a layer can keep what it read for its
    backward pass, or pass it on without a copy.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._tensor: Tensor | None = None
        self._array: np.ndarray | None = None

    @property
    def handed_out(self) -> bool:
        """Whether NumPy has been given the memory, and so may write to it at any time."""
        return self._array is not None

    @property
    def untouched(self) -> bool:
        """Whether the storage is known to hold zeros only."""
        return self._tensor is None and self._array is None

    def release(self) -> None:
        """Forget a value that is about to be computed again."""
        self._tensor = None

    def array(self, shape: Shape) -> np.ndarray:
        """Hand the memory out, as a C-order float32 array of that shape."""
        if self._array is None:
            self._array = self._make_array()
            self._tensor = None
        return self._array[: math.prod(shape)].reshape(shape)

    def adopt(self, array: np.ndarray) -> None:
        """Use a writable C-order float32 array as the memory, as if it had been handed out."""
        self.capacity = array.size
        self._array = array.reshape(-1)
        self._tensor = None

    def _make_array(self) -> np.ndarray:
        array = np.zeros(self.capacity, np.float32)
        tensor = self._tensor
        if tensor is not None:
            used_part = torch.from_numpy(array)[: tensor.numel()]
            used_part.view(tensor.shape).copy_(tensor)
        return array

    def read(self, shape: Shape, on_device: bool = True) -> Tensor:
        """Return the value as a tensor: on the current device, or else wherever it now is.

        What the host wrote stays on the host, and is sent to the device for each reader.
        """
        tensor = self._tensor
        count = math.prod(shape)
        if self.handed_out:
            tensor = torch.from_numpy(self.array(shape))
            if on_device:
                # The reader may keep the tensor, so it gets a copy that NumPy cannot change.
                order = layout(len(shape)) if settings.device == "cpu" else torch.contiguous_format
                tensor = tensor.clone(memory_format=order)
        elif tensor is None or tensor.numel() < count:
            return torch.zeros(shape, device=settings.device if on_device else "cpu")
        elif tensor.shape != shape:
            # The blob has shrunk, or shares this storage with a blob of another shape.
            tensor = tensor.reshape(-1)[:count].view(shape)
        if on_device and not (tensor.is_cpu and settings.device == "cpu"):
            tensor = to_device(tensor, settings.device)
            tensor = tensor.contiguous(memory_format=layout(len(shape)))
        return tensor

    def write(self, value: Tensor) -> None:
        """Replace the value. The caller must not change the tensor afterwards."""
        if self.handed_out:
            torch.from_numpy(self.array(value.shape)).copy_(value)
        elif value.is_cpu and settings.device != "cpu":
            self._tensor = value  # The device changes the layout far faster.
        else:
            self._tensor = value.contiguous(memory_format=layout(value.ndim))


class ParameterStorage(Storage):
    """Holds a parameter: one C-order float32 tensor, changed in place and then written back."""

    version = 0  # This counts writes, so that what is derived from a parameter can be cached.
    _view: Tensor  # This is the flat tensor in the shape that was last read.
    _view_key: tuple[Shape, str] | None = None  # This is that view's shape and device.

    def release(self) -> None:
        self._tensor = None
        self._view_key = None

    def _make_array(self) -> np.ndarray:
        if self._tensor is None:
            return np.zeros(self.capacity, np.float32)
        return self._tensor.cpu().numpy()

    def read(self, shape: Shape, on_device: bool = True) -> Tensor:
        if self.handed_out:
            tensor = torch.from_numpy(self.array(shape))
            return to_device(tensor, settings.device) if on_device else tensor
        view_key = (shape, settings.device)
        if view_key != self._view_key:
            if self._tensor is None:
                self._tensor = torch.zeros(self.capacity, device=settings.device)
            self._tensor = self._tensor.to(settings.device)
            self._view = self._tensor[: math.prod(shape)].view(shape)
            self._view_key = view_key
        return self._view

    def write(self, value: Tensor) -> None:
        """Copy the value in, unless it is this parameter's own memory, changed in place."""
        shape = value.shape
        target = torch.from_numpy(self.array(shape)) if self.handed_out else self.read(shape)
        is_in_place = target is value or (
            target.device == value.device and target.data_ptr() == value.data_ptr()
        )
        if not is_in_place:
            target.copy_(value)
        self.version += 1
