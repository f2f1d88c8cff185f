"""From the user's models and choices to the evaluated rows of a table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence, Union

import numpy as np

from face_eval.fusion import FUSIONS, LETTERS, Expression, model_letter, parse, usual_fusion
from face_eval.leaks import check_unseen
from face_eval.scorers.pca import Size
from face_eval.scorers.storage import new_scorer
from face_eval.sources import has_names
from face_eval.verification.fold_scores import Outside, System
from face_eval.verification.folds import CrossValidation, choose_in_training, cross_validate
from face_eval.verification.pairs import Pairs
from face_io.calls import option
from face_io.errors import InputError
from face_io.features import Features, require_same_origin
from face_io.lists.lookup import locate
from face_io.provenance.overlap import Overlaps

PcaSetting = Union[int, str]  # A size, "none" or "auto".
AUTO_SIZES = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)


@dataclass(frozen=True)
class Choices:
    """Which rows to score. Each fusion of each model, and each expression, meets each of `pca`.

    With neither fusions nor expressions, each model gets its usual fusion. "auto" chooses among
    `auto_sizes`.
    """

    fusions: Sequence[str] = ()
    expressions: Sequence[str] = ()
    pca: Sequence[PcaSetting] = ("auto",)
    auto_sizes: Sequence[int] = AUTO_SIZES
    scorer: str = "cosine"


@dataclass(frozen=True)
class ScoredRow:
    """One way of scoring the pairs, and how it did.

    Attributes:
        model: The model's name or, for an expression, the letters of its models.
        fusion: The fusion's name, or the expression.
        pca: A size, "none" or "auto".
        result: Its figures on the held-out folds.
        by_size: The figures at each size that "auto" chose from. To pick among them is to choose
            on the test pairs.
        selected: For each fold, the feature sets that select(K) took. Empty for other rows.
    """

    model: str
    fusion: str
    pca: PcaSetting
    result: CrossValidation
    by_size: dict[Size, CrossValidation]
    selected: list[list[str]]

    def best_on_test(self) -> tuple[Size, float]:
        """The size that happens to do best on the test pairs, and its optimistic accuracy."""
        size = max(self.by_size, key=lambda size: self.by_size[size].accuracy)
        return size, self.by_size[size].accuracy


@dataclass
class Evaluation:
    """Scores some pairs in each of the chosen ways. `run` fills in `rows`, and adds to `notes`."""

    pairs: Pairs
    choices: Choices
    rows: list[ScoredRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    overlaps: Overlaps = field(default_factory=Overlaps)

    def run(self, models: Sequence[Features], fit_on: Sequence[Features] = ()) -> Evaluation:
        """`fit_on` has other people's features for each model, to fit the PCA and the scorer on."""
        if self.pairs.packed:
            self.notes += self.pairs.packed.notes()
        self._models = {}
        for index, model in enumerate(models):
            self._models[model_letter(index)] = self._features_of_pairs(model)
        self._outside = self._outsiders(models, fit_on) if fit_on else {}

        for letter, model in self._models.items():
            for fusion in self._fusions_for(model):
                self._add_rows(model.name, fusion, parse(FUSIONS[fusion].format(letter)))
        for text in self.choices.expressions:
            expression = parse(text)
            letters = sorted(expression.models() & set(self._models))
            self._add_rows(", ".join(letters) or "all", text, expression)
        if not self.rows:
            raise InputError(f"{self.notes[-1]} Give a smaller {option('pca')}.")

        if self.choices.expressions:
            legend = [f"{letter} is {model.name}" for letter, model in zip(LETTERS, models)]
            self.notes = legend + self.notes
        return self

    def _features_of_pairs(self, model: Features) -> Features:
        own = model.take(self.pairs.locate(model.paths, model.name))
        own.check_finite()
        check_unseen(self.overlaps, own, self.pairs.title, self.pairs.names)
        if self.pairs.packed and own.trained_people is not None:
            self.overlaps.doubt(f"{self.pairs.title} names nobody, so only its images are compared")
        return own

    def _fusions_for(self, model: Features) -> Sequence[str]:
        if self.choices.fusions or self.choices.expressions:
            return self.choices.fusions
        return [usual_fusion(model)]

    def _outsiders(
        self, models: Sequence[Features], fit_on: Sequence[Features]
    ) -> dict[str, Features]:
        """For each model's letter, the features in `fit_on` of people who are not in the pairs."""
        if len(fit_on) != len(models):
            raise InputError(
                f"{option('fit_on')} needs a file for each of the {len(models)} models, "
                "in their order"
            )
        first = fit_on[0]
        paths = self.pairs.outsiders(first.paths, first.listed_people)
        if len(paths) < 2:
            raise InputError(f"{first.name} has only people who are in {self.pairs.title}")
        left_out = len(first.paths) - len(paths)
        self.notes.append(
            f"Fitted on {len(paths):,} outside faces; "
            f"{left_out:,} of people in the pairs were left out."
        )
        have_paths = has_names(first) and has_names(models[0]) and not self.pairs.packed
        if self.pairs.names is None and not have_paths:
            self.notes.append(
                f"Nothing names the people in the pairs, so it is unchecked that {first.name} "
                "has only others."
            )

        outside = {}
        for letter, model, other in zip(self._models, models, fit_on):
            _require_one_model(model, other)
            if not has_names(other) and other.paths != first.paths:
                raise InputError(f"{first.name} and {other.name} must have the same rows")
            outside[letter] = other.take(locate(paths, other.paths, other.name, first.name))
            outside[letter].check_finite()
        return outside

    def _parts_of(self, expression: Expression) -> list[Expression]:
        """What is scored apart for svm(...), or chosen from for select(K)."""
        if expression.name == "svm" and expression.parts:
            return list(expression.parts)
        if not expression.count:
            return [expression]
        candidates = []
        for letter, model in self._models.items():
            candidates.append(Expression(letter))
            if model.mirror_features is not None:
                candidates.append(Expression(letter, mirror=True))
        return candidates

    def _system(self, expression: Expression, parts: Sequence[Expression], fusion: str) -> System:
        outside = None
        if self._outside:
            people = np.array(self._outside["a"].people())
            outside = Outside([part.evaluate(self._outside) for part in parts], people)
        # Hundreds of candidate sets stay as they are stored; a single one is widened once.
        dtype = np.float32 if expression.count else float
        features = [part.evaluate(self._models).astype(dtype, copy=False) for part in parts]
        first_model = self._models.get(min(expression.models()), self._models["a"])
        scorer = new_scorer(self.choices.scorer, first_model, fusion)
        return System(features, scorer, expression.count, outside)

    def _add_rows(self, model: str, fusion: str, expression: Expression) -> None:
        """Add a row for each PCA setting that is possible. They share one decomposition a fold."""
        parts = self._parts_of(expression)
        system = self._system(expression, parts, fusion)
        if expression.mixes_axes():
            self.notes.append(
                f"{fusion} combines separately trained models element by element, "
                "though their axes are unrelated."
            )
        limit = system.largest_size(self.pairs)
        sizes_of = self._sizes_by_setting(system, limit)
        if len(sizes_of) < len(set(self.choices.pca)):
            self.notes.append(f"{model}, {fusion}: PCA sizes above {limit} are not possible.")
        if not sizes_of:
            return

        all_sizes = [size for sizes in sizes_of.values() for size in sizes]
        results = cross_validate(system, self.pairs, all_sizes)
        for setting, sizes in sizes_of.items():
            by_size = {size: results[size] for size in sizes}
            result, _ = choose_in_training(list(by_size.values()))
            selected = []
            if expression.count:
                for used in result.parts:
                    selected.append([parts[index].feature_name for index in used])
            self.rows.append(ScoredRow(model, fusion, setting, result, by_size, selected))

    def _sizes_by_setting(self, system: System, limit: int) -> dict[PcaSetting, list[Size]]:
        """The sizes that each PCA setting chooses among. A size above `limit` is left out."""
        sizes_of: dict[PcaSetting, list[Size]] = {}
        for setting in self.choices.pca:
            if setting == "none":
                sizes_of[setting] = [None]
            elif setting == "auto":
                sizes_of[setting] = self._automatic_sizes(system, limit)
            elif int(setting) <= limit:
                sizes_of[setting] = [int(setting)]
        return sizes_of

    def _automatic_sizes(self, system: System, limit: int) -> list[Size]:
        """Largest first, since a tie goes to the first, which then discards least."""
        width = max(part.shape[1] for part in system.parts)
        sizes: list[Size] = []
        if width <= limit or not system.scorer.needs_people:
            sizes.append(None)
        for size in sorted(self.choices.auto_sizes, reverse=True):
            reduces = size < width or system.select > 0
            if reduces and size <= limit:
                sizes.append(size)
        return sizes or [None]


def _require_one_model(tested: Features, outside: Features) -> None:
    remedy = "Extract both with one model."
    require_same_origin(tested, outside, remedy, aligner=False)
    tested_width = tested.features.shape[1]
    outside_width = outside.features.shape[1]
    if tested_width != outside_width:
        raise InputError(
            f"{tested.name} has {tested_width} dimensions, and {outside.name} {outside_width}. "
            f"{remedy}"
        )
