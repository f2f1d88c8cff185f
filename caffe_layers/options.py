"""A layer's `param_str`: a YAML mapping, checked against a dataclass."""

from __future__ import annotations

import dataclasses
import math
from typing import TypeVar

import yaml

from face_io.errors import InputError
from face_io.limits import PROTOTXT_NESTING
from face_io.mappings import convert, plain

Options = TypeVar("Options")


@dataclasses.dataclass(frozen=True)
class NoOptions:
    pass


def parse_options(param_str: str, options_type: type[Options]) -> Options:
    try:
        depth = 0
        for event in yaml.parse(param_str):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(
                event, yaml.CollectionEndEvent
            )
            if depth > PROTOTXT_NESTING or isinstance(event, yaml.AliasEvent):
                raise InputError(
                    f"param_str may not use aliases, or nest over {PROTOTXT_NESTING} deep"
                )
        values = yaml.safe_load(param_str)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:  # The second is from what looks like a date.
        problem = getattr(error, "problem", error)
        raise InputError(f"param_str {param_str!r} is not YAML: {problem}") from None
    return convert({} if values is None else values, options_type, "param_str")


def format_options(**values: object) -> str:
    values = {key: plain(value) for key, value in values.items()}
    return yaml.safe_dump(values, default_flow_style=True, sort_keys=False, width=math.inf).strip()


def require_at_least(least: float, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and value < least:
            raise InputError(f"{name} is {value}, but must be {least} or more")
