"""A prototxt as a tree with line numbers, whatever its fields are called.

Protobuf's own parser needs the schema, which a fork's file does not follow, and it keeps neither
lines nor comments.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from face_io.errors import InputError
from face_io.limits import PROTOTXT_NESTING

_TOKEN = re.compile(r"""#[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w.+-]+|\S""")
_CLOSERS = {"{": "}", "<": ">"}


@dataclass
class Field:
    """`name: value`, or `name { children }`. `span` is its place in the file's text."""

    name: str
    value: str | None
    children: list[Field]
    line: int
    span: tuple[int, int]

    def all(self, name: str) -> list[Field]:
        return [child for child in self.children if child.name == name]

    def get(self, name: str) -> str:
        """A child's value without its quotes, or "" if there is none."""
        return "".join(child.value or "" for child in self.all(name)[-1:]).strip("\"'")

    def remove(self, name: str) -> Field | None:
        found = self.all(name)
        self.children = [child for child in self.children if child.name != name]
        return found[-1] if found else None

    def content(self) -> str:
        return " ".join(
            f"{child.name}: {child.value}"
            if child.value
            else f"{child.name} {{ {child.content()} }}"
            for child in self.children
        )


class _Parser:
    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path, self.line, self.start, self.end = text, path, 1, 0, 0
        self.tokens = (match for match in _TOKEN.finditer(text) if match[0][0] != "#")
        self.ahead = next(self.tokens, None)

    def peek(self) -> str:
        return self.ahead[0] if self.ahead else ""

    def take(self, pattern: str, expected: str) -> str:
        token = self.peek()
        if self.ahead:
            self.line += self.text.count("\n", self.start, self.ahead.start())
            self.start, self.end = self.ahead.span()
            self.ahead = next(self.tokens, None)
        if not re.fullmatch(pattern, token):
            found = repr(token) if token else "the end of the file"
            raise InputError(
                f"{self.path}, line {self.line}: expected {expected}, but found {found}"
            )
        return token

    def skip(self, *tokens: str) -> bool:
        return self.peek() in tokens and bool(self.take(".", ""))

    def fields(self, closer: str, depth: int) -> Iterator[Field]:
        if depth > PROTOTXT_NESTING:
            raise InputError(
                f"{self.path}, line {self.line}: nested more than {PROTOTXT_NESTING} deep"
            )
        while self.peek() != closer:
            name = self.take(r"[A-Za-z_]\w*", f"a field's name or {closer or 'nothing'}")
            line, start = self.line, self.start
            self.skip(":")
            if self.skip("["):
                while not self.skip("]"):
                    yield self.field(name, line, start, depth)
                    self.skip(",")
            else:
                yield self.field(name, line, start, depth)
            self.skip(",", ";")

    def field(self, name: str, line: int, start: int, depth: int) -> Field:
        token = self.take(r"""[{<]|["'].+|[\w.+-]+""", f"a value for {name}")
        if token in _CLOSERS:
            children = list(self.fields(_CLOSERS[token], depth + 1))
            self.skip(_CLOSERS[token])
            return Field(name, None, children, line, (start, self.end))
        while token[0] in "\"'" and self.peek()[:1] in ("'", '"'):  # Adjacent strings are one.
            token += " " + self.take(".{2,}", "a closing quote")
        return Field(name, token, [], line, (start, self.end))


def outline(text: str, path: Path) -> Field:
    return Field("", None, list(_Parser(text, path).fields("", 0)), 1, (0, len(text)))
