"""Functions that a net calls around each of its layers."""

from __future__ import annotations

from collections.abc import Callable

Callback = Callable[[int], object]


class LayerCallbacks:
    """The part of `caffe.Net` that takes callbacks. Each gets the layer's index in `net.layers`.

    A net with callbacks runs each layer alone, so that they see every blob as it is in between.
    For example, to watch each layer's first top::

        net.after_forward(lambda index: print(net._blobs[net._top_ids(index)[0]].data.mean()))
    """

    def __init__(self) -> None:
        self._before_forward: list[Callback] = []
        self._after_forward: list[Callback] = []
        self._before_backward: list[Callback] = []
        self._after_backward: list[Callback] = []
        self._has_callbacks = False

    def before_forward(self, callback: Callback) -> None:
        """Have the function called before each layer's forward pass."""
        self._add_callback(callback, self._before_forward)

    def after_forward(self, callback: Callback) -> None:
        """Have the function called after each layer's forward pass."""
        self._add_callback(callback, self._after_forward)

    def before_backward(self, callback: Callback) -> None:
        """Have the function called before each layer's backward pass, even one that is skipped."""
        self._add_callback(callback, self._before_backward)

    def after_backward(self, callback: Callback) -> None:
        """Have the function called after each layer's backward pass, even one that is skipped."""
        self._add_callback(callback, self._after_backward)

    def _add_callback(self, callback: Callback, others: list[Callback]) -> None:
        others.append(callback)
        self._has_callbacks = True
