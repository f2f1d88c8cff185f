"""Checking labels, ignoring some, and dividing a loss by how many there are."""

from __future__ import annotations

import math
from collections.abc import Sequence

from torch import Tensor

from caffe.core import shared_batch
from caffe.core.blob import Blob
from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import NativeLayer, canonical_axis
from caffe.proto.caffe_pb2 import AccuracyParameter, LossParameter


def counted_labels(labels: Tensor, options: LossParameter | AccuracyParameter) -> Tensor:
    """Return True for each label that is not the ignore_label, in the labels' own shape."""
    ignored = options.ignore_label if options.HasField("ignore_label") else math.inf
    return labels.trunc() != ignored


class LabelLayout:
    """How labels line up with scores whose classes lie along `axis`.

    The axes before that one are taken together as `outer`, and those after it as `inner`. So the
    scores are outer x classes x inner, and there is one label for each outer and inner index.
    """

    def __init__(
        self, scores: Shape, labels: Shape, axis: int, options: LossParameter | AccuracyParameter
    ) -> None:
        axis = canonical_axis(axis, scores)
        self.outer = math.prod(scores[:axis])
        self.classes = scores[axis]
        self.inner = math.prod(scores[axis + 1 :])
        self.options = options
        if math.prod(labels) != self.outer * self.inner:
            raise CaffeError(
                f"scores of shape {scores} need {self.outer * self.inner} labels, "
                f"but its second bottom is {labels}"
            )

    def scores(self, x: Tensor) -> Tensor:
        """Return the scores as outer x classes x inner."""
        return x.reshape(self.outer, self.classes, self.inner)

    def check(self, blob: Blob) -> None:
        """Raise a CaffeError for a label that is neither a class nor ignored.

        This runs on the host, where a data layer's labels still are. Labels that a GPU has computed
        are left to its own index checks, since fetching them would make it wait.
        """
        labels = blob.data_storage.read(blob.shape, on_device=False)
        if not labels.is_cpu:
            return
        in_range = (labels > -1) & (labels < self.classes)  # Caffe drops a label's fraction.
        wrong = counted_labels(labels, self.options) & ~in_range
        if wrong.any():
            raise CaffeError(
                f"got label {labels[wrong][0]:g}, but there are {self.classes} classes. Labels "
                f"must run from 0 to {self.classes - 1}: renumber them, or raise num_output."
            )

    def read(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the class indices (0 where ignored) and which count, both outer x 1 x inner."""
        labels = labels.detach().reshape(self.outer, 1, self.inner)
        counted = counted_labels(labels, self.options)
        indices = (labels * counted).long()
        return indices, counted


class LabelledLayer(NativeLayer):
    """A layer whose first bottom holds scores, and whose second holds the right classes."""

    label_layout: LabelLayout

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        self.label_layout.check(bottom[1])
        super().forward(bottom, top)


def normalizer(options: LossParameter, default: int, outer: int, counted: Tensor) -> Tensor | int:
    """Return what a summed loss is divided by.

    `default` is the layer's normalization where the options name none, `outer` is its batch size,
    and `counted` says of each label whether it counts.
    """
    mode = default
    if options.HasField("normalization"):
        mode = options.normalization
    elif options.HasField("normalize"):
        mode = LossParameter.VALID if options.normalize else LossParameter.BATCH_SIZE

    if mode == LossParameter.VALID:
        return _valid_count(options, counted)
    if mode == LossParameter.FULL:
        return max(counted.numel(), 1)
    if mode == LossParameter.BATCH_SIZE:
        return max(outer, 1)
    return 1


def _valid_count(options: LossParameter, counted: Tensor) -> Tensor:
    count = counted.sum()
    if not options.HasField("ignore_label"):
        return count.clamp_min(1)
    # The ranks' gradients are averaged, so each divides by the average of their counts.
    counts = shared_batch.of_each_rank(count)
    return counts.sum().clamp_min(1) / len(counts)
