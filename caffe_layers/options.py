"""A layer's `param_str`: a YAML mapping, checked against a dataclass."""

from __future__ import annotations

import dataclasses
import math
from typing import TypeVar

import yaml

from face_io.errors import InputError
from face_io.limits import PROTOTXT_NESTING
from face_io.mappings import as_builtins, convert

Options = TypeVar("Options")


@dataclasses.dataclass(frozen=True)
class NoOptions:
    """The options of a layer that takes none."""


def parse_options(param_str: str, options_type: type[Options]) -> Options:
    """Read a `param_str`, such as "{classes: 10}", into the dataclass `options_type`."""
    values = load_yaml(param_str)
    return convert({} if values is None else values, options_type, "param_str")


def load_yaml(param_str: str) -> object:
    """The values in a `param_str`, unchecked."""
    try:
        is_simple = _is_simple(param_str)
        values = yaml.safe_load(param_str) if is_simple else None
    except (yaml.YAMLError, ValueError) as error:  # The second is from what looks like a date.
        problem = getattr(error, "problem", error)
        raise InputError(f"param_str {param_str!r} is not YAML: {problem}") from None
    if not is_simple:
        raise InputError(f"param_str may not use aliases, or nest over {PROTOTXT_NESTING} deep")
    return values


def _is_simple(text: str) -> bool:
    """Deep nesting would overflow the loader's stack, and aliases could fill the memory."""
    depth = 0
    for event in yaml.parse(text):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > PROTOTXT_NESTING or isinstance(event, yaml.AliasEvent):
            return False
    return True


def format_options(**values: object) -> str:
    """Write a `param_str` on one line.

    >>> format_options(classes=10, grid=(2, 2))
    '{classes: 10, grid: [2, 2]}'
    """
    mapping = {key: as_builtins(value) for key, value in values.items()}
    return yaml.safe_dump(mapping, default_flow_style=True, sort_keys=False, width=math.inf).strip()


def require_at_least(least: float, **values: float | None) -> None:
    """Raise if one of the options is below `least`. One that is None passes."""
    for name, value in values.items():
        if value is not None and value < least:
            raise InputError(f"{name} is {value}, but must be {least} or more")
