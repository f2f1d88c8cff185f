"""The Euclidean loss over the targets that are known."""

from __future__ import annotations

from array_api_compat import array_namespace

from caffe_layers.maths import Array


def masked_euclidean(
    predictions: Array, targets: Array, mask: Array | None, size: tuple[int, ...]
) -> tuple[Array, Array, Array]:
    """Return sum (prediction - target)^2 / 2M, its gradient, and the RMSE in pixels.

    The three arrays are M x D. A target is missing where it is NaN, or where the mask is 0.
    For the RMSE, the columns are x and y in turn, from -1 to 1 across an image of `size` (H, W).
    """
    xp = array_namespace(predictions)
    known = ~xp.isnan(targets)
    if mask is not None:
        known &= mask != 0
    errors = xp.where(known, predictions - targets, 0)
    squares = errors * errors

    height, width = size
    squared_pixels = (squares[:, ::2].sum() * width**2 + squares[:, 1::2].sum() * height**2) / 4
    rmse = (squared_pixels / known.sum().clip(1, None)) ** 0.5

    count = len(predictions)
    return squares.sum() / (2 * count), errors / count, rmse
