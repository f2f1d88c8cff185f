"""Layers that copy, join, cut or reshape blobs."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import torch

from caffe.core.blob import Blob
from caffe.native.base import MANY, NativeLayer, register


@register
class Split(NativeLayer):
    """Its tops share the bottom's data, as in Caffe, and each has a diff of its own."""

    top_count = (1, MANY)

    def reshape(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        for blob in top:
            blob.reshape(*bottom[0].shape)
            blob.data_storage = bottom[0].data_storage

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        pass

    def backward(
        self, top: Sequence[Blob], propagate_down: Sequence[bool], bottom: Sequence[Blob]
    ) -> None:
        if propagate_down[0]:
            written = [blob for blob in top if not blob.diff_storage.untouched] or top[:1]
            diffs = (blob.diff_tensor for blob in written)
            bottom[0].diff_tensor = functools.reduce(torch.add, diffs)


@register
class Silence(NativeLayer):
    """Keeps its bottoms from becoming outputs of the net."""

    bottom_count = (1, MANY)
    top_count = (0, 0)

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        pass

    def backward(
        self, top: Sequence[Blob], propagate_down: Sequence[bool], bottom: Sequence[Blob]
    ) -> None:
        for blob, down in zip(bottom, propagate_down, strict=True):
            if down:
                blob.diff_tensor = torch.zeros(blob.shape)
