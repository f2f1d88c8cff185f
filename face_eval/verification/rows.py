"""From the user's models and choices to the evaluated rows of a table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence, Union

import numpy as np

from face_eval.fusion import FUSIONS, Expression, model_letter, parse, usual_fusion
from face_eval.leaks import check_unseen
from face_eval.scorers.pca import Size
from face_eval.scorers.storage import new_scorer
from face_eval.verification.fold_scores import Outside, System
from face_eval.verification.folds import Result, choose_in_training, cross_validate
from face_eval.verification.pairs import Pairs
from face_io.errors import InputError
from face_io.features import Features, require_same_origin
from face_io.lists.lookup import locate
from face_io.provenance.overlap import Overlaps

PcaSetting = Union[int, str]  # a size, "none" or "auto"
AUTO_SIZES = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)


@dataclass(frozen=True)
class Choices:
    fusions: Sequence[str] = ()
    expressions: Sequence[str] = ()
    pca: Sequence[PcaSetting] = ("auto",)
    auto_sizes: Sequence[int] = AUTO_SIZES
    scorer: str = "cosine"


@dataclass(frozen=True)
class Row:
    model: str
    fusion: str
    pca: PcaSetting
    result: Result
    by_size: dict[Size, Result]  # What "auto" chose from. Picking from it is choosing on the test.
    selected: list[list[str]]  # For each fold, the feature sets that select(K) took.

    def best_on_test(self) -> tuple[Size, float]:
        size = max(self.by_size, key=lambda size: self.by_size[size].accuracy)
        return size, self.by_size[size].accuracy


@dataclass
class Evaluation:
    pairs: Pairs
    choices: Choices
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    overlaps: Overlaps = field(default_factory=Overlaps)

    def run(self, models: Sequence[Features], fit_on: Sequence[Features] = ()) -> Evaluation:
        self._models = {}
        for index, model in enumerate(models):
            own = self._models[model_letter(index)] = model.take(
                self.pairs.locate(model.paths, model.name)
            )
            own.check_finite()
            check_unseen(self.overlaps, own, self.pairs.file, self.pairs.names)
        self._outside = self._outsiders(models, fit_on) if fit_on else {}
        choices = self.choices
        for letter, model in self._models.items():
            for fusion in choices.fusions or [usual_fusion(model)] * (not choices.expressions):
                self._add(model.name, fusion, parse(FUSIONS[fusion].format(letter)))
        for text in choices.expressions:
            expression = parse(text)
            letters = sorted(expression.models() & set(self._models)) or ["all"]
            self._add(", ".join(letters), text, expression)
        if choices.expressions:
            self.notes[:0] = [
                f"{letter} is {model.name}" for letter, model in self._models.items()
            ][:26]
        if not self.rows:
            raise InputError(f"{self.notes[-1]} Give a smaller --pca.")
        return self

    def _outsiders(
        self, models: Sequence[Features], fit_on: Sequence[Features]
    ) -> dict[str, Features]:
        if len(fit_on) != len(models):
            raise InputError(
                f"--fit-on needs a file for each of the {len(models)} models, in their order"
            )
        paths = self.pairs.outsiders(fit_on[0].paths, fit_on[0].listed_people)
        if len(paths) < 2:
            raise InputError(f"{fit_on[0].name} has only people who are in {self.pairs.file}")
        left_out = len(fit_on[0].paths) - len(paths)
        self.notes.append(
            f"Fitted on {len(paths):,} outside faces; {left_out:,} of people in the pairs were "
            "left out."
        )
        outside = {}
        for letter, model, other in zip(self._models, models, fit_on):
            require_same_origin(model, other, "Extract both with one model.", aligner=False)
            outside[letter] = other.take(locate(paths, other.paths, other.name, fit_on[0].name))
            outside[letter].check_finite()
        return outside

    def _system(self, expression: Expression, fusion: str) -> tuple[System, list[str]]:
        parts = (
            list(expression.parts)
            if expression.name == "svm" and expression.parts
            else [expression]
        )
        if expression.count:
            sides = {
                letter: 1 + (m.mirror_features is not None) for letter, m in self._models.items()
            }
            parts = [
                Expression(letter, mirror=bool(side))
                for letter in sides
                for side in range(sides[letter])
            ]
        outside = None
        if self._outside:
            people = np.array(self._outside["a"].people())
            outside = Outside([part.evaluate(self._outside) for part in parts], people)
        # Hundreds of candidate sets stay as they are stored; a single one is widened once.
        dtype = np.float32 if expression.count else float
        features = [part.evaluate(self._models).astype(dtype, copy=False) for part in parts]
        model = self._models.get(min(expression.models()), self._models["a"])
        system = System(
            features, new_scorer(self.choices.scorer, model, fusion), expression.count, outside
        )
        return system, [part.name + ".mirror" * part.mirror for part in parts]

    def _add(self, model: str, fusion: str, expression: Expression) -> None:
        system, names = self._system(expression, fusion)
        if expression.mixes_axes():
            self.notes.append(
                f"{fusion} combines separately trained models element by element, though their "
                "axes are unrelated."
            )
        limit, width = system.largest_size(self.pairs), max(part.shape[1] for part in system.parts)
        # On a tie the first is chosen, and that is the one that discards least.
        whole: list[Size] = [None] * (width <= limit or not system.scorer.needs_people)
        automatic = whole + [
            n
            for n in sorted(self.choices.auto_sizes, reverse=True)
            if n <= limit and (n < width or bool(expression.count))
        ]
        named: dict[PcaSetting, list[Size]] = {"none": [None], "auto": automatic or [None]}
        groups = {
            one: named[one] if isinstance(one, str) else [one] * (one <= limit)
            for one in self.choices.pca
        }
        if not all(groups.values()):
            self.notes.append(f"{model}, {fusion}: PCA sizes above {limit} are not possible.")
        sizes = [size for group in groups.values() for size in group]
        results = cross_validate(system, self.pairs, sizes) if sizes else {}
        for setting, group in groups.items():
            if group:
                result, _ = choose_in_training([results[size] for size in group])
                selected = [
                    [names[index] for index in used] for used in result.parts if expression.count
                ]
                self.rows.append(
                    Row(model, fusion, setting, result, {n: results[n] for n in group}, selected)
                )
