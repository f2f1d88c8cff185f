"""All that a prototxt needs and the engine lacks, in one message that says what would help."""

from __future__ import annotations

import importlib.util
import re
import sys
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from caffe.errors import CaffeError
from facecaffe_files import fork_features

# Caffe has these layer types and the engine leaves them out. The values say what to do instead.
_LEFT_OUT = {
    "WindowData": "cut the windows out and list them for ImageData, or use a Python layer",
}
_MOST_NAMED = 40

_TOKEN = re.compile(r"""\n|#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w.+-]+|\S""")


@dataclass(frozen=True)
class Lack:
    """One use of something that the engine lacks. `line` is 0 if that is not known."""

    kind: Literal["layer type", "option", "Python module"]
    name: str
    line: int = 0
    is_mended: bool = False

    @property
    def is_option(self) -> bool:
        """Whether this keeps protobuf from reading the file at all."""
        return self.kind == "option"


@dataclass
class _Entry:
    """A field of a prototxt, with its values or, if it is a block, the fields inside it."""

    name: str
    line: int
    values: list[str] = field(default_factory=list)
    inside: list[_Entry] = field(default_factory=list)

    def first(self, name: str) -> _Entry:
        """Return the first field of that name inside, or an empty one."""
        return next((one for one in self.inside if one.name == name), _Entry(name, self.line))

    @property
    def value(self) -> str:
        return "".join(value.strip("\"'") for value in self.values)


def of_type(name: str, line: int = 0) -> Lack:
    """Return the lack of a layer type."""
    return Lack("layer type", name, line, name in fork_features.MENDED_TYPES)


def find(content: str, kind: Any, layer_types: Container[str] | None) -> list[Lack]:
    """Return what the text of a prototxt needs beyond the descriptor `kind` and these types."""
    outline = _outline(content)
    lacks = sorted(_lacks_in(outline, kind, layer_types, path=""), key=lambda lack: lack.line)
    if not outline.first("layer").inside:  # The converter takes neither solvers nor V1 nets.
        return [replace(lack, is_mended=False) for lack in lacks]
    return lacks


def _outline(content: str) -> _Entry:
    """Read a prototxt without a schema. Its syntax is for protobuf to check, so nothing fails.

    If the braces do not pair up, fields only seem to be misplaced, and so none is returned.
    """
    open_blocks = [_Entry("", 1)]
    entry = _Entry("", 1)
    line = 1
    expects_value = False
    in_list = False
    for token in _TOKEN.findall(content):
        if token == "\n":
            line += 1
        elif token == ":":
            expects_value = True
        elif token in ("[", "]"):
            in_list = token == "["
            expects_value = False
        elif token in ("{", "<"):
            open_blocks.append(entry)
            expects_value = in_list = False
        elif token in ("}", ">"):
            entry = open_blocks.pop()
            if not open_blocks:
                break
        elif token[0] in "#,;":
            continue
        elif expects_value or in_list or token[0] in "\"'":
            entry.values.append(token)
            expects_value = False
        elif token.isidentifier():
            entry = _Entry(token, line)
            open_blocks[-1].inside.append(entry)
    return open_blocks[0] if len(open_blocks) == 1 else _Entry("", 1)


def _lacks_in(
    block: _Entry, kind: Any, layer_types: Container[str] | None, path: str
) -> Iterator[Lack]:
    """Yield what a block lacks. `path` leads to it from its layer, or from the file's top."""
    has_unknown_type = False
    if kind.name == "LayerParameter":
        path = ""
        layer_type = block.first("type")
        has_unknown_type = layer_types is not None and layer_type.value not in layer_types
        if has_unknown_type:
            yield of_type(layer_type.value, layer_type.line)
        module = block.first("python_param").first("module")
        if layer_type.value == "Python" and not _is_installed(module.value):
            yield Lack("Python module", module.value, module.line)
    for entry in block.inside:
        name = path + entry.name
        known = kind.fields_by_name.get(entry.name)
        if known is None and has_unknown_type:
            yield Lack("option", "", entry.line)  # It comes with the type, and so needs no name.
        elif known is None and kind.name == "NetParameter":
            yield Lack("option", name, entry.line, name in fork_features.HARMLESS_NET_OPTIONS)
        elif known is None:
            yield Lack("option", name, entry.line, fork_features.is_mended_option(name))
        elif known.message_type:
            yield from _lacks_in(entry, known.message_type, layer_types, f"{name}.")
        elif known.enum_type:
            for value in entry.values:
                if value.isidentifier() and value not in known.enum_type.values_by_name:
                    is_mended = entry.name == "engine"  # No other choice can be dropped.
                    yield Lack("option", f"{name}: {value}", entry.line, is_mended)


def _is_installed(module: str) -> bool:
    """Return whether a module's outermost package can be found. None of its code runs."""
    package = module.partition(".")[0]
    return package in sys.modules or bool(package and importlib.util.find_spec(package))


def error(path: object, lacks: Sequence[Lack], kind: Any) -> CaffeError:
    """Return the error for a prototxt of the descriptor `kind` that has these lacks."""
    named = [lack for lack in lacks if lack.name or not lack.is_option]
    message = advice(named) if kind.name == "NetParameter" else _solver_advice(named)
    types = (lack.name for lack in lacks if lack.kind == "layer type")
    return CaffeError(f"{path}:{named[0].line}: {message}", missing_type=next(types, None))


def advice(lacks: Sequence[Lack]) -> str:
    """Return sentences that name a net's lacks, and say what to do about them."""
    mended = [lack for lack in lacks if lack.is_mended]
    others = [lack for lack in lacks if not lack.is_mended]
    sentences = [f"the engine lacks {_listed(lacks)}."]
    if not others:
        sentences.append("`facecaffe convert_prototxt` mends that.")
    elif mended:
        sentences.append(f"`facecaffe convert_prototxt` mends only {', '.join(_names(mended))}.")
    else:
        sentences.append("`facecaffe convert_prototxt` does not mend that.")
    sentences += dict.fromkeys(_remedy(lack) for lack in others)
    return " ".join(sentences)


def _solver_advice(lacks: Sequence[Lack]) -> str:
    return f"the engine lacks {_listed(lacks)}. Check the spelling, and remove what a fork added."


def _remedy(lack: Lack) -> str:
    if lack.kind == "Python module":
        return "Put a Python module's folder on PYTHONPATH."
    if lack.name in _LEFT_OUT:
        return f"{lack.name} is not supported: {_LEFT_OUT[lack.name]}."
    return "Check the spelling; a fork's own layer can be written as a Python layer."


def _names(lacks: Sequence[Lack]) -> list[str]:
    return list(dict.fromkeys(lack.name for lack in lacks))


def _listed(lacks: Sequence[Lack]) -> str:
    """Name each thing once, with the line of its first use and the number of its other uses."""
    lines_of: dict[str, list[int]] = {}
    for lack in lacks:
        lines_of.setdefault(f"the {lack.kind} {lack.name!r}", []).append(lack.line)
    parts = [name + _where(lines) for name, lines in lines_of.items()]
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED:] = [f"and {len(parts) - _MOST_NAMED} more"]
    return ", ".join(parts)


def _where(lines: list[int]) -> str:
    first, *others = lines
    if not first:
        return ""
    return f" (line {first} and {len(others)} more)" if others else f" (line {first})"
