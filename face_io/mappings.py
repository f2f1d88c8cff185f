"""Plain values from YAML or JSON, checked against a dataclass."""

from __future__ import annotations

import dataclasses
import math
import typing
from typing import Any, Literal, Union

from face_io.errors import InputError

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def plain(value: Any) -> Any:
    """What `convert` turns back into `value`. Fields at their defaults are left out."""
    if dataclasses.is_dataclass(value):
        fields = (f for f in dataclasses.fields(value) if getattr(value, f.name) != f.default)
        return {field.name: plain(getattr(value, field.name)) for field in fields}
    return list(map(plain, value)) if isinstance(value, (tuple, list)) else value


def convert(value: Any, kind: Any, name: str) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return _convert_mapping(value, kind, name)
    if origin is Union:  # Optional[...]
        return None if value is None else convert(value, parts[0], name)
    if origin is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(convert(item, parts[0], name) for item in items)
    if origin is Literal:
        if value not in parts:
            raise InputError(f"{name} is {value!r}; use one of {', '.join(parts)}")
        return value
    if kind is float and not isinstance(value, bool):
        try:  # YAML 1.1 reads 1e-3 as text.
            if math.isfinite(float(value)):
                return float(value)
        except (TypeError, ValueError, OverflowError):
            pass
    elif type(value) is kind:
        return value
    raise InputError(f"{name} is {value!r}, but must be {_KINDS[kind]}")


def _convert_mapping(values: Any, kind: Any, name: str) -> Any:
    if not isinstance(values, dict):
        raise InputError(f"{name} is {values!r}, but must be a mapping such as {{key: value}}")
    kinds = typing.get_type_hints(kind)
    for key in values:
        if key not in kinds:
            raise InputError(f"{name} has the unknown key {key!r}; its keys are {', '.join(kinds)}")
    for field in dataclasses.fields(kind):
        if field.default is dataclasses.MISSING and field.name not in values:
            raise InputError(f"{name} needs the key {field.name!r}")
    return kind(**{key: convert(value, kinds[key], key) for key, value in values.items()})
