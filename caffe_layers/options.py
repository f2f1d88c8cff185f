"""A layer's `param_str`: a YAML mapping, checked against a dataclass."""

from __future__ import annotations

import dataclasses
import math
import typing
from typing import Any, Literal, TypeVar, Union

import yaml

from face_io.errors import InputError

Options = TypeVar("Options")

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


@dataclasses.dataclass(frozen=True)
class NoOptions:
    pass


def parse_options(param_str: str, options_type: type[Options]) -> Options:
    try:
        values = yaml.safe_load(param_str)
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", error)
        raise InputError(f"param_str {param_str!r} is not YAML: {problem}") from None
    return _convert({} if values is None else values, options_type, "param_str")


def format_options(**values: object) -> str:
    return yaml.safe_dump(values, default_flow_style=True, sort_keys=False, width=math.inf).strip()


def _convert(value: Any, kind: Any, name: str) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return _convert_mapping(value, kind, name)
    if origin is Union:  # Optional[...]
        return None if value is None else _convert(value, parts[0], name)
    if origin is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(_convert(item, parts[0], name) for item in items)
    if origin is Literal:
        if value not in parts:
            raise InputError(f"{name} is {value!r}; use one of {', '.join(parts)}")
        return value
    if kind is float and not isinstance(value, bool):
        try:  # YAML 1.1 reads 1e-3 as text.
            if math.isfinite(float(value)):
                return float(value)
        except (TypeError, ValueError):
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
    return kind(**{key: _convert(value, kinds[key], key) for key, value in values.items()})


def require_at_least(least: float, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and value < least:
            raise InputError(f"{name} is {value}, but must be {least} or more")
