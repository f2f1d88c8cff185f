"""Checks on what callers give to a Recognizer or a Gallery."""

from __future__ import annotations

import numbers
import os
import reprlib
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io.calls import option
from face_io.errors import ArgumentError


def wrong(name: str, value: Any, expected: str) -> ArgumentError:
    """The error for an argument that is not what was `expected`."""
    return ArgumentError(f"{option(name)} must be {expected}, not {reprlib.repr(value)}")


def path_or_none(name: str, value: Any) -> Path | None:
    if value is None:
        return None
    if not isinstance(value, (str, os.PathLike)):
        raise wrong(name, value, "a name or a path")
    return Path(value).expanduser()


def require_one_of(name: str, value: Any, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise wrong(name, value, " or ".join(repr(choice) for choice in choices if choice))


def require_count(name: str, value: Any) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise wrong(name, value, "a whole number of 1 or more")


def require_rate(name: str, value: Any) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise wrong(name, value, "a number between 0 and 1")


def as_rows(name: str, value: Any, size: int) -> np.ndarray:
    """Faces or their embeddings, or a single one, as N x `size`."""
    items = value if isinstance(value, (list, tuple)) else getattr(value, "embedding", value)
    if isinstance(items, (list, tuple)):
        items = [getattr(item, "embedding", item) for item in items]
    try:
        rows = np.asarray(items, np.float32)
    except (TypeError, ValueError):
        raise wrong(name, value, "faces or their embeddings") from None
    if rows.size and (rows.ndim > 2 or rows.shape[-1:] != (size,)):
        raise wrong(name, value, f"faces, or embeddings of {size} numbers")
    return rows.reshape(-1, size)
