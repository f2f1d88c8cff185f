"""The DynamicWeights layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from array_api_compat import array_namespace

from caffe_layers.base import BlobNames, Blobs, data, diff, of_each_rank, rows, set_diff
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from caffe_layers.maths.task_weights import weigh_losses
from caffe_layers.options import require_at_least
from face_io.errors import InputError


@dataclass(frozen=True)
class DynamicOptions:
    """`barrier` keeps every weight away from 0. With 0, the rule is the published one."""

    barrier: float = 1

    def __post_init__(self) -> None:
        require_at_least(0, barrier=self.barrier)


class DynamicWeights(FeatureLoss):
    """The sum of K losses under learned weights; `weigh_losses` has the formula.

    Bottoms: the weights' logits (M x K), then the K losses, whose own layers need `loss_weight: 0`.
    Tops: the sum and, for the log, optionally each weight and then each loss.
    """

    options_type = DynamicOptions

    def blob_names(self, bottom_count: int) -> BlobNames:
        numbers = range(1, max(bottom_count, 2))  # There must be one loss at least.
        losses = [f"loss {number}" for number in numbers]
        weights = [f"weight {number}" for number in numbers]
        return BlobNames(["logits", *losses], tops=["loss"], optional_tops=[*weights, *losses])

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        logit_blob, *loss_blobs = bottom
        logits = rows(data(logit_blob))
        tasks = logits.shape[1]
        if tasks != len(loss_blobs) or any(blob.count != 1 for blob in loss_blobs):
            raise InputError(f"has {tasks} logits per sample, so it needs that many single losses")
        losses = array_namespace(logits).stack([data(blob).reshape(()) for blob in loss_blobs])
        weighted = weigh_losses(logits, losses, self.options.barrier, of_each_rank)
        self._loss_gradient = weighted.loss_gradient
        return [weighted.loss, *weighted.weights, *losses], weighted.logit_gradient

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        super().backward(top, propagate_down, bottom)
        for blob, gradient in zip(bottom[1:], self._loss_gradient):
            set_diff(blob, gradient * diff(top[0]))
