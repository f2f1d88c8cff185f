"""pycaffe's wrappers of C++ vectors. Here each is a list, and only its name sets it apart."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from caffe.core.blob import Blob


class BlobVec(list["Blob"]):
    """A layer's parameters, or a net's blobs."""

    def add_blob(self, *shape: int) -> None:
        """Add a parameter of this shape, filled with zeros."""
        from caffe.core.blob import Parameter  # This imports PyTorch.

        self.append(Parameter(*shape))


class RawBlobVec(list["Blob"]):
    """A layer's bottoms or its tops."""


class BoolVec(list[bool]):
    """For each of a layer's bottoms, whether it needs a gradient."""


class DtypeVec(list[float]):
    """The loss weights of a net's blobs."""


class IntVec(list[int]):
    """Positions among a net's blobs."""


class StringVec(list[str]):
    """The names of a net's layers or blobs."""


class LayerVec(list[Any]):
    """A net's layers."""


class NetVec(list[Any]):
    """A solver's test nets."""
