"""Combining models' and mirror images' features, written as `concat(min(a, a.mirror), b)`."""

from __future__ import annotations

import ast
import functools
import string
from contextlib import suppress
from dataclasses import dataclass
from typing import Callable, Mapping, Sequence

import numpy as np

from face_io.calls import option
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
_LONGEST_TEXT = 20_000
LETTERS = string.ascii_lowercase


@dataclass(frozen=True)
class Expression:
    """A model's feature, or a function of other expressions.

    Attributes:
        name: The model's letter, or the function's name.
        parts: The function's arguments.
        mirror: Whether the feature is that of the mirror image.
        count: The K of select(K), and 0 for anything else.
    """

    name: str
    parts: tuple[Expression, ...] = ()
    mirror: bool = False
    count: int = 0

    @property
    def feature_name(self) -> str:
        """How a model's feature is written: `a` or `a.mirror`."""
        return f"{self.name}.mirror" if self.mirror else self.name

    def models(self) -> set[str]:
        """The letters of the models that it uses."""
        if not self.parts:
            return {self.name}
        letters: set[str] = set()
        for part in self.parts:
            letters |= part.models()
        return letters

    def mixes_axes(self) -> bool:
        """Whether it combines different models element by element, which means little."""
        model_sets = {frozenset(part.models()) for part in self.parts}
        if self.name in _ELEMENTWISE and len(model_sets) > 1:
            return True
        return any(part.mixes_axes() for part in self.parts)

    def evaluate(self, models: Mapping[str, Features]) -> np.ndarray:
        """Its N x D values, from each letter's features of the same N images."""
        if not self.parts:
            return self._feature_in(models)
        parts = [part.evaluate(models) for part in self.parts]
        if self.name == "concat":
            return np.hstack(parts)
        sizes = [part.shape[1] for part in parts]
        if len(set(sizes)) > 1:
            raise InputError(f"{self.name} needs features of one size, not {sizes}. Use concat.")
        return _ELEMENTWISE[self.name](parts)

    def _feature_in(self, models: Mapping[str, Features]) -> np.ndarray:
        if self.name not in models:
            raise InputError(f"there is no model {self.name}; the models are {', '.join(models)}")
        model = models[self.name]
        if not self.mirror:
            return model.features
        if model.mirror_features is None:
            raise InputError(
                f"{model.name} has no mirror_features, "
                f"so only {option('fusion', 'original')} applies"
            )
        return model.mirror_features


def model_letter(index: int) -> str:
    """What expressions call the model at `index`: a to z, then m27 and so on."""
    return LETTERS[index] if index < len(LETTERS) else f"m{index + 1}"


def parse(text: str) -> Expression:
    """Read an expression. Python's parser gives the tree, and nothing is executed."""
    if len(text) < _LONGEST_TEXT:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            tree = ast.parse(text.strip(), mode="eval")
            return _expression(tree.body, is_outermost=True)
    raise InputError(f"cannot read the row {text[:200]!r}. {_GRAMMAR}")


def _expression(node: ast.expr, is_outermost: bool = False) -> Expression:
    """Raises ValueError for anything outside the grammar."""
    if isinstance(node, ast.Name):
        return Expression(node.id)
    if isinstance(node, ast.Attribute):
        if isinstance(node.value, ast.Name) and node.attr == "mirror":
            return Expression(node.value.id, mirror=True)
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
        return _call(node.func.id, node.args, is_outermost)
    raise ValueError


def _call(name: str, arguments: Sequence[ast.expr], is_outermost: bool) -> Expression:
    if name in ("svm", "select") and not is_outermost:
        raise ValueError
    if name == "select":
        (count,) = arguments
        if isinstance(count, ast.Constant) and type(count.value) is int and count.value > 0:
            return Expression(name, count=count.value)
    elif name in ("svm", "concat", *_ELEMENTWISE) and arguments:
        return Expression(name, tuple(_expression(argument) for argument in arguments))
    raise ValueError


def usual_fusion(*stored: Features) -> str:
    """The default fusion: concat, as papers use it, or original where mirrors are lacking."""
    return "original" if any(one.mirror_features is None for one in stored) else "concat"


def fuse(stored: Features, fusion: str | None) -> np.ndarray:
    """One row for each image, from its feature and its mirror's. None means the usual fusion."""
    stored.check_finite()
    expression = parse(FUSIONS[fusion or usual_fusion(stored)].format("a"))
    return expression.evaluate({"a": stored})
