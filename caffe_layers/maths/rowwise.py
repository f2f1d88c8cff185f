"""Row-by-row operations that NumPy and PyTorch spell differently."""

from __future__ import annotations

import numpy as np
from array_api_compat import array_namespace, device, is_numpy_array

from caffe_layers.maths import Array


def sort_rows(values: Array) -> tuple[Array, Array]:
    """Rows of values from 0 up, in rising order as float32, and the column that each came from."""
    xp = array_namespace(values)
    values = xp.astype(values, xp.float32, copy=False)
    if str(device(values)) != "cpu":
        return values.sort(dim=1, stable=True)
    # Such floats order as their bits do, and NumPy sorts plain integers with vector instructions:
    # ten times as fast as an argsort in either library.
    keys = np.empty((*values.shape, 2), "<i4")
    keys[..., 0], keys[..., 1] = np.arange(values.shape[1]), np.asarray(values).view(np.int32)
    keys.view("<i8")[..., 0].sort(axis=1)
    ordered, columns = keys[..., 1].astype(np.int32), keys[..., 0].astype(np.int64)
    return xp.asarray(ordered.view(np.float32)), xp.asarray(columns)


def count_below(ordered: Array, limits: Array, inclusive: bool = False) -> Array:
    """How many values of each sorted row lie below each of that row's limits."""
    xp, side = array_namespace(ordered), "right" if inclusive else "left"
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
