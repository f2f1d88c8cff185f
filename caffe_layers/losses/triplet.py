"""The TripletLoss layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from caffe_layers.base import Blobs, data, rows, sample_labels
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from caffe_layers.maths.triplet import TripletReport, triplet_loss
from face_io.errors import InputError


@dataclass(frozen=True)
class TripletOptions:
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

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        features = rows(data(bottom[0]))
        labels = sample_labels(bottom[1], len(features))
        report, gradient = triplet_loss(features, labels, self.options.margin, self.options.mining)
        return list(report), gradient
