"""From what a caller gave to what a function's body expects.

Each `as_...` raises TypeError or ValueError for a value that it cannot take. The message is
left to the value's Kind, which says what it expects.
"""

from __future__ import annotations

import math
import operator
import os
from pathlib import Path
from typing import Any, Iterable

_MOST_PCA_SIZES = 100_000


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def as_path(value: Any) -> Path:
    text = os.fsdecode(value)
    _require(text != "" and "\0" not in text)  # Path("") would mean the current folder.
    return Path(os.path.expanduser(text))


def as_path_or_values(value: Any) -> Any:
    _require(value is not None)
    return as_path(value) if isinstance(value, (str, bytes, os.PathLike)) else value


def as_paths_or_values(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [as_path_or_values(item) for item in value]
    return as_path_or_values(value)


def as_text(value: Any) -> str:
    _require(isinstance(value, str) and value != "")
    return str(value)


def as_switch(value: Any) -> bool:
    _require(value in (True, False))  # The text "no" would count as true.
    return bool(value)


def as_whole_number(value: Any) -> int:
    _require(not isinstance(value, bool))
    if isinstance(value, float) and value.is_integer():  # As in max_iter=1e4.
        value = int(value)
    _require(operator.index(value) >= 0)
    return int(value)


def as_positive_int(value: Any) -> int:
    _require(as_whole_number(value) >= 1)
    return int(value)


def as_number(value: Any) -> float:
    _require(not isinstance(value, bool) and math.isfinite(value))
    return float(value)


def as_positive_float(value: Any) -> float:
    _require(as_number(value) > 0)
    return float(value)


def as_weight(value: Any) -> float:
    _require(as_number(value) >= 0)
    return float(value)


def as_share(value: Any) -> float:
    _require(0 <= as_number(value) < 1)
    return float(value)


def as_fraction(value: Any) -> float:
    _require(0 < as_number(value) < 1)
    return float(value)


def several(value: Any) -> list[Any]:
    """The items of a list or of its like, or else the one value as a list."""
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return list(value)
    return [value]


def as_numbers(value: Any) -> tuple[float, ...]:
    numbers = tuple(as_number(item) for item in several(value))
    _require(len(numbers) > 0)
    return numbers


def as_image_size(value: Any) -> tuple[int, int]:
    height, width = value
    return as_positive_int(height), as_positive_int(width)


def as_input_shape(value: Any) -> tuple[int, int, int]:
    if len(value) == 2:
        return (3, *as_image_size(value))
    _require(value[0] in (1, 3))
    return (int(value[0]), *as_image_size(value[1:]))


def as_ordered_pair(value: Any) -> tuple[int, int]:
    first, second = value
    _require(as_positive_int(first) <= as_positive_int(second))
    return int(first), int(second)


def as_count_range(value: Any) -> tuple[int, int]:
    ends = several(value)
    if len(ends) == 1:
        ends.append(ends[0])
    return as_ordered_pair(ends)


def as_rules(value: Any) -> dict[str, str]:
    return {as_text(column): as_text(rule) for column, rule in dict(value).items()}


def as_bins(value: Any) -> dict[str, list[float]]:
    return {
        as_text(column): sorted(set(as_numbers(edges))) for column, edges in dict(value).items()
    }


def as_sizes(value: Any) -> list[int]:
    sizes = []
    for item in several(value):
        _require(not isinstance(item, range) or len(item) < _MOST_PCA_SIZES)
        sizes += [as_positive_int(size) for size in several(item)]
    _require(len(sizes) > 0)
    return sizes


def as_pca_settings(value: Any) -> list[int | str]:
    settings: list[int | str] = []
    for item in several(value):
        if item is None:
            settings.append("none")
        elif isinstance(item, str):
            _require(item in ("none", "auto"))
            settings.append(item)
        else:
            settings += as_sizes(item)
    _require(len(settings) > 0)
    return settings


def as_count_or_names(value: Any) -> int | list[str]:
    items = several(value)
    if len(items) == 1 and not isinstance(items[0], str):
        return as_positive_int(items[0])
    _require(len(items) > 0)
    return [as_text(item) for item in items]


def as_function(value: Any) -> Any:
    _require(callable(value))
    return value
