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
from caffe.native.losses.labels import LabelLayout, LabelledLayer, normalizer
from caffe.proto.caffe_pb2 import HingeLossParameter, LossParameter

# Caffe floors a probability at the smallest normal float: a sample's loss is at most 87.3365.
_LARGEST_LOG_LOSS = -math.log(torch.finfo(torch.float32).tiny)
_LEAST_PROBABILITY = 1e-20  # Caffe's other log losses have this floor instead.


@register
class Softmax(AutogradLayer):
    """Turns scores into probabilities along `axis`. The top has the bottom's shape."""

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        self.axis = canonical_axis(self.spec.softmax_param.axis, shapes[0])
        return shapes

    def compute(self, x: Tensor) -> Tensor:
        return x.softmax(self.axis)


@register
class SoftmaxWithLoss(LabelledLayer):
    """The mean of -log(softmax(scores)[label]).

    The bottoms are the scores and their labels (see `LabelLayout`). The tops are the loss, a
    scalar, and optionally the probabilities, in the scores' shape.
    """

    bottom_count = (2, 2)
    top_count = (1, 2)
    label_bottoms = (1,)
    is_loss = True

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        axis = self.spec.softmax_param.axis
        self.label_layout = LabelLayout(shapes[0], shapes[1], axis, self.spec.loss_param)
        return [(), shapes[0]]

    def compute(self, x: Tensor, labels: Tensor) -> list[Tensor]:
        index, counted = self.label_layout.read(labels)
        scores = self.label_layout.scores(x)
        # Without a trailing axis of 1, PyTorch takes its fast kernel.
        log_p = scores.squeeze(2).log_softmax(1).view(scores.shape)
        divisor = normalizer(self.spec.loss_param, LossParameter.VALID, len(index), counted)
        shares = counted / divisor
        self._saved = (log_p, index, shares)
        losses = log_p.gather(1, index).neg().clamp_max(_LARGEST_LOG_LOSS)
        loss = torch.where(counted, losses, 0).sum() / divisor
        return [loss, log_p.exp()] if len(self.spec.top) == 2 else [loss]

    def gradients(self, loss_weight: Tensor, *_: Tensor) -> Gradients:
        shape = self.inputs[0].shape
        log_p, index, shares = self._saved
        # A sample's gradient is its probabilities, less 1 at its label.
        gradient = log_p.exp()
        gradient.scatter_add_(1, index, log_p.new_full(index.shape, -1))
        gradient.mul_(shares * loss_weight)
        return [gradient.view(shape)]


class _RowLoss(LabelledLayer):
    """A loss over samples x classes and a label for each sample. Its top is a scalar.

    Its `compute` also works out the gradient of the scores, and leaves it in `_gradient`.
    """

    bottom_count: ClassVar[tuple[int, int]] = (2, 2)
    label_bottoms: ClassVar[Sequence[int]] = (1,)
    is_loss = True
    _gradient: Tensor

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        rows = (*shapes[0][:1], math.prod(shapes[0][1:]))
        self.label_layout = LabelLayout(rows, shapes[1], 1, LossParameter())
        return [()]

    def gradients(self, loss_weight: Tensor, *_: Tensor) -> Gradients:
        return [self._gradient * loss_weight]


@register
class MultinomialLogisticLoss(_RowLoss):
    """The mean of -log(x[label]), where x already holds probabilities."""

    def compute(self, x: Tensor, labels: Tensor) -> Tensor:
        index, _ = self.label_layout.read(labels)
        p = self.label_layout.scores(x)
        own = p.gather(1, index).clamp_min(_LEAST_PROBABILITY)
        self._gradient = torch.zeros_like(p).scatter_(1, index, -1 / (own * len(p)))
        return -own.log().mean()


