"""The MaskedEuclideanLoss layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

from caffe_layers.base import Blobs, data, rows
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from caffe_layers.maths.masked_euclidean import masked_euclidean
from face_io.errors import InputError


@dataclass(frozen=True)
class MaskedOptions:
    """`size` is the images' height and width. The default leaves the RMSE in the targets' units."""

    size: Tuple[int, ...] = (2, 2)

    def __post_init__(self) -> None:
        if len(self.size) != 2:
            raise InputError(f"size is {list(self.size)}; give [height, width]")


class MaskedEuclideanLoss(FeatureLoss):
    """loss = sum (prediction - target)^2 / 2M, as EuclideanLoss, over the targets that are known.

    Bottoms: predictions and targets (M x D) and, optionally, a mask that is 0 at missing targets.
    A target that is NaN is missing too. Tops: the loss and, optionally, the batch's RMSE.
    """

    bottoms = ("predictions", "targets")
    optional_bottoms = ("mask",)
    optional_tops = ("rmse",)
    options_type = MaskedOptions

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        predictions, targets, *masks = (rows(data(blob)) for blob in bottom)
        if any(other.shape != predictions.shape for other in (targets, *masks)):
            shapes = [tuple(blob.shape) for blob in bottom]
            raise InputError(f"its bottoms must be alike, not {shapes}")
        mask = masks[0] if masks else None
        loss, gradient, rmse = masked_euclidean(predictions, targets, mask, self.options.size)
        return [loss, rmse], gradient
