"""The plain data in a pickle: lists, tuples, numbers, bytes, and NumPy's arrays of those.

Python's own loader calls whatever the file names, and reserves whatever memory it asks for. So the
instructions are followed here, where a name is only ever looked up in `_BUILDERS`. No step copies
what an earlier one made, which keeps the memory in proportion to the file's size.
"""

from __future__ import annotations

import io
import pickletools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np

from face_io import limits
from face_io.errors import InputError
from face_io.inputs import note_input

_OPCODES = {opcode.code.encode("latin-1"): opcode for opcode in pickletools.opcodes}
_DIGIT_LINES = ("INT", "LONG", "GET", "PUT")
_LONGEST_DIGIT_LINE = 21
_TEXTS = (
    *("STRING", "BINSTRING", "SHORT_BINSTRING"),
    *("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"),
)
_LITERALS = (
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "FLOAT", "BINFLOAT"),
    *("BINBYTES", "SHORT_BINBYTES", "BINBYTES8"),
)
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLE_SIZES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_NUMBER_TYPE = re.compile(rb"b1|[iu][1248]|f[248]")
_OBJECT_TYPES = (b"O4", b"O8")
_LONGEST_NAME = 80
# What a step raises if the file gives it the wrong things.
_NONSENSE = (ValueError, TypeError, LookupError, AttributeError, OverflowError)


class _NotPlain(Exception):
    """The file holds something else, which the argument names."""


@dataclass
class _ElementType:
    code: bytes
    order: bytes = b"="

    def set_state(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]

    def numbers_in(self, content: bytes) -> np.ndarray:
        if not _NUMBER_TYPE.fullmatch(self.code):
            raise _NotPlain(f"an array of {_shown(self.code)}")
        order = ">" if self.order == b">" else "<"
        return np.frombuffer(content, order + self.code.decode())


@dataclass
class Array:
    """A NumPy array, less its shape. `stored` is its bytes, or else the list of its objects."""

    element: _ElementType | None = None
    stored: Any = b""

    def set_state(self, state: tuple[Any, ...]) -> None:
        _version, _shape, self.element, _order, self.stored = state
        self.values()  # It raises if they do not go together.

    def values(self) -> Any:
        """The elements in one row, as a list or an array. They are not copied."""
        if self.element is None:
            return []
        if self.element.code in _OBJECT_TYPES and isinstance(self.stored, list):
            return self.stored
        return self.element.numbers_in(self.stored)


def _bytes_of(content: bytes = b"", _encoding: bytes = b"latin1") -> bytes:
    """Before protocol 3, Python 3 writes bytes as Latin-1 text. All text is bytes here already."""
    if not isinstance(content, bytes):
        raise TypeError
    return content


def _array_of_buffer(content: bytes, element: _ElementType, shape: Any, _order: bytes) -> Array:
    array = Array()
    array.set_state((1, shape, element, False, content))
    return array


@dataclass(frozen=True)
class _Builder:
    """What stands for a function or a class that the file names."""

    build: Callable[..., Any]


_BUILDERS: dict[bytes, Callable[..., Any]] = {
    b"_codecs.encode": _bytes_of,
    b"builtins.bytes": _bytes_of,
    b"builtins.bytearray": _bytes_of,
    b"numpy.dtype": lambda code, *_flags: _ElementType(code),
    b"numpy.ndarray": lambda: None,  # It is only ever an argument of the next.
    b"numpy.core.multiarray._reconstruct": lambda *_unused: Array(),
    b"numpy.core.multiarray.scalar": lambda element, content: element.numbers_in(content).item(),
    b"numpy.core.numeric._frombuffer": _array_of_buffer,
}


def _builder_named(module: bytes, name: bytes) -> _Builder:
    full_name = module[:_LONGEST_NAME] + b"." + name[:_LONGEST_NAME]
    # Python 2 and NumPy 2 have other names for two modules.
    usual_name = full_name.replace(b"__builtin__.", b"builtins.").replace(b"._core.", b".core.")
    if usual_name not in _BUILDERS:
        raise _NotPlain(_shown(full_name))
    return _Builder(_BUILDERS[usual_name])


def _shown(name: bytes) -> str:
    return ascii(name[:_LONGEST_NAME].decode("latin-1"))


