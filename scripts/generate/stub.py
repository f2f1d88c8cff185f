"""facecaffe/__init__.pyi, which shows type checkers and editors the names that load lazily."""

from __future__ import annotations

import textwrap

from facecaffe import catalog
from scripts.generate import signatures

_HEAD = """\
# `make reference` writes this file from facecaffe/api.
import os
from typing import Any, Callable, Iterable, Literal, Mapping, Sequence, Union

from numpy.typing import ArrayLike
"""
_PATH_TYPE = "StrPath = Union[str, os.PathLike[str]]"


def text() -> str:
    imports = [
        f"from {module} import {name} as {name}" for name, module in catalog.MODULE_OF_CLASS.items()
    ]
    functions = [_function(command) for command in catalog.MODULE_OF_COMMAND]
    return "\n".join([_HEAD, *sorted(imports), "", _PATH_TYPE, "", *functions])


def _function(command: str) -> str:
    lines = [f"    {parameter}," for parameter in signatures.parameters(command, with_types=True)]
    docstring = f'r"""{signatures.declaration(command).docstring()}\n"""'
    ending = f") -> {signatures.result_name(command)}:"
    return "\n".join([f"def {command}(", *lines, ending, textwrap.indent(docstring, "    "), ""])
