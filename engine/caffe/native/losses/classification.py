"""Softmax, accuracy, and the losses that take one class per sample."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.formats import arrays
from caffe.native.base import AutogradLayer, Gradients, canonical_axis, register
from caffe.native.losses.labels import LabelledLayer, Labels, normalizer
from caffe.proto.caffe_pb2 import HingeLossParameter, LossParameter

# Caffe floors a probability at the smallest normal float: a sample's loss is at most 87.3365.
_LARGEST_LOG_LOSS = -math.log(torch.finfo(torch.float32).tiny)
_LEAST_PROBABILITY = 1e-20  # The floor of its other log losses.


@register
class Softmax(AutogradLayer):
    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        self.axis = canonical_axis(self.spec.softmax_param.axis, shapes[0])
        return shapes

    def compute(self, x: Tensor) -> Tensor:
        return x.softmax(self.axis)


@register
class SoftmaxWithLoss(LabelledLayer):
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
        shape = self.inputs[0].shape
        log_p, index, shares = self._saved
        gradient = log_p.exp().scatter_add_(1, index, log_p.new_full(index.shape, -1))
        return [gradient.mul_(shares * loss_weight).view(shape)]


class _RowLoss(LabelledLayer):
    """Each sample's values are its classes' scores. `compute` leaves the gradient behind."""

    bottom_count: ClassVar[tuple[int, int]] = (2, 2)
    label_bottoms: ClassVar[Sequence[int]] = (1,)
    is_loss = True
    _gradient: Tensor

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        rows = (*shapes[0][:1], math.prod(shapes[0][1:]))
        self.labels = Labels(rows, shapes[1], 1, LossParameter())
        return [()]

    def gradients(self, loss_weight: Tensor, *_: Tensor) -> Gradients:
        return [self._gradient * loss_weight]


@register
class MultinomialLogisticLoss(_RowLoss):
    """Takes probabilities."""

    def compute(self, x: Tensor, labels: Tensor) -> Tensor:
        index, p = self.labels.read(labels)[0], self.labels.scores(x)
        own = p.gather(1, index).clamp_min(_LEAST_PROBABILITY)
        self._gradient = torch.zeros_like(p).scatter_(1, index, -1 / (own * len(p)))
        return -own.log().mean()


@register
class HingeLoss(_RowLoss):
    def compute(self, x: Tensor, labels: Tensor) -> Tensor:
        index, scores = self.labels.read(labels)[0], self.labels.scores(x)
        signs = torch.ones_like(scores).scatter_(1, index, -1)
        excess = (1 + signs * scores).clamp_min(0)
        squared = self.spec.hinge_loss_param.norm == HingeLossParameter.L2
        self._gradient = signs * (2 * excess if squared else excess.sign()) / len(scores)
        return (excess.square() if squared else excess).sum() / len(scores)


@register
class InfogainLoss(_RowLoss):
    """Softmax loss with a classes x classes matrix of gains, from `source` or a third bottom."""

    bottom_count = (2, 3)
    top_count = (1, 2)
    label_bottoms = (1, 2)

    def prepare(self, *shapes: Shape) -> None:
        if len(shapes) == 2:
            if not self.spec.infogain_loss_param.source:
                raise CaffeError("needs its matrix, as a third bottom or in `source`")
            self.matrix = torch.from_numpy(arrays.read(self.spec.infogain_loss_param.source))

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        axis = self.spec.infogain_loss_param.axis
        self.labels = Labels(shapes[0], shapes[1], axis, self.spec.loss_param)
        matrix = shapes[2] if len(shapes) == 3 else tuple(self.matrix.shape)
        if math.prod(matrix) != self.labels.classes**2:
            raise CaffeError(f"has {self.labels.classes} classes, but a matrix of {matrix}")
        return [(), shapes[0]]

    def compute(self, x: Tensor, labels: Tensor, matrix: Tensor | None = None) -> list[Tensor]:
        index, counted = self.labels.read(labels)
        matrix = (self.matrix.to(x) if matrix is None else matrix).reshape(self.labels.classes, -1)
        divisor = normalizer(self.spec.loss_param, LossParameter.VALID, len(index), counted)
        gains = matrix[index[:, 0]].mT * counted / divisor
        p = self.labels.scores(x).softmax(1)
        self._gradient = gains.sum(1, keepdim=True) * p - gains
        return [-(gains * p.clamp_min(_LEAST_PROBABILITY).log()).sum(), p]


@register
class Accuracy(LabelledLayer):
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