@register
class HingeLoss(_RowLoss):
    """How far the label's score is below 1 and each other score above -1, optionally squared."""

    def compute(self, x: Tensor, labels: Tensor) -> Tensor:
        index, _ = self.label_layout.read(labels)
        scores = self.label_layout.scores(x)
        signs = torch.ones_like(scores).scatter_(1, index, -1)
        excess = (1 + signs * scores).clamp_min(0)
        if self.spec.hinge_loss_param.norm == HingeLossParameter.L2:
            losses = excess.square()
            slopes = 2 * excess
        else:
            losses = excess
            slopes = excess.sign()
        self._gradient = signs * slopes / len(scores)
        return losses.sum() / len(scores)


@register
class InfogainLoss(_RowLoss):
    """A softmax loss in which row `label` of a matrix weighs each class's log probability.

    The matrix is classes x classes, and comes from the file `source` or from a third bottom. The
    other bottoms and the tops are those of SoftmaxWithLoss.
    """

    bottom_count = (2, 3)
    top_count = (1, 2)
    label_bottoms = (1, 2)

    def prepare(self, *shapes: Shape) -> None:
        if len(shapes) == 2:
            source = self.spec.infogain_loss_param.source
            if not source:
                raise CaffeError("needs its matrix, as a third bottom or in `source`")
            self.matrix = torch.from_numpy(arrays.read(source))

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        axis = self.spec.infogain_loss_param.axis
        self.label_layout = LabelLayout(shapes[0], shapes[1], axis, self.spec.loss_param)
        classes = self.label_layout.classes
        matrix_shape = shapes[2] if len(shapes) == 3 else tuple(self.matrix.shape)
        if math.prod(matrix_shape) != classes**2:
            raise CaffeError(f"has {classes} classes, but a matrix of {matrix_shape}")
        return [(), shapes[0]]

    def compute(self, x: Tensor, labels: Tensor, matrix: Tensor | None = None) -> list[Tensor]:
        index, counted = self.label_layout.read(labels)
        if matrix is None:
            matrix = self.matrix.to(x)
        matrix = matrix.reshape(self.label_layout.classes, -1)
        divisor = normalizer(self.spec.loss_param, LossParameter.VALID, len(index), counted)
        rows_of_labels = matrix[index[:, 0]].mT  # These are outer x classes x inner.
        gains = rows_of_labels * counted / divisor
        p = self.label_layout.scores(x).softmax(1)
        self._gradient = gains.sum(1, keepdim=True) * p - gains
        log_p = p.clamp_min(_LEAST_PROBABILITY).log()
        loss = -(gains * log_p).sum()
        return [loss, p]


@register
class Accuracy(LabelledLayer):
    """The share, from 0 to 1, of labels that are among the top_k scores.

    The bottoms are the scores and their labels (see `LabelLayout`). The first top is a scalar. An
    optional second top has that share for each class.
    """

    bottom_count = (2, 2)
    top_count = (1, 2)
    label_bottoms = (0, 1)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.accuracy_param
        self.label_layout = LabelLayout(shapes[0], shapes[1], options.axis, options)
        classes = self.label_layout.classes
        if options.top_k > classes:
            raise CaffeError(f"top_k is {options.top_k}, with only {classes} classes")
        return [(), (classes,)]

    def compute(self, x: Tensor, labels: Tensor) -> list[Tensor]:
        index, counted = self.label_layout.read(labels)
        is_right = self._is_among_the_best(self.label_layout.scores(x), index) & counted

        def count_per_class(flags: Tensor) -> Tensor:
            counts = x.new_zeros(self.label_layout.classes)
            return counts.index_add_(0, index.flatten(), flags.flatten().to(x.dtype))

        hits = count_per_class(is_right)
        totals = count_per_class(counted)
        return [hits.sum() / totals.sum(), hits / totals.clamp_min(1)]

    def _is_among_the_best(self, scores: Tensor, index: Tensor) -> Tensor:
        own = scores.gather(1, index)
        every_class = torch.arange(scores.shape[1], device=scores.device).view(1, -1, 1)
        wins_tie = (scores == own) & (every_class > index)  # Caffe prefers the higher index.
        classes_ahead = ((scores > own) | wins_tie).sum(1, keepdim=True)
        return (classes_ahead < self.spec.accuracy_param.top_k) & ~own.isnan()

    def gradients(self, *_: Tensor) -> Gradients:
        return []
