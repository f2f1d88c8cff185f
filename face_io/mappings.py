"""Values from YAML or JSON, checked against a dataclass, and the way back.

msgspec checks each value. The walk down to the values is our own, since msgspec passes over a
dataclass's unknown keys, and its messages do not show the value that it found.
"""

from __future__ import annotations

import dataclasses
import sys
import typing
from typing import Any, Literal, Union

import msgspec
from typing_extensions import Annotated

from face_io.errors import InputError

_FiniteFloat = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_DESCRIPTIONS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def as_builtins(value: Any) -> Any:
    """`value` as dicts and lists, which `convert` turns back. Default values are left out."""
    if isinstance(value, (tuple, list)):
        return [as_builtins(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    mapping = {}
    for field in dataclasses.fields(value):
        field_value = getattr(value, field.name)
        if field_value != field.default:
            mapping[field.name] = as_builtins(field_value)
    return mapping


def convert(value: Any, kind: Any, name: str) -> Any:
    """`value` as a `kind`, or an InputError that calls it `name`.

    `kind` is a dataclass, `Optional[...]`, `Tuple[..., ...]`, a Literal of texts, int, float, bool
    or str. One value may stand for a tuple of one.

    >>> convert("1e-3", typing.Tuple[float, ...], "mean")
    (0.001,)
    """
    if dataclasses.is_dataclass(kind):
        return _convert_mapping(value, kind, name)
    if typing.get_origin(kind) is Union:
        present_kind, _ = typing.get_args(kind)
        return None if value is None else convert(value, present_kind, name)
    if typing.get_origin(kind) is tuple:
        item_kind, _ = typing.get_args(kind)
        items = value if isinstance(value, list) else [value]
        return tuple(convert(item, item_kind, name) for item in items)
    return _convert_single(value, kind, name)


def _convert_mapping(values: Any, kind: Any, name: str) -> Any:
    if not isinstance(values, dict):
        raise InputError(f"{name} is {values!r}, but must be a mapping such as {{key: value}}")
    kinds = typing.get_type_hints(kind)
    for key in values:
        if key not in kinds:
            raise InputError(f"{name} has the unknown key {key!r}; its keys are {', '.join(kinds)}")
    for field in msgspec.inspect.type_info(kind).fields:  # type: ignore[attr-defined]
        if field.required and field.name not in values:
            raise InputError(f"{name} needs the key {field.name!r}")
    return kind(**{key: convert(value, kinds[key], key) for key, value in values.items()})


def _convert_single(value: Any, kind: Any, name: str) -> Any:
    try:
        if kind is float:
            # YAML reads 1e-3 as text, and msgspec 0.18 crashes on an int too large for a float.
            number = float(value) if type(value) in (str, int) else value
            return msgspec.convert(number, _FiniteFloat)
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, ValueError, OverflowError):
        if typing.get_origin(kind) is Literal:
            choices = ", ".join(typing.get_args(kind))
            raise InputError(f"{name} is {value!r}; use one of {choices}") from None
        raise InputError(f"{name} is {value!r}, but must be {_DESCRIPTIONS[kind]}") from None
