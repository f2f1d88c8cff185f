"""A prototxt as a tree with line numbers, whatever its fields are called.

Protobuf's own parser needs the schema, which a fork's file does not follow, and it keeps neither
lines nor comments.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from face_io.errors import InputError
from face_io.limits import PROTOTXT_NESTING

_TOKEN = re.compile(
    r"""
    \#[^\n]*                # a comment
    | "(?:\\.|[^"\\\n])*"   # a string
    | '(?:\\.|[^'\\\n])*'
    | [\w.+-]+              # a name or a number
    | \S                    # a bracket or a separator
    """,
    re.VERBOSE,
)
_NAME = r"[A-Za-z_]\w*"
_START_OF_VALUE = r"""[{<]|["'].+|[\w.+-]+"""
_QUOTES = ("'", '"')
_CLOSERS = {"{": "}", "<": ">"}
_END_OF_FILE = ""


@dataclass
class Field:
    """`name: value`, or `name { children }`. It is `text[start:end]` of its file's text."""

    name: str
    value: str | None = None  # As it is written, with any quotes.
    children: list[Field] = field(default_factory=list)
    line: int = 1
    start: int = 0
    end: int = 0

    def find_all(self, name: str) -> list[Field]:
        """The children of that name."""
        return [child for child in self.children if child.name == name]

    def has(self, name: str) -> bool:
        return any(child.name == name for child in self.children)

    def inner(self, name: str) -> Field:
        """The last child of that name, or an empty block if there is none."""
        found = self.find_all(name)
        return found[-1] if found else Field(name)

    def unquoted(self) -> str:
        """The value without its quotes, or "" for a block."""
        return (self.value or "").strip("\"'")

    def value_of(self, name: str) -> str:
        """The value of the last child of that name without its quotes, or "" if there is none."""
        return self.inner(name).unquoted()

    def remove(self, name: str) -> Field | None:
        """Remove all children of that name, and return the last of them."""
        found = self.find_all(name)
        self.children = [child for child in self.children if child.name != name]
        return found[-1] if found else None

    def content(self) -> str:
        """The children as prototxt, on one line."""
        parts = []
        for child in self.children:
            if child.value:
                parts.append(f"{child.name}: {child.value}")
            else:
                parts.append(f"{child.name} {{ {child.content()} }}")
        return " ".join(parts)


def outline(text: str, path: Path) -> Field:
    """Parse a prototxt into a nameless field. `path` is for messages."""
    children = list(_Parser(text, path).fields(_END_OF_FILE, depth=0))
    return Field("", children=children, end=len(text))


class _Parser:
    def __init__(self, text: str, path: Path) -> None:
        self._text = text
        self._path = path
        self._tokens = (match for match in _TOKEN.finditer(text) if not match[0].startswith("#"))
        self._next = next(self._tokens, None)
        # These three tell where the token that was taken last lies.
        self._line = 1
        self._start = 0
        self._end = 0

    def fields(self, closer: str, depth: int) -> Iterator[Field]:
        """Read fields up to `closer`. `name: [a, b]` gives two fields of that name."""
        if depth > PROTOTXT_NESTING:
            raise self._error(f"nested more than {PROTOTXT_NESTING} deep")
        while self._peek() != closer:
            name = self._expect(_NAME, f"a field's name or {closer or 'nothing'}")
            line = self._line
            start = self._start
            self._skip(":")
            if self._skip("["):
                while not self._skip("]"):
                    yield self._field(name, line, start, depth)
                    self._skip(",")
            else:
                yield self._field(name, line, start, depth)
            self._skip(",", ";")

    def _field(self, name: str, line: int, start: int, depth: int) -> Field:
        """Read the value or the block that follows a field's name."""
        token = self._expect(_START_OF_VALUE, f"a value for {name}")
        if token in _CLOSERS:
            children = list(self.fields(_CLOSERS[token], depth + 1))
            self._take()
            return Field(name, None, children, line, start, self._end)
        # Strings that follow each other are one value.
        while token.startswith(_QUOTES) and self._peek().startswith(_QUOTES):
            token += " " + self._expect(".{2,}", "a closing quote")
        return Field(name, token, [], line, start, self._end)

    def _peek(self) -> str:
        return self._next[0] if self._next else _END_OF_FILE

    def _take(self) -> str:
        token = self._peek()
        if self._next:
            self._line += self._text.count("\n", self._start, self._next.start())
            self._start, self._end = self._next.span()
            self._next = next(self._tokens, None)
        return token

    def _expect(self, pattern: str, description: str) -> str:
        """Take the next token, which must match `pattern`."""
        token = self._take()
        if not re.fullmatch(pattern, token):
            found = repr(token) if token else "the end of the file"
            raise self._error(f"expected {description}, but found {found}")
        return token

    def _skip(self, *tokens: str) -> bool:
        """Take the next token if it is one of these, and return whether it was."""
        if self._peek() not in tokens:
            return False
        self._take()
        return True

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._path}, line {self._line}: {problem}")
