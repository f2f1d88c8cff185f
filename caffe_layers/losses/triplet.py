"""The TripletLoss layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import caffe
from caffe_layers import messages
from caffe_layers.base import Blobs, data, rows, sample_labels, upload
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from caffe_layers.maths.triplet import TripletReport, triplet_loss
from face_io.errors import InputError

_PASSES_PER_LOOK = 100


@dataclass(frozen=True)
class TripletOptions:
    """`margin` is a squared distance. caffe_layers.maths.mining has the kinds of `mining`."""

    margin: float = 0.2
    mining: Literal["semihard", "semihard_all", "hard", "all"] = "semihard"

    def __post_init__(self) -> None:
        if self.margin <= 0:
            raise InputError(f"margin is {self.margin}, but must be above 0")


class TripletLoss(FeatureLoss):
    """loss = the mean of |a - p|^2 - |a - n|^2 + margin over the batch's active triplets.

    Bottoms: embeddings (M x ..., usually of unit length), labels (M).
    Tops: the loss and, optionally, the other fields of TripletReport in order.
    """

    options_type = TripletOptions
    optional_tops = TripletReport._fields[1:]
    _passes = 0

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        features = rows(data(bottom[0]))
        labels = sample_labels(bottom[1], len(features))
        report, gradient = triplet_loss(
            features, labels, self.options.margin, self.options.mining, upload
        )
        if self.phase == caffe.TRAIN:
            self._watch_for_collapse(report)
        return list(report), gradient

    def _watch_for_collapse(self, report: TripletReport) -> None:
        """Look only now and then, since reading a value makes a GPU wait."""
        self._passes += 1
        if self._passes % _PASSES_PER_LOOK != 0:
            return
        distance = float(report.negative_distance)
        if distance < self.options.margin / 20:
            messages.warning(
                f"TripletLoss: different people are only {distance:.2g} apart, so the "
                "embedding has collapsed. Lower base_lr, or start from a softmax model."
            )
