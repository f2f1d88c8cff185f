"""Combining models' and mirror images' features, written as `concat(min(a, a.mirror), b)`."""

from __future__ import annotations

import ast
import functools
from dataclasses import dataclass
from typing import Callable, Mapping, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.features import Features

# The ways to combine one model's feature with that of the mirror image.
FUSIONS = {
    "original": "{0}",
    "mirror": "{0}.mirror",
    "concat": "concat({0}, {0}.mirror)",
    "add": "add({0}, {0}.mirror)",
    "average": "average({0}, {0}.mirror)",
    "max": "max({0}, {0}.mirror)",
    "min": "min({0}, {0}.mirror)",
    "avg+min": "add(average({0}, {0}.mirror), min({0}, {0}.mirror))",
}
_ELEMENTWISE: dict[str, Callable[[Sequence[np.ndarray]], np.ndarray]] = {
    "add": functools.partial(functools.reduce, np.add),
    "average": lambda parts: functools.reduce(np.add, parts) / len(parts),
    "max": functools.partial(functools.reduce, np.maximum),
    "min": functools.partial(functools.reduce, np.minimum),
}
_GRAMMAR = (
    "Use the models a, b, c..., their .mirror, and concat, add, average, max or min; "
    "or, outermost, svm(...) or select(K)."
)
_LONGEST = 20_000


@dataclass(frozen=True)
class Expression:
    """A model's letter, possibly mirrored, or a function of other expressions."""

    name: str
    parts: tuple[Expression, ...] = ()
    mirror: bool = False
    count: int = 0  # of select

    def models(self) -> set[str]:
        return set().union(*(part.models() for part in self.parts)) if self.parts else {self.name}

    def mixes_axes(self) -> bool:
        """Separately trained models' axes are unrelated, so adding them means little."""
        differ = len({frozenset(part.models()) for part in self.parts}) > 1
        return (self.name in _ELEMENTWISE and differ) or any(p.mixes_axes() for p in self.parts)

    def evaluate(self, models: Mapping[str, Features]) -> np.ndarray:
        if not self.parts:
            if self.name not in models:
                raise InputError(
                    f"there is no model {self.name}; the models are {', '.join(models)}"
                )
            model = models[self.name]
            values = model.mirror_features if self.mirror else model.features
            if values is None:
                raise InputError(
                    f"{model.name} has no mirror_features, so only --fusion original applies"
                )
            return values
        parts = [part.evaluate(models) for part in self.parts]
        if self.name == "concat":
            return np.hstack(parts)
        if len({part.shape[1] for part in parts}) > 1:
            sizes = [part.shape[1] for part in parts]
            raise InputError(f"{self.name} needs features of one size, not {sizes}. Use concat.")
        return _ELEMENTWISE[self.name](parts)


def model_letter(index: int) -> str:
    """a to z, then m27 and so on."""
    return chr(ord("a") + index) if index < 26 else f"m{index + 1}"


def parse(text: str) -> Expression:
    """Python's parser gives the tree; nothing is executed."""
    try:
        if len(text) < _LONGEST:
            return _expression(ast.parse(text.strip(), mode="eval").body, outermost=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise InputError(f"cannot read the row {text[:200]!r}. {_GRAMMAR}")


def _expression(node: ast.expr, outermost: bool = False) -> Expression:
    if isinstance(node, ast.Name):
        return Expression(node.id)
    if (
        isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.attr == "mirror"
    ):
        return Expression(node.value.id, mirror=True)
    if (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and node.args
        and not node.keywords
    ):
        name, first = node.func.id, getattr(node.args[0], "value", None)
        if name in ("concat", *_ELEMENTWISE) or (outermost and name == "svm"):
            return Expression(name, tuple(map(_expression, node.args)))
        if (
            outermost
            and name == "select"
            and len(node.args) == 1
            and type(first) is int
            and first > 0
        ):
            return Expression(name, count=first)
    raise ValueError


def usual_fusion(*stored: Features) -> str:
    """The published one, where there are mirror features."""
    return "original" if any(one.mirror_features is None for one in stored) else "concat"


def fuse(stored: Features, fusion: str | None) -> np.ndarray:
    stored.check_finite()
    return parse(FUSIONS[fusion or usual_fusion(stored)].format("a")).evaluate({"a": stored})
