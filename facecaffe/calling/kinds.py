"""The kinds of value that options take. One check serves Python and the command line.

In a signature, `count: PositiveInt` is an int to the function's body. Its Kind checks what the
caller gave, and converts it. `Optional[...]` and `Sequence[...]` go around any of them.
"""

from __future__ import annotations

import math
import operator
import os
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, List, NamedTuple, Sequence, Tuple, Union

from typing_extensions import Annotated

_MOST_PCA_SIZES = 100_000


class Kind(NamedTuple):
    expected: str  # Ends the sentence "x must be ...".
    convert: Callable[[Any], Any]  # Raises TypeError or ValueError for a bad value.
    accepted: str  # The annotation that callers see.
    choices: tuple[str, ...] = ()


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _path(value: Any) -> Path:
    text = os.fsdecode(value)
    _require(text != "" and "\0" not in text)  # Path("") would mean the current folder.
    return Path(os.path.expanduser(text))


def _path_or_values(value: Any) -> Any:
    _require(value is not None)
    return _path(value) if isinstance(value, (str, bytes, os.PathLike)) else value


def _paths_or_values(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [_path_or_values(item) for item in value]
    return _path_or_values(value)


def _text(value: Any) -> str:
    _require(isinstance(value, str) and value != "")
    return str(value)


def _switch(value: Any) -> bool:
    _require(value in (True, False))  # The text "no" would count as true.
    return bool(value)


def _whole_number(value: Any) -> int:
    _require(not isinstance(value, bool))
    if isinstance(value, float) and value.is_integer():  # As in max_iter=1e4.
        value = int(value)
    _require(operator.index(value) >= 0)
    return int(value)


def _positive_int(value: Any) -> int:
    _require(_whole_number(value) >= 1)
    return int(value)


def _number(value: Any) -> float:
    _require(not isinstance(value, bool) and math.isfinite(value))
    return float(value)


def _positive_float(value: Any) -> float:
    _require(_number(value) > 0)
    return float(value)


def _weight(value: Any) -> float:
    _require(_number(value) >= 0)
    return float(value)


def _fraction(value: Any) -> float:
    _require(0 < _number(value) < 1)
    return float(value)


def several(value: Any) -> list[Any]:
    """The items of a list or of its like, or else the one value as a list."""
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return list(value)
    return [value]


def _numbers(value: Any) -> tuple[float, ...]:
    numbers = tuple(_number(item) for item in several(value))
    _require(len(numbers) > 0)
    return numbers


def _image_size(value: Any) -> tuple[int, int]:
    height, width = value
    return _positive_int(height), _positive_int(width)


def _input_shape(value: Any) -> tuple[int, int, int]:
    if len(value) == 2:
        return (3, *_image_size(value))
    _require(value[0] in (1, 3))
    return (int(value[0]), *_image_size(value[1:]))


def _ordered_pair(value: Any) -> tuple[int, int]:
    first, second = value
    _require(_positive_int(first) <= _positive_int(second))
    return int(first), int(second)


def _count_range(value: Any) -> tuple[int, int]:
    ends = several(value)
    if len(ends) == 1:
        ends.append(ends[0])
    return _ordered_pair(ends)


def _rules(value: Any) -> dict[str, str]:
    return {_text(column): _text(rule) for column, rule in dict(value).items()}


def _bins(value: Any) -> dict[str, list[float]]:
    return {_text(column): sorted(set(_numbers(edges))) for column, edges in dict(value).items()}


def _sizes(value: Any) -> list[int]:
    sizes = []
    for item in several(value):
        _require(not isinstance(item, range) or len(item) < _MOST_PCA_SIZES)
        sizes += [_positive_int(size) for size in several(item)]
    _require(len(sizes) > 0)
    return sizes


def _pca_settings(value: Any) -> list[int | str]:
    settings: list[int | str] = []
    for item in several(value):
        if isinstance(item, str):
            _require(item in ("none", "auto"))
            settings.append(item)
        else:
            settings += _sizes(item)
    _require(len(settings) > 0)
    return settings


def _count_or_names(value: Any) -> int | list[str]:
    items = several(value)
    if len(items) == 1 and not isinstance(items[0], str):
        return _positive_int(items[0])
    _require(len(items) > 0)
    return [_text(item) for item in items]


def _function(value: Any) -> Any:
    _require(callable(value))
    return value


def one_of(choices: Sequence[str]) -> Kind:
    """For `Annotated[str, one_of(...)]`."""
    names = tuple(choices)

    def chosen(value: Any) -> str:
        _require(value in names)
        return str(value)

    literal = f"Literal[{', '.join(map(repr, names))}]"
    return Kind(f"one of {', '.join(names)}", chosen, literal, names)


def input_or(description: str, accepted: str) -> Kind:
    """For an input that Python may also give in memory. The function checks that form itself."""
    return Kind(f"a path, or {description}", _path_or_values, f"StrPath | {accepted}")


def inputs_or(description: str, accepted: str) -> Kind:
    """As `input_or`, for one input or several. `Sequence[...]` would cut an array into its rows."""
    return Kind(
        f"one or more paths, or {description}",
        _paths_or_values,
        f"StrPath | {accepted} | Sequence[StrPath | {accepted}]",
    )


def callback(accepted: str) -> Kind:
    """For a function that the caller gives, which has no flag."""
    return Kind("a function", _function, accepted)


def is_input(kind: Kind) -> bool:
    return kind is INPUT or kind.convert in (_path_or_values, _paths_or_values)


def is_several_inputs(kind: Kind) -> bool:
    return kind.convert is _paths_or_values


def is_callback(kind: Kind) -> bool:
    return kind.convert is _function


INPUT = Kind("the path of a file or folder", _path, "StrPath")
OUTPUT = Kind("a path to write to", _path, "StrPath")
TEXT = Kind("some text", _text, "str")
SWITCH = Kind("True or False", _switch, "bool")
WHOLE_NUMBER = Kind("a whole number of 0 or more", _whole_number, "int")
POSITIVE_INT = Kind("a whole number of 1 or more", _positive_int, "int")
NUMBER = Kind("a number", _number, "float")
POSITIVE_FLOAT = Kind("a number above 0", _positive_float, "float")
WEIGHT = Kind("a number of 0 or more", _weight, "float")
FRACTION = Kind("a number between 0 and 1", _fraction, "float")
NUMBERS = Kind("a number, or one for each channel", _numbers, "float | Sequence[float]")
IMAGE_SIZE = Kind("(height, width), such as (112, 96)", _image_size, "tuple[int, int]")
INPUT_SHAPE = Kind("(height, width), or (1, height, width)", _input_shape, "tuple[int, ...]")
COUNT_RANGE = Kind("a count, or a range such as (80, 160)", _count_range, "int | tuple[int, int]")
SHARD = Kind("like (2, 8), the second of eight", _ordered_pair, "tuple[int, int]")
RULES = Kind("a dict such as {'pose': 'reverse'}", _rules, "Mapping[str, str]")
BINS = Kind("a dict such as {'yaw': [-30, 30]}", _bins, "Mapping[str, Sequence[float]]")
SIZES = Kind("a size, or several such as range(8, 385, 8)", _sizes, "int | Iterable[int]")
PCA_SETTINGS = Kind("sizes, 'none' or 'auto'", _pca_settings, "int | str | Iterable[int | str]")
COUNT_OR_NAMES = Kind("a count, or names", _count_or_names, "int | str | Sequence[str]")

# What an annotation means when it names no kind.
BUILT_IN = {str: TEXT, bool: SWITCH, float: NUMBER}

Input = Annotated[Path, INPUT]
Output = Annotated[Path, OUTPUT]
WholeNumber = Annotated[int, WHOLE_NUMBER]
PositiveInt = Annotated[int, POSITIVE_INT]
PositiveFloat = Annotated[float, POSITIVE_FLOAT]
Weight = Annotated[float, WEIGHT]
Fraction = Annotated[float, FRACTION]
Numbers = Annotated[Tuple[float, ...], NUMBERS]
ImageSize = Annotated[Tuple[int, int], IMAGE_SIZE]
InputShape = Annotated[Tuple[int, int, int], INPUT_SHAPE]
CountRange = Annotated[Tuple[int, int], COUNT_RANGE]
Shard = Annotated[Tuple[int, int], SHARD]
Rules = Annotated[Dict[str, str], RULES]
Bins = Annotated[Dict[str, List[float]], BINS]
Sizes = Annotated[Sequence[int], SIZES]
PcaSettings = Annotated[Sequence[Union[int, str]], PCA_SETTINGS]
CountOrNames = Annotated[Union[int, List[str]], COUNT_OR_NAMES]
Precision = Annotated[str, one_of(["float32", "bf16"])]
