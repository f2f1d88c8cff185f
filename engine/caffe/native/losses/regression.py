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
    """A loss that compares two bottoms of equal size element by element. Its top is a scalar."""

    bottom_count = (2, 2)
    is_loss = True

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        _require_matching(*shapes)
        return [()]


@register
class EuclideanLoss(_ElementLoss):
    """Half the squared distance between the two bottoms, averaged over the samples."""

    def compute(self, a: Tensor, b: Tensor) -> Tensor:
        return (a - b.reshape(a.shape)).square().sum() / (2 * len(a))


@register
class SigmoidCrossEntropyLoss(_ElementLoss):
    """The cross entropy between sigmoid(x) and targets from 0 to 1."""

    label_bottoms = (1,)

    def compute(self, x: Tensor, targets: Tensor) -> Tensor:
        options = self.spec.loss_param
        targets = targets.reshape(x.shape)
        counted = counted_labels(targets, options)
        total = F.binary_cross_entropy_with_logits(x, targets, counted.to(x.dtype), reduction="sum")
        return total / normalizer(options, LossParameter.BATCH_SIZE, len(x), counted)


@register
class ContrastiveLoss(NativeLayer):
    """Pulls similar pairs together, and pushes other pairs apart until they reach the margin.

    The bottoms are two features of pairs x dimensions, and for each pair 1 if it is similar or else
    0. The top is a scalar.
    """

    bottom_count = (3, 3)
    label_bottoms = (2,)
    is_loss = True
    guards_labels = False  # The layer that picks the pairs usually makes their labels too.

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        _require_matching(shapes[0], shapes[1])
        _require_matching(shapes[0][:1], shapes[2])
        return [()]

    def compute(self, a: Tensor, b: Tensor, similar: Tensor) -> Tensor:
        options = self.spec.contrastive_loss_param
        difference = (a - b.reshape(a.shape)).reshape(len(a), -1)
        is_similar = similar.flatten().trunc() != 0
        squared_distance = difference.square().sum(1)
        if options.legacy_version:
            dissimilar_loss = (options.margin - squared_distance).clamp_min(0)
            push = (dissimilar_loss > 0).to(a.dtype)
        else:
            distance = squared_distance.sqrt()
            shortfall = (options.margin - distance).clamp_min(0)
            dissimilar_loss = shortfall.square()
            push = shortfall / (distance + 1e-4)  # Caffe adds this to avoid dividing by 0.
        pull = torch.where(is_similar, 1, -push)
        self._gradient = difference * pull[:, None] / len(a)
        losses = torch.where(is_similar, squared_distance, dissimilar_loss)
        return losses.sum() / (2 * len(a))

    def gradients(self, loss_weight: Tensor) -> Gradients:
        gradient = self._gradient * loss_weight
        return [gradient, -gradient]
