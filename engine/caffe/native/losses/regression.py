"""Losses whose targets are values or pairs rather than one class each."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, Gradients, NativeLayer, register
from caffe.native.losses.labels import counted_labels, normalizer
from caffe.proto.caffe_pb2 import LossParameter


def _require_matching(first: Shape, second: Shape) -> None:
    if not first or first[:1] != second[:1] or math.prod(first) != math.prod(second):
        raise CaffeError(f"its bottoms need equal rows and sizes, but are {first} and {second}")


class _ElementLoss(AutogradLayer):
    bottom_count = (2, 2)
    is_loss = True

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        _require_matching(*shapes)
        return [()]


@register
class EuclideanLoss(_ElementLoss):
    def compute(self, a: Tensor, b: Tensor) -> Tensor:
        return (a - b.reshape(a.shape)).square().sum() / (2 * len(a))


@register
class SigmoidCrossEntropyLoss(_ElementLoss):
    label_bottoms = (1,)

    def compute(self, x: Tensor, targets: Tensor) -> Tensor:
        options, targets = self.spec.loss_param, targets.reshape(x.shape)
        counted = counted_labels(targets, options)
        total = F.binary_cross_entropy_with_logits(x, targets, counted.to(x.dtype), reduction="sum")
        return total / normalizer(options, LossParameter.BATCH_SIZE, len(x), counted)


@register
class ContrastiveLoss(NativeLayer):
    """Bottoms: two features, and 1 for each similar pair or 0."""

    bottom_count = (3, 3)
    label_bottoms = (2,)
    is_loss = True

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        _require_matching(shapes[0], shapes[1])
        _require_matching(shapes[0][:1], shapes[2])
        return [()]

    def compute(self, a: Tensor, b: Tensor, similar: Tensor) -> Tensor:
        options = self.spec.contrastive_loss_param
        difference, similar = (
            (a - b.reshape(a.shape)).reshape(len(a), -1),
            similar.flatten().trunc() != 0,
        )
        squares = difference.square().sum(1)
        if options.legacy_version:
            apart = (options.margin - squares).clamp_min(0)
            push = (apart > 0).to(a.dtype)
        else:
            shortfall = (options.margin - squares.sqrt()).clamp_min(0)
            apart, push = shortfall.square(), shortfall / (squares.sqrt() + 1e-4)
        self._gradient = difference * torch.where(similar, 1, -push)[:, None] / len(a)
        return torch.where(similar, squares, apart).sum() / (2 * len(a))

    def gradients(self, loss_weight: Tensor) -> Gradients:
        gradient = self._gradient * loss_weight
        return [gradient, -gradient]
