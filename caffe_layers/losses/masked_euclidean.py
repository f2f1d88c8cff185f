"""The MaskedEuclideanLoss layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

from array_api_compat import array_namespace

from caffe_layers.base import Blobs, data, rows
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array
from face_io.errors import InputError


@dataclass(frozen=True)
class MaskedOptions:
    size: Tuple[int, ...] = (2, 2)  # The images' height and width, for the RMSE in pixels.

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
            raise InputError(f"its bottoms must be alike, not {[tuple(b.shape) for b in bottom]}")
        xp, count = array_namespace(predictions), len(predictions)
        known = ~xp.isnan(targets) & (masks[0] != 0) if masks else ~xp.isnan(targets)
        errors = xp.where(known, predictions - targets, 0)
        squares, (height, width) = errors * errors, self.options.size
        in_pixels = (squares[:, ::2].sum() * width**2 + squares[:, 1::2].sum() * height**2) / 4
        rmse = (in_pixels / (known.sum() + ~known.any())) ** 0.5
        return [squares.sum() / (2 * count), rmse], errors / count
