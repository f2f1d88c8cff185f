"""A blob: a shape, with data and a diff of that shape."""

from __future__ import annotations

import math
import operator

import numpy as np
from torch import Tensor

from caffe.core.storage import ParameterStorage, Shape, Storage, to_array
from caffe.errors import CaffeError
from caffe.runtime import settings
from caffe.transfer import host_copy


class Blob:
    """An array of values (`data`) and one of their gradients (`diff`), both of the blob's shape.

    `data` and `diff` are pycaffe's float32 NumPy arrays, which scripts read and write in place::

        net.blobs["data"].reshape(8, 3, 112, 96)
        net.blobs["data"].data[...] = images

    `data_tensor` and `diff_tensor` are the engine's own way in, and cost no copy. Assign to them,
    and never change an activation's tensor in place.
    """

    _storage_type = Storage

    def __init__(self, *shape: int) -> None:
        self.data_storage = self._storage_type(0)
        self.diff_storage = self._storage_type(0)
        self._shape: Shape = (0,)
        self.reshape(*shape)

    def reshape(self, *shape: int) -> None:
        """Change the shape. Arrays that were handed out stay live unless the blob grows."""
        shape = tuple(map(operator.index, shape))
        if shape == self._shape:
            return
        if any(size < 0 for size in shape):
            raise CaffeError(f"a blob cannot have the shape {shape}")
        self._shape = shape
        # As in Caffe, memory is replaced only when the blob outgrows it.
        if self.count > self.data_storage.capacity:
            self.data_storage = self._storage_type(self.count)
        if self.count > self.diff_storage.capacity:
            self.diff_storage = self._storage_type(self.count)

    @property
    def shape(self) -> Shape:
        """The size of each axis. A scalar, such as a loss, has no axes."""
        return self._shape

    @property
    def count(self) -> int:
        """The number of elements."""
        return math.prod(self._shape)

    def _size(self, axis: int) -> int:
        return self._shape[axis] if axis < len(self._shape) else 1

    @property
    def num(self) -> int:
        """The size of axis 0, or 1 if the blob has no such axis."""
        return self._size(0)

    @property
    def channels(self) -> int:
        """The size of axis 1, or 1 if the blob has no such axis."""
        return self._size(1)

    @property
    def height(self) -> int:
        """The size of axis 2, or 1 if the blob has no such axis."""
        return self._size(2)

    @property
    def width(self) -> int:
        """The size of axis 3, or 1 if the blob has no such axis."""
        return self._size(3)

    @property
    def data(self) -> np.ndarray:
        """The values, as an array that every later pass reads and refreshes."""
        return self.data_storage.array(self._shape)

    @property
    def diff(self) -> np.ndarray:
        """The gradients, as an array that every later pass reads and refreshes."""
        return self.diff_storage.array(self._shape)

    @property
    def host_data(self) -> np.ndarray:
        """The values, as an array that must not be written to.

        Unlike `data`, this does not slow later passes. If the values came from the host, as labels
        do, it makes no GPU wait either.
        """
        return to_array(self.data_storage.read(self._shape, on_device=False))

    @property
    def host_diff(self) -> np.ndarray:
        """The gradients, in the same way as `host_data`."""
        return to_array(self.diff_storage.read(self._shape, on_device=False))

    @property
    def data_tensor(self) -> Tensor:
        """The values, as a tensor on the current device."""
        return self.data_storage.read(self._shape)

    @data_tensor.setter
    def data_tensor(self, value: Tensor | np.ndarray) -> None:
        self.data_storage.write(self._shaped(value))

    @property
    def diff_tensor(self) -> Tensor:
        """The gradients, as a tensor on the current device."""
        return self.diff_storage.read(self._shape)

    @diff_tensor.setter
    def diff_tensor(self, value: Tensor | np.ndarray) -> None:
        self.diff_storage.write(self._shaped(value))

    def clear_diff(self) -> None:
        """Zero a parameter's diff in place. One that was never used still takes no memory."""
        if not self.diff_storage.untouched:
            self.diff_tensor = self.diff_tensor.zero_()

    def _shaped(self, value: Tensor | np.ndarray) -> Tensor:
        # An array is copied, since its owner may go on to change it.
        tensor = value if isinstance(value, Tensor) else host_copy(value, settings.device)
        return tensor if tensor.shape == self._shape else tensor.reshape(self._shape)


class Parameter(Blob):
    """A layer's own blob. Its tensors are float32 and may be changed in place, as with `+=`."""

    _storage_type = ParameterStorage
    data_storage: ParameterStorage
