"""Where a position in one top of a NetSpec lies in another, as fully convolutional nets must know.

A map is `(axis, scale, shift)`. It takes position x to `scale * x + shift`, on each axis that
follows `axis`. The axis is None for a map that moves nothing, and so suits any.

>>> from caffe import layers
>>> image = layers.Input(shape={"dim": [1, 3, 64, 64]})
>>> small = layers.Convolution(image, kernel_size=3, stride=2, pad=5)
>>> large = layers.Deconvolution(small, convolution_param={"kernel_size": 3, "stride": 2})
>>> crop(large, image).fn.params
{'crop_param': {'axis': 2, 'offset': [5]}}
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from caffe.net_spec import Function, Top
from caffe.net_spec import layers as L

Map = tuple[int | None, Any, Any]

# These types leave each value in its place. Scripts add their own to the list.
PASS_THROUGH_LAYERS = [
    *("AbsVal", "BNLL", "Clip", "ELU", "Exp", "Log", "Power", "PReLU", "ReLU", "Sigmoid"),
    *("Swish", "TanH", "Threshold", "BatchNorm", "LRN", "MVN"),
    *("Bias", "Dropout", "Eltwise", "Scale", "Split"),
]
_SAME_PLACE: Map = (None, 1, 0)


class UndefinedMapException(Exception):
    """A layer has no map, as one that mixes all positions has not."""


class AxisMismatchException(Exception):
    """Two maps start at different axes."""


def _options(fn: Function, block: str) -> dict[str, Any]:
    """Return a layer's options, whether they were given one by one or in their block."""
    return {**fn.params, **fn.params.get(block, {})}


def _per_axis(options: dict[str, Any], name: str, default: int | None = None) -> np.ndarray:
    """Return an option with a value for each axis, or with one for all."""
    stem = name.removesuffix("_size")
    if f"{stem}_h" in options or f"{stem}_w" in options:
        return np.array([options.get(f"{stem}_{side}", default) for side in "hw"])
    if default is None and name not in options:
        raise UndefinedMapException(f"a layer without {name} has no map")
    return np.array(options.get(name, default), ndmin=1)


def conv_params(fn: Function) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Return the axis, stride, window and padding of a layer that slides a window.

    The window is the kernel with the gaps that dilation puts into it.
    """
    options = _options(fn, "pooling_param" if fn.type_name == "Pooling" else "convolution_param")
    gaps = _per_axis(options, "kernel_size") - 1
    window = gaps * _per_axis(options, "dilation", 1) + 1
    stride = _per_axis(options, "stride", 1)
    return options.get("axis", 1), stride, window, _per_axis(options, "pad", 0)


def crop_params(fn: Function) -> tuple[int, np.ndarray]:
    """Return the first axis that a Crop layer cuts, and its offsets."""
    options = _options(fn, "crop_param")
    return options.get("axis", 2), _per_axis(options, "offset", 0)


def coord_map(fn: Function) -> Map:
    """Return the map from a layer's bottom to its top."""
    if fn.type_name in PASS_THROUGH_LAYERS:
        return _SAME_PLACE
    if fn.type_name == "Crop":
        first_cut, offset = crop_params(fn)
        return first_cut - 1, 1, -offset
    if fn.type_name not in ("Convolution", "Deconvolution", "Im2col", "Pooling"):
        raise UndefinedMapException(f"a layer of type {fn.type_name} has no map")
    axis, stride, window, pad = conv_params(fn)
    window_to_centre = (axis, stride, (window - 1) / 2 - pad)
    return window_to_centre if fn.type_name == "Deconvolution" else inverse(window_to_centre)


def compose(base_map: Map, next_map: Map) -> Map:
    """Return the map that applies `next_map`, and then `base_map`."""
    outer_axis, outer_scale, outer_shift = base_map
    inner_axis, inner_scale, inner_shift = next_map
    axes = {outer_axis, inner_axis} - {None}
    if len(axes) > 1:
        raise AxisMismatchException(f"the maps start at the axes {outer_axis} and {inner_axis}")
    axis = next(iter(axes), None)
    return axis, outer_scale * inner_scale, outer_scale * inner_shift + outer_shift


def inverse(coord_map: Map) -> Map:
    """Return the map that undoes this one."""
    axis, scale, shift = coord_map
    return axis, 1 / scale, -shift / scale


def _ancestors(top: Top) -> Iterator[tuple[Top, Map]]:
    """Yield the top and all that it comes from, nearest first, each with its map to the top."""
    maps = {top: _SAME_PLACE}
    waiting = deque([top])
    while waiting:
        current = waiting.popleft()
        yield current, maps[current]
        fn = current.fn
        try:
            from_bottom = compose(maps[current], coord_map(fn))
        except UndefinedMapException:
            continue
        # A Crop layer takes only a shape from its second bottom.
        for bottom in fn.inputs[:1] if fn.type_name == "Crop" else fn.inputs:
            if bottom not in maps:
                maps[bottom] = from_bottom
                waiting.append(bottom)


def coord_map_from_to(top_from: Top, top_to: Top) -> Map:
    """Return the map from one top to another, by way of a top that both come from."""
    to_source = dict(_ancestors(top_from))
    for ancestor, to_target in _ancestors(top_to):
        if ancestor in to_source:
            return compose(to_target, inverse(to_source[ancestor]))
    raise RuntimeError("no chain of layers that keep positions connects the two tops")


def crop(top_from: Top, top_to: Top) -> Top:
    """Return a Crop layer's top: the part of `top_from` that lines up with `top_to`."""
    axis, scale, shift = coord_map_from_to(top_from, top_to)
    offsets = -np.atleast_1d(shift)
    # Stock Caffe has assertions here, and scripts catch those.
    if not np.allclose(scale, 1):
        raise AssertionError(f"cannot crop tops that differ in scale, by a factor of {scale}")
    whole = np.rint(offsets)
    if not np.allclose(offsets, whole) or np.any(whole < 0):
        raise AssertionError(f"cannot crop at {offsets}: offsets must be whole and not negative")
    first_cut = 2 if axis is None else axis + 1
    options = {"axis": first_cut, "offset": whole.astype(int).tolist()}
    return L.Crop(top_from, top_to, crop_param=options)
