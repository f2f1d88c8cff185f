"""A convolution whose weights differ from one region of the image to the next."""

from __future__ import annotations

import itertools

from array_api_compat import array_namespace, device

from caffe_layers.maths import Array


def regions(size: tuple[int, ...], grid: tuple[int, ...]) -> list[tuple[slice, slice]]:
    """The output positions of each bank of filters, row by row."""
    rows, columns = (
        [slice(n * i // parts, n * (i + 1) // parts) for i in range(parts)]
        for n, parts in zip(size, grid)
    )
    return list(itertools.product(rows, columns))


class LocalProduct:
    """`weights` is banks x outputs x channels x k x k, and `bias` is banks x outputs."""

    def __init__(self, x: Array, weights: Array, bias: Array, grid: tuple[int, ...]) -> None:
        xp = self._xp = array_namespace(x)
        self._x = xp.permute_dims(x, (0, 2, 3, 1))  # Channels last, so that rows are cheap to cut.
        self._kernel, self._size = (
            weights.shape[3],
            tuple(n - weights.shape[3] + 1 for n in x.shape[2:]),
        )
        self._regions = regions(self._size, grid)
        self._filters = xp.permute_dims(weights, (0, 1, 3, 4, 2)).reshape(*bias.shape, -1)
        y = xp.empty((len(x), *self._size, bias.shape[1]), dtype=x.dtype, device=device(x))
        self._windows = []
        for bank, (rows, columns) in enumerate(self._regions):
            windows = xp.concat([self._x[place] for place in self._taps(rows, columns)], axis=3)
            self._windows.append(windows.reshape(-1, windows.shape[3]))
            products = self._windows[-1] @ self._filters[bank].T + bias[bank]
            y[:, rows, columns] = products.reshape(*windows.shape[:3], -1)
        self.y = xp.permute_dims(y, (0, 3, 1, 2))

    def _taps(self, rows: slice, columns: slice) -> list[tuple[slice, ...]]:
        """The input positions under each element of the kernel."""
        return [
            (
                slice(None),
                slice(rows.start + i, rows.stop + i),
                slice(columns.start + j, columns.stop + j),
            )
            for i, j in itertools.product(range(self._kernel), repeat=2)
        ]

    def backward(self, dy: Array, weight_diff: Array, bias_diff: Array) -> Array:
        """Adds to the two diffs, and returns the gradient of x."""
        xp, channels = self._xp, self._x.shape[3]
        dy, dx = xp.permute_dims(dy, (0, 2, 3, 1)), xp.zeros_like(self._x)
        for bank, (rows, columns) in enumerate(self._regions):
            part = dy[:, rows, columns]
            flat = part.reshape(-1, part.shape[3])
            filters = (flat.T @ self._windows[bank]).reshape(
                -1, self._kernel, self._kernel, channels
            )
            weight_diff[bank] += xp.permute_dims(filters, (0, 3, 1, 2))
            bias_diff[bank] += flat.sum(0)
            spread = (flat @ self._filters[bank]).reshape(*part.shape[:3], -1, channels)
            for tap, place in enumerate(self._taps(rows, columns)):
                dx[place] += spread[:, :, :, tap]
        return xp.permute_dims(dx, (0, 3, 1, 2))
