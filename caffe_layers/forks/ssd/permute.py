"""The Permute layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

from array_api_compat import array_namespace

from caffe_layers.base import Blobs, copy_of, data, set_data
from caffe_layers.forks.ssd.inference import InferenceLayer
from face_io.errors import InputError


@dataclass(frozen=True)
class PermuteOptions:
    """The axes that come first in the top. The others follow in their own order."""

    order: Tuple[int, ...] = ()

    def full_order(self, axes: int) -> tuple[int, ...]:
        """The bottom's axis for each of the top's."""
        order = (*self.order, *(axis for axis in range(axes) if axis not in self.order))
        if sorted(order) != list(range(axes)):
            raise InputError(
                f"order is {list(self.order)}, but must name axes from 0 to {axes - 1}, each once"
            )
        return order


class Permute(InferenceLayer):
    """Puts the axes of its bottom in another order."""

    bottoms = ("x",)
    tops = ("y",)
    options_type = PermuteOptions

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape = tuple(bottom[0].shape)
        self._order = self.options.full_order(len(shape))
        top[0].reshape(*(shape[axis] for axis in self._order))

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        x = data(bottom[0])
        set_data(top[0], copy_of(array_namespace(x).permute_dims(x, self._order)))
