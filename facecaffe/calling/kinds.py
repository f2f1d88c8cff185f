"""The kinds of value that options take. One check serves Python and the command line.

In a signature, `count: PositiveInt` is an int to the function's body. Its Kind checks what the
caller gave, and converts it. `Optional[...]` and `Sequence[...]` go around any of them.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple, Sequence, Tuple, Union

from typing_extensions import Annotated

from facecaffe.calling import conversions


class Kind(NamedTuple):
    """What values an option takes."""

    expected: str  # Ends the sentence "x must be ...".
    convert: Callable[[Any], Any]  # Raises TypeError or ValueError for a bad value.
    accepted: str  # The annotation that callers see.
    choices: tuple[str, ...] = ()


def one_of(choices: Sequence[str]) -> Kind:
    """The kind of a choice among names, as in `Annotated[str, one_of(["a", "b"])]`."""
    names = tuple(choices)

    def chosen(value: Any) -> str:
        if value not in names:
            raise ValueError
        return str(value)

    literal = f"Literal[{', '.join(map(repr, names))}]"
    return Kind(f"one of {', '.join(names)}", chosen, literal, names)


def input_or(description: str, accepted: str) -> Kind:
    """The kind of an input that Python may also give in memory, in a form that the body checks."""
    return Kind(f"a path, or {description}", conversions.as_path_or_values, f"StrPath | {accepted}")


def inputs_or(description: str, accepted: str) -> Kind:
    """The kind of one such input or several. `Sequence[...]` would cut an array into its rows."""
    return Kind(
        f"one or more paths, or {description}",
        conversions.as_paths_or_values,
        f"StrPath | {accepted} | Sequence[StrPath | {accepted}]",
    )


def callback(accepted: str) -> Kind:
    """The kind of a function that the caller gives, which has no flag."""
    return Kind("a function", conversions.as_function, accepted)


def is_input(kind: Kind) -> bool:
    """Whether a path of this kind is read by the call."""
    return kind is INPUT or kind.convert in (
        conversions.as_path_or_values,
        conversions.as_paths_or_values,
    )


def is_several_inputs(kind: Kind) -> bool:
    """Whether it is a kind from `inputs_or`."""
    return kind.convert is conversions.as_paths_or_values


def is_callback(kind: Kind) -> bool:
    """Whether it is a kind from `callback`."""
    return kind.convert is conversions.as_function


INPUT = Kind("the path of a file or folder", conversions.as_path, "StrPath")
OUTPUT = Kind("a path to write to", conversions.as_path, "StrPath")
TEXT = Kind("some text", conversions.as_text, "str")
SWITCH = Kind("True or False", conversions.as_switch, "bool")
WHOLE_NUMBER = Kind("a whole number of 0 or more", conversions.as_whole_number, "int")
POSITIVE_INT = Kind("a whole number of 1 or more", conversions.as_positive_int, "int")
NUMBER = Kind("a number", conversions.as_number, "float")
POSITIVE_FLOAT = Kind("a number above 0", conversions.as_positive_float, "float")
WEIGHT = Kind("a number of 0 or more", conversions.as_weight, "float")
SHARE = Kind("a number from 0 to under 1", conversions.as_share, "float")
FRACTION = Kind("a number between 0 and 1", conversions.as_fraction, "float")
NUMBERS = Kind(
    "a number, or one for each channel", conversions.as_numbers, "float | Sequence[float]"
)
IMAGE_SIZE = Kind(
    "(height, width), such as (112, 96)", conversions.as_image_size, "tuple[int, int]"
)
INPUT_SHAPE = Kind(
    "(height, width), or (1, height, width)", conversions.as_input_shape, "tuple[int, ...]"
)
COUNT_RANGE = Kind(
    "a count, or a range such as (80, 160)", conversions.as_count_range, "int | tuple[int, int]"
)
SHARD = Kind("like (2, 8), the second of eight", conversions.as_ordered_pair, "tuple[int, int]")
RULES = Kind("a dict such as {'pose': 'reverse'}", conversions.as_rules, "Mapping[str, str]")
BINS = Kind(
    "a dict such as {'yaw': [-30, 30]}", conversions.as_bins, "Mapping[str, Sequence[float]]"
)
SIZES = Kind(
    "a size, or several such as range(8, 385, 8)", conversions.as_sizes, "int | Iterable[int]"
)
PCA_SETTINGS = Kind(
    "sizes, 'none' or 'auto'",
    conversions.as_pca_settings,
    "int | str | None | Iterable[int | str | None]",
)
COUNT_OR_NAMES = Kind(
    "a count, or names", conversions.as_count_or_names, "int | str | Sequence[str]"
)

# What an annotation means when it names no kind.
BUILT_IN = {str: TEXT, bool: SWITCH, float: NUMBER}

Input = Annotated[Path, INPUT]
Output = Annotated[Path, OUTPUT]
WholeNumber = Annotated[int, WHOLE_NUMBER]
PositiveInt = Annotated[int, POSITIVE_INT]
PositiveFloat = Annotated[float, POSITIVE_FLOAT]
Weight = Annotated[float, WEIGHT]
Share = Annotated[float, SHARE]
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
RunningPrecision = Annotated[str, one_of(["float32", "bf16", "int8"])]
Runtime = Annotated[str, one_of(["openvino", "onnxruntime", "pycaffe"])]
