"""The order of an array's colours, which the array itself does not say."""

from __future__ import annotations

from typing import Any, Sequence

ORDERS = ("rgb", "bgr")


def has_colors(source: Any) -> bool:
    """Whether it is an array or a tensor in which the order of the channels matters."""
    shape: Sequence[int] = getattr(source, "shape", ())
    return hasattr(source, "__array__") and len(shape) == 3 and shape[2] in (3, 4)
