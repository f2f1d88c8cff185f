"""`caffe.Layer`: the four methods that the net calls, on Python layers and native ones alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from caffe.core.vectors import BlobVec

if TYPE_CHECKING:
    from caffe.core.blob import Blob
    from caffe.proto.caffe_pb2 import LayerParameter


class Layer:
    """The base class of every layer. A subclass is used in a prototxt through `type: "Python"`.

    `bottom` holds the layer's input blobs and `top` its output blobs. `self.blobs` holds its
    parameters, `self.param_str` the text of that field in `python_param`, and `self.phase` either
    TRAIN or TEST. For example::

        class Double(caffe.Layer):
            def reshape(self, bottom, top):
                top[0].reshape(*bottom[0].shape)

            def forward(self, bottom, top):
                top[0].data[...] = 2 * bottom[0].data

            def backward(self, top, propagate_down, bottom):
                if propagate_down[0]:
                    bottom[0].diff[...] = 2 * top[0].diff
    """

    def __init__(self, spec: LayerParameter) -> None:
        self.blobs = BlobVec()
        self.type = spec.type
        self.phase: int = spec.phase
        self.param_str = spec.python_param.param_str

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        """Check the options and add parameters. Runs once."""

    def reshape(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        """Shape the tops. Runs after `setup` and before every `forward`."""

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        """Fill the tops."""

    def backward(
        self, top: Sequence[Blob], propagate_down: Sequence[bool], bottom: Sequence[Blob]
    ) -> None:
        """Overwrite the diffs of the bottoms that are asked for; add to the parameters' diffs."""

    def notes_for_caffemodel(self) -> list[bytes]:
        """Return notes to keep at the end of saved weights. Stock Caffe never calls this."""
        return []
