"""A net's layers and blobs, in one form for both Caffes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Callable, Mapping, Sequence

# NumPy's or PyTorch's, in float32. This package uses only the methods that both have.
Array = Any


@dataclass(frozen=True, eq=False)
class Layer:
    """A layer as it runs, so Split layers count. `blobs` are its parameters.

    `spec` is its message in the prototxt, or None if it has none.
    """

    name: str
    type: str
    bottoms: Sequence[str]
    tops: Sequence[str]
    loss_weights: Sequence[float]
    blobs: Sequence[Any]
    spec: Any

    @property
    def has_matrix(self) -> bool:
        """Whether it has weights that mix its inputs, as a convolution or a classifier has."""
        return bool(self.blobs) and len(self.blobs[0].shape) >= 2


def unnamed_loss(layer_name: str) -> str:
    """Return a name for the top of a loss whose prototxt gives it none."""
    return f"{layer_name} (automatic)"


class NetView:
    """The layers in order, and the blobs by name. `read` gives any blob's data as an array."""

    def __init__(
        self, layers: Sequence[Layer], blobs: Mapping[str, Any], read: Callable[[Any], Array]
    ) -> None:
        self.layers = layers
        self.read = read
        self._blobs = blobs
        self.layer_named = {layer.name: layer for layer in layers}
        # A blob's first writer makes it, and the others work on it in place.
        self.writers: dict[str, list[Layer]] = {}
        for layer in layers:
            for top in layer.tops:
                self.writers.setdefault(top, []).append(layer)

    def values(self, blob: str) -> Array:
        """Return the blob's data, which must not be changed."""
        return self.read(self._blobs[blob])

    def rows(self, blob: str) -> Array:
        """Return the blob's data with a row for each image."""
        return self.values(blob).reshape(self.batch_size(blob), -1)

    def shape(self, blob: str) -> tuple[int, ...]:
        """Return the size of each axis."""
        return tuple(self._blobs[blob].shape)

    def count(self, blob: str) -> int:
        """Return the number of elements."""
        return math.prod(self.shape(blob))

    def batch_size(self, blob: str) -> int:
        """Return the size of the first axis, which is 1 for a scalar."""
        return math.prod(self.shape(blob)[:1])

    def unsplit(self, blob: str) -> str:
        """Return the name that the prototxt has for a blob, which a Split layer may have copied."""
        while self.writers[blob][0].type == "Split":
            blob = self.writers[blob][0].bottoms[0]
        return blob

    def upstream(self, blob: str) -> list[Layer]:
        """Return the layers that the blob depends on, in order."""
        needed = {blob}
        found = []
        for layer in reversed(self.layers):
            if needed.intersection(layer.tops):
                needed.update(layer.bottoms)
                found.append(layer)
        return found[::-1]