class _Machine:
    """The stack and the memo on which a pickle's instructions work."""

    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def follow(self, name: str, argument: Any) -> None:
        if name in ("PUT", "BINPUT", "LONG_BINPUT"):
            self._memo[argument] = self.stack[-1]
        elif name == "MEMOIZE":
            self._memo[len(self._memo)] = self.stack[-1]
        elif name == "MARK":
            self._marks.append(len(self.stack))
        elif name == "APPEND":
            item = self.stack.pop()
            self.stack[-1].append(item)
        elif name == "APPENDS":
            items = self._since_mark()
            self.stack[-1].extend(items)
        elif name == "BUILD":
            state = self.stack.pop()
            self.stack[-1].set_state(state)
        elif name not in ("PROTO", "FRAME", "READONLY_BUFFER"):
            value = self._new_value(name, argument)
            self.stack.append(value)

    def _new_value(self, name: str, argument: Any) -> Any:
        if name in _LITERALS:
            return argument
        if name in _TEXTS:
            return argument.encode("latin-1")
        if name == "BYTEARRAY8":
            return bytes(argument)
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in ("GET", "BINGET", "LONG_BINGET"):
            return self._memo[argument]
        if name == "EMPTY_LIST":
            return []
        if name == "LIST":
            return self._since_mark()
        if name == "TUPLE":
            return tuple(self._since_mark())
        if name in _TUPLE_SIZES:
            return tuple(self._last(_TUPLE_SIZES[name]))
        if name == "GLOBAL":
            return _builder_named(*argument.encode().split(b" ", 1))
        if name == "STACK_GLOBAL":
            return _builder_named(*self._last(2))
        if name == "REDUCE":
            builder, arguments = self._last(2)
            if not isinstance(arguments, tuple) or len(arguments) > 4:
                raise TypeError
            return builder.build(*arguments)
        if name in ("EMPTY_DICT", "DICT"):
            raise _NotPlain("a dict")
        raise ValueError

    def _last(self, count: int) -> list[Any]:
        items = [self.stack.pop() for _ in range(count)]
        return items[::-1]

    def _since_mark(self) -> list[Any]:
        return self._last(len(self.stack) - self._marks.pop())


def read_plain_pickle(file: Path) -> Any:
    """What a pickle of any protocol holds. Text comes as bytes, and an array as an Array."""
    note_input(file)
    if file.stat().st_size > limits.PICKLE_BYTES:
        raise InputError(
            f"{file} is over the limit of {limits.PICKLE_BYTES >> 20:,} MB for a pickle. "
            "Is it the right file?"
        )
    content = file.read_bytes()
    stream = io.BytesIO(content)
    try:
        return _load(stream, file)
    except InputError:
        raise
    except _NotPlain as error:
        raise InputError(
            f"{file} holds {error}. Only lists, numbers, bytes and NumPy's arrays of them are read "
            "from a pickle, since others can run code. Is it the right file?"
        ) from None
    except _NONSENSE:
        if stream.tell() == len(content) and _starts_as_pickle(content):
            raise InputError(f"{file} is cut off. Download it again.") from None
        raise InputError(f"{file} is not a pickle, or is damaged. Is it the right file?") from None


def _starts_as_pickle(content: bytes) -> bool:
    """Whether it names its protocol or, before protocol 2, opens a tuple or a list."""
    return content[:1] in (b"", b"\x80", b"(", b"]")


def _load(stream: io.BytesIO, file: Path) -> Any:
    machine = _Machine()
    for _ in range(limits.PICKLE_STEPS):
        opcode = _OPCODES[stream.read(1)]
        if opcode.name == "STOP":
            return machine.stack.pop()
        machine.follow(opcode.name, _argument_of(opcode, stream))
    raise InputError(
        f"{file} is over the limit of {limits.PICKLE_STEPS:,} steps for a pickle. "
        "Is it the right file?"
    )


def _argument_of(opcode: pickletools.OpcodeInfo, stream: io.BytesIO) -> Any:
    if opcode.arg is None:
        return None
    if opcode.name == "STRING":  # pickletools takes only ASCII here, and Python 2 wrote any bytes.
        quoted = stream.readline().rstrip(b"\r\n")
        return quoted[1:-1].decode("unicode_escape")
    if opcode.name in _DIGIT_LINES:  # A number of a million digits would take minutes to convert.
        return opcode.arg.reader(io.BytesIO(stream.readline(_LONGEST_DIGIT_LINE)))
    return opcode.arg.reader(stream)
