"""Finds the source of a project's Python layers, and checks it without importing it."""

from __future__ import annotations

import ast
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from typing import Iterator, Sequence

from facecaffe.nets.checks.python2 import (
    Outdated,
    imported_by,
    outdated_uses,
    parse_old,
    unguarded_nodes,
)
from facecaffe.nets.problems import NetProblem


class LayerModules:
    """Checks each layer's module once, with the project's other modules that it imports.

    Attributes:
        problems: Those of each file that has been checked.
    """

    def __init__(self, sources: Sequence[Path]) -> None:
        self._sources = sources
        self.problems: dict[Path, list[NetProblem]] = {}

    def exists(self, module: str) -> bool:
        """Whether it is in the project, or else its package is installed."""
        return bool(self._files_of(module)) or _spec_of(module) is not None

    def check(self, module: str) -> None:
        """The project's PYTHONPATH is unknown, so every file that could be this module counts."""
        waiting = [module]
        while waiting:
            name = waiting.pop()
            for file in self._files_of(name):
                if file not in self.problems:
                    waiting += self._check_file(file, is_in_package="." in name)

    def _check_file(self, file: Path, is_in_package: bool) -> list[str]:
        """Return the names of what it imports."""
        tree, found = parse_old(file.read_text("utf-8-sig", errors="replace"))
        imported = []
        if tree:
            found += outdated_uses(tree)
            for node in unguarded_nodes(tree):
                imported += _possible_modules(node, file)
                if is_in_package:
                    found += self._implicit_imports(node, file)
        self.problems[file] = [
            NetProblem("python2", f"{file}, line {line} {complaint}", file, line)
            for line, complaint in sorted(set(found))
        ]
        return [module for module in imported if not self._is_a_library(module)]

    def _is_a_library(self, module: str) -> bool:
        """A project may hold files of a library's name, such as a copy of Caffe's own."""
        spec = _spec_of(module)
        return bool(spec and spec.origin and Path(spec.origin).absolute() not in self._sources)

    def _files_of(self, module: str) -> list[Path]:
        parts = tuple(module.split("."))
        endings = [(*parts[:-1], f"{parts[-1]}.py"), (*parts, "__init__.py")]
        return [file for file in self._sources for end in endings if file.parts[-len(end) :] == end]

    def _implicit_imports(self, node: ast.AST, file: Path) -> Iterator[Outdated]:
        """Python 2 let a package's modules import each other by their bare names."""
        for module in imported_by(node):
            if file.with_name(f"{module}.py") in self._sources and not _spec_of(module):
                complaint = f"imports {module} from beside it. Name it {file.parent.name}.{module}."
                yield Outdated(getattr(node, "lineno", 1), complaint)


def _possible_modules(node: ast.AST, file: Path) -> list[str]:
    """What an import names. In `from a import b`, b may be a module too."""
    if not isinstance(node, ast.ImportFrom):
        return imported_by(node)
    parts = [node.module] if node.module else []
    if node.level:
        parts = [*file.parts[-node.level - 1 : -node.level], *parts]
    package = ".".join(parts)
    return [package, *(f"{package}.{alias.name}" for alias in node.names)]


def _spec_of(module: str) -> ModuleSpec | None:
    """Where its outermost package is installed. Asking for that imports nothing."""
    try:
        return find_spec(module.partition(".")[0])
    except ValueError:  # The name is empty, or that of the running script.
        return None
