"""A convolution whose weights differ from one region of the image to the next."""

from __future__ import annotations

import itertools

from array_api_compat import array_namespace, device

from caffe_layers.maths import Array

_CHANNELS_LAST = (0, 2, 3, 1)
_CHANNELS_FIRST = (0, 3, 1, 2)


def regions(size: tuple[int, ...], grid: tuple[int, ...]) -> list[tuple[slice, slice]]:
    """The rows and columns of the output (of `size`) for each cell of the grid, row by row."""
    rows = _even_parts(size[0], grid[0])
    columns = _even_parts(size[1], grid[1])
    return list(itertools.product(rows, columns))


def _even_parts(length: int, parts: int) -> list[slice]:
    edges = [length * part // parts for part in range(parts + 1)]
    return [slice(start, stop) for start, stop in zip(edges, edges[1:])]


class LocalProduct:
    """One pass of an unpadded convolution with a bank of filters for each cell of `grid`.

    `x` is M x channels x H x W, `weights` is banks x outputs x channels x k x k, and `bias` is
    banks x outputs. The result `y` is M x outputs x (H - k + 1) x (W - k + 1).
    """

    def __init__(self, x: Array, weights: Array, bias: Array, grid: tuple[int, ...]) -> None:
        xp = array_namespace(x)
        count, _, height, width = x.shape
        banks, outputs, _, kernel, _ = weights.shape
        size = (height - kernel + 1, width - kernel + 1)
        self._kernel = kernel
        self._regions = regions(size, grid)
        # With the channels last, a region is cheap to cut out.
        self._x = xp.permute_dims(x, _CHANNELS_LAST)
        self._filters = xp.permute_dims(weights, (0, 1, 3, 4, 2)).reshape(banks, outputs, -1)

        y = xp.empty((count, *size, outputs), dtype=x.dtype, device=device(x))
        self._window_rows = []  # For each bank, a row of k x k x channels values per position.
        for bank, (rows, columns) in enumerate(self._regions):
            windows = xp.concat([self._x[place] for place in self._taps(rows, columns)], axis=3)
            window_rows = windows.reshape(-1, windows.shape[3])
            self._window_rows.append(window_rows)
            products = window_rows @ self._filters[bank].T + bias[bank]
            y[:, rows, columns] = products.reshape(*windows.shape[:3], outputs)
        self.y = xp.permute_dims(y, _CHANNELS_FIRST)

    def backward(self, d_y: Array, weight_diff: Array, bias_diff: Array) -> Array:
        """Add to the two diffs, and return the gradient of x."""
        xp = array_namespace(d_y)
        channels = self._x.shape[3]
        filter_shape = (self._kernel, self._kernel, channels)
        d_y = xp.permute_dims(d_y, _CHANNELS_LAST)
        d_x = xp.zeros_like(self._x)
        for bank, (rows, columns) in enumerate(self._regions):
            d_region = d_y[:, rows, columns]
            d_products = d_region.reshape(-1, d_region.shape[3])

            d_filters = (d_products.T @ self._window_rows[bank]).reshape(-1, *filter_shape)
            weight_diff[bank] += xp.permute_dims(d_filters, _CHANNELS_FIRST)
            bias_diff[bank] += d_products.sum(0)

            d_window_rows = d_products @ self._filters[bank]
            d_windows = d_window_rows.reshape(*d_region.shape[:3], -1, channels)
            for tap, place in enumerate(self._taps(rows, columns)):
                d_x[place] += d_windows[:, :, :, tap]
        return xp.permute_dims(d_x, _CHANNELS_FIRST)

    def _taps(self, rows: slice, columns: slice) -> list[tuple[slice, ...]]:
        """For each element of the kernel, the part of x that it meets in this region."""
        every_sample = slice(None)
        taps: list[tuple[slice, ...]] = []
        for down, right in itertools.product(range(self._kernel), repeat=2):
            shifted_rows = slice(rows.start + down, rows.stop + down)
            shifted_columns = slice(columns.start + right, columns.stop + right)
            taps.append((every_sample, shifted_rows, shifted_columns))
        return taps
