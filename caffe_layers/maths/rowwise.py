"""Row-by-row operations on matrices, which NumPy and PyTorch spell differently."""

from __future__ import annotations

import numpy as np
from array_api_compat import array_namespace, is_numpy_array

from caffe_layers.maths import Array


def is_on_cpu(array: Array) -> bool:
    """Whether it is a NumPy array, or a tensor in the host's memory."""
    return is_numpy_array(array) or array.device.type == "cpu"


def sort_rows(values: Array) -> tuple[Array, Array]:
    """Sort each row in rising order, as float32. No value may be negative.

    Returns the sorted rows, and the column that each value came from.
    """
    xp = array_namespace(values)
    values = xp.astype(values, xp.float32, copy=False)
    if not is_on_cpu(values):
        return values.sort(dim=1, stable=True)
    # Such floats order as their bits do, and NumPy sorts plain integers with vector instructions:
    # ten times as fast as an argsort in either library. So each value becomes the high half of a
    # 64-bit key, whose low half is its column.
    halves = np.empty((*values.shape, 2), "<i4")
    halves[..., 0] = np.arange(values.shape[1])
    halves[..., 1] = np.asarray(values).view(np.int32)
    keys = halves.view("<i8")[..., 0]
    keys.sort(axis=1)
    columns = halves[..., 0].astype(np.int64)
    ordered = halves[..., 1].astype(np.int32).view(np.float32)
    return xp.asarray(ordered), xp.asarray(columns)


def count_below(ordered: Array, limits: Array, inclusive: bool = False) -> Array:
    """For each limits[i, j], the number of values in the sorted row ordered[i] that are less."""
    xp = array_namespace(ordered)
    side = "right" if inclusive else "left"
    limits = xp.astype(limits, ordered.dtype)
    if is_numpy_array(ordered):
        return np.stack([row.searchsorted(own, side) for row, own in zip(ordered, limits)])
    return xp.searchsorted(ordered, limits, side=side)


def put(target: Array, columns: Array, values: Array) -> None:
    """target[i, columns[i, j]] = values[i, j]"""
    if is_numpy_array(target):
        np.put_along_axis(target, columns, values, 1)
    else:
        target.scatter_(1, columns, values)


def add(target: Array, columns: Array, values: Array) -> None:
    """target[i, columns[i, j]] += values[i, j], also where a column repeats."""
    if is_numpy_array(target):
        np.add.at(target, (np.arange(len(target))[:, None], columns), values)
    else:
        target.scatter_add_(1, columns, values)
