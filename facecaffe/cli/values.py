"""How each kind of value is typed on a command line."""

from __future__ import annotations

import argparse
import re
from typing import Any, Callable, NamedTuple

from facecaffe.calling import kinds


class Spelling(NamedTuple):
    """How the values of one kind are typed."""

    parse: Callable[[str], Any]  # Raises ValueError for bad text.
    metavar: str | None = None  # None stands for the option's own name.
    expected: str | None = None  # None stands for the kind's own description.
    separator: str = ","  # Joins the parts of a default value.
    is_several_words: bool = False


def _whole_numbers(separator: str) -> Callable[[str], list[int]]:
    return lambda text: [int(part) for part in text.lower().split(separator)]


def _number(text: str) -> float:
    """A decimal, or a quotient such as 1/128."""
    numerator, slash, denominator = text.partition("/")
    return float(numerator) / float(denominator) if slash else float(text)


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _rule(text: str) -> tuple[str, str]:
    column, rule = text.split("=", 1)
    return column, rule


def _bins(text: str) -> tuple[str, list[float]]:
    column, edges = _rule(text)
    return column, _numbers(edges)


def _sizes(text: str) -> int | range:
    if not re.fullmatch(r"\d+:\d+:\d+", text):
        return int(text)
    first, last, step = map(int, text.split(":"))
    return range(first, last + 1, step)


def _pca_setting(text: str) -> int | range | str:
    return text if text.isalpha() else _sizes(text)


def _count_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


_SPELLINGS = {
    kinds.WHOLE_NUMBER: Spelling(int, "N"),
    kinds.POSITIVE_INT: Spelling(int, "N"),
    kinds.NUMBER: Spelling(_number, "X"),
    kinds.POSITIVE_FLOAT: Spelling(_number, "X"),
    kinds.WEIGHT: Spelling(_number, "X"),
    kinds.SHARE: Spelling(_number, "X"),
    kinds.FRACTION: Spelling(_number, "X"),
    kinds.NUMBERS: Spelling(_numbers, "X[,X,X]", "like 127.5 or 104,117,123"),
    kinds.IMAGE_SIZE: Spelling(_whole_numbers("x"), "HxW", "HEIGHTxWIDTH, such as 112x96", "x"),
    kinds.INPUT_SHAPE: Spelling(_whole_numbers("x"), "HxW", "like 112x96, or 1x112x96 for grey"),
    kinds.COUNT_RANGE: Spelling(
        _whole_numbers("-"), "N[-M]", "a number or a range, such as 80-160", "-"
    ),
    kinds.SHARD: Spelling(_whole_numbers("/"), "I/N", "like 2/8, the second of eight"),
    kinds.RULES: Spelling(_rule, "COLUMN=RULE", "COLUMN=VALUE", is_several_words=True),
    kinds.BINS: Spelling(_bins, "COLUMN=A,B", "like yaw=-30,30", is_several_words=True),
    kinds.SIZES: Spelling(_sizes, "SIZE", "a size, or FIRST:LAST:STEP", is_several_words=True),
    kinds.PCA_SETTINGS: Spelling(
        _pca_setting, "SIZE", "a size, FIRST:LAST:STEP, none or auto", is_several_words=True
    ),
    kinds.COUNT_OR_NAMES: Spelling(_count_or_name, "N|NAME", is_several_words=True),
}
_AS_TYPED = Spelling(str)


def spelling_of(kind: kinds.Kind) -> Spelling:
    """The kind's spelling. Paths, text and choices are taken as they are typed."""
    return _SPELLINGS.get(kind, _AS_TYPED)


def reader_of(kind: kinds.Kind) -> Callable[[str], Any]:
    """The `type` for argparse. It runs the kind's check too, to quote a mistake as it was typed."""
    spelling = spelling_of(kind)

    def read(text: str) -> Any:
        try:
            value = spelling.parse(text)
            kind.convert([value] if spelling.is_several_words else value)
        except (TypeError, ValueError, ArithmeticError):
            expected = spelling.expected or kind.expected
            raise argparse.ArgumentTypeError(f"{text!r} is not {expected}") from None
        return value

    return read


def as_typed(kind: kinds.Kind, value: Any) -> str:
    """A default value, as a user would type it."""
    if isinstance(value, (tuple, list)):
        return spelling_of(kind).separator.join(as_typed(kind, part) for part in value)
    return f"{value:g}" if isinstance(value, float) else str(value)
