"""The base of the layers that can run a trained net, but not train one."""

from __future__ import annotations

from typing import Sequence

from caffe_layers.base import Blobs, FaceLayer
from face_io.errors import InputError


class InferenceLayer(FaceLayer):
    """A layer with no gradient, which says so when it is asked for one."""

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if any(propagate_down) or len(self.blobs):
            raise InputError(
                "is for inference only, so no gradient can pass through it. Train this net with "
                "the fork that it was written for, or freeze this layer and all before it."
            )
