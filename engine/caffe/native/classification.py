"""Softmax, its loss, and accuracy."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, Gradients, NativeLayer, canonical_axis, register
from caffe.proto.caffe_pb2 import AccuracyParameter, LossParameter

# Caffe floors a probability at the smallest normal float: a sample's loss is at most 87.3365.
_LARGEST_LOG_LOSS = -math.log(torch.finfo(torch.float32).tiny)


class Labels:
    """Scores as outer x classes x inner, with one checked label for each outer and inner index."""

    def __init__(
        self, scores: Shape, labels: Shape, axis: int, options: LossParameter | AccuracyParameter
    ) -> None:
        axis = canonical_axis(axis, scores)
        self.outer, self.inner = math.prod(scores[:axis]), math.prod(scores[axis + 1 :])
        self.classes = scores[axis]
        self.ignored = options.ignore_label if options.HasField("ignore_label") else None
        if math.prod(labels) != self.outer * self.inner:
            raise CaffeError(
                f"scores of shape {scores} need {self.outer * self.inner} labels, "
                f"but its second bottom is {labels}"
            )

    def scores(self, x: Tensor) -> Tensor:
        return x.reshape(self.outer, self.classes, self.inner)

    def read(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Class indices (0 where ignored) and which of them count, both outer x 1 x inner."""
        labels = labels.reshape(self.outer, 1, self.inner).trunc()
        counted = labels != (math.inf if self.ignored is None else self.ignored)
        wrong = counted & ~((labels >= 0) & (labels < self.classes))
        if wrong.any():
            raise CaffeError(
                f"got label {labels[wrong][0]:g}, but there are {self.classes} classes. Labels "
                f"must run from 0 to {self.classes - 1}: renumber them, or raise num_output."
            )
        return (labels * counted).long(), counted


def normalizer(options: LossParameter, default: int, outer: int, counted: Tensor) -> Tensor | int:
    """What a summed loss is divided by."""
    mode = default
    if options.HasField("normalization"):
        mode = options.normalization
    elif options.HasField("normalize"):
        mode = LossParameter.VALID if options.normalize else LossParameter.BATCH_SIZE
    if mode == LossParameter.VALID:
        return counted.sum().clamp_min(1)
    sizes: dict[int, int] = {LossParameter.FULL: counted.numel(), LossParameter.BATCH_SIZE: outer}
    return max(sizes.get(mode, 1), 1)


def refuse_label_gradient(layer: NativeLayer) -> None:
    if any(layer.wanted[slot] for slot in layer.label_bottoms):
        raise CaffeError(
            "cannot send a gradient to its labels. If they come from a layer with a blob, "
            "such as FaceData, give that layer `param { lr_mult: 0 }`."
        )


@register
class Softmax(AutogradLayer):
    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        self.axis = canonical_axis(self.spec.softmax_param.axis, shapes[0])
        return shapes

    def compute(self, x: Tensor) -> Tensor:
        return x.softmax(self.axis)


@register
class SoftmaxWithLoss(NativeLayer):
    """Tops: the loss and, optionally, the probabilities."""

    bottom_count = (2, 2)
    top_count = (1, 2)
    label_bottoms = (1,)
    is_loss = True

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        axis = self.spec.softmax_param.axis
        self.labels = Labels(shapes[0], shapes[1], axis, self.spec.loss_param)
        return [(), shapes[0]]

    def compute(self, x: Tensor, labels: Tensor) -> list[Tensor]:
        index, counted = self.labels.read(labels)
        # Without the trailing axis of 1, PyTorch takes its fast kernel.
        log_p = self.labels.scores(x).squeeze(2).log_softmax(1).view(len(index), -1, index.shape[2])
        divisor = normalizer(self.spec.loss_param, LossParameter.VALID, len(index), counted)
        self._saved = log_p, index, counted / divisor
        losses = log_p.gather(1, index).neg().clamp_max(_LARGEST_LOG_LOSS)
        loss = torch.where(counted, losses, 0).sum() / divisor
        return [loss, log_p.exp()] if len(self.spec.top) == 2 else [loss]

    def gradients(self, loss_weight: Tensor, *_: Tensor) -> Gradients:
        refuse_label_gradient(self)
        shape = self.inputs[0].shape
        log_p, index, shares = self._saved
        gradient = log_p.exp().scatter_add_(1, index, log_p.new_full(index.shape, -1))
        return [gradient.mul_(shares * loss_weight).view(shape)]


@register
class Accuracy(NativeLayer):
    """Tops: the share of labels among the top_k scores and, optionally, that share per class."""

    bottom_count = (2, 2)
    top_count = (1, 2)
    label_bottoms = (0, 1)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.accuracy_param
        self.labels = Labels(shapes[0], shapes[1], options.axis, options)
        if options.top_k > self.labels.classes:
            raise CaffeError(f"top_k is {options.top_k}, with only {self.labels.classes} classes")
        return [(), (self.labels.classes,)]

    def compute(self, x: Tensor, labels: Tensor) -> list[Tensor]:
        index, counted = self.labels.read(labels)
        scores, classes = self.labels.scores(x), self.labels.classes
        own = scores.gather(1, index)
        later = torch.arange(classes, device=x.device).view(1, -1, 1) > index
        ahead = (scores > own) | ((scores == own) & later)  # Caffe breaks ties by higher index.
        right = (ahead.sum(1, keepdim=True) < self.spec.accuracy_param.top_k) & counted
        right &= ~own.isnan()
        hits, totals = (
            x.new_zeros(classes).index_add_(0, index.flatten(), flags.flatten().to(x.dtype))
            for flags in (right, counted)
        )
        return [hits.sum() / totals.sum(), hits / totals.clamp_min(1)]

    def gradients(self, *_: Tensor) -> Gradients:
        return []
