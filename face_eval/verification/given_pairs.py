"""Pairs that a caller gave, as a file or in memory, matched with the features to score."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np

from face_eval.embeddings import as_array, as_python
from face_eval.sources import ArrayFeatures, require_names
from face_eval.verification.pair_people import LEAST_AGREEMENT, agreement
from face_eval.verification.pairs import FOLDS, Pairs, pairs_of, read_pairs, refuse_reversed_labels
from face_io.errors import InputError
from face_io.features import Features
from face_io.people import NOBODY
from face_io.text.paths import clean_path

# An array that holds names holds its labels as text too.
_LABELS = {1: True, 0: False, -1: False, "true": True, "false": False}


def load_pairs(given: Any, models: Sequence[Features], runs_a_model: bool) -> Pairs:
    """Pairs from a file, a Pairs, or rows of (first, second, same) and perhaps a fold.

    In such rows, first and second are the names of images, or row numbers of the `models`.
    """
    if isinstance(given, (Path, Pairs)):
        pairs = given if isinstance(given, Pairs) else read_pairs(given)
        for model in models:
            require_names(model, pairs.title)
        return _with_listed_people(pairs, models)

    table = _as_table(given)
    firsts, seconds = _image_names(table[:, :2], models, runs_a_model)
    same = [_label(cell, number) for number, cell in enumerate(table[:, 2])]
    folds = _folds(table)
    pairs = pairs_of(None, list(zip(firsts, seconds, same)), folds.tolist())
    _require_both_kinds(pairs, has_own_folds=table.shape[1] == 4)
    _refuse_image_against_itself(pairs)
    refuse_reversed_labels(pairs)
    return _with_listed_people(pairs, models)


def _as_table(given: Any) -> np.ndarray:
    """K x 3 or K x 4 of Python's own values."""
    if isinstance(given, Iterator):  # Such as zip(firsts, seconds, same).
        given = list(given)
    table = as_array(given, "the pairs", object)
    if table.ndim == 1:  # Such as a record array, or a pandas column of tuples.
        table = as_array(table.tolist(), "the pairs", object)
    if table.ndim != 2 or table.shape[1] not in (3, 4) or len(table) < FOLDS:
        raise InputError(
            f"the pairs must be {FOLDS} or more rows of (first, second, same), or of (first, "
            f"second, same, fold), but have the shape {table.shape}. "
            "zip(firsts, seconds, same) makes such rows from columns."
        )
    return np.vectorize(as_python, otypes=[object])(table)


def _image_names(
    members: np.ndarray, models: Sequence[Features], runs_a_model: bool
) -> tuple[list[str], list[str]]:
    """The names of the first images and of the second, from K x 2 names or row numbers."""
    cells = members.ravel().tolist()
    if all(isinstance(cell, (str, bytes, os.PathLike)) for cell in cells):
        for model in models:
            require_names(model, "a list of pairs by name")
        names = [clean_path(os.fsdecode(cell)) for cell in cells]
    else:
        rows = [_row_number(cell, place // 2) for place, cell in enumerate(cells)]
        if runs_a_model:
            raise InputError("pairs of row numbers cannot name images for a model. Give paths.")
        names = _names_of_rows(rows, models)
    return names[::2], names[1::2]


def _is_whole_number(cell: Any) -> bool:
    if isinstance(cell, float):
        return cell.is_integer()
    return isinstance(cell, int) and not isinstance(cell, bool)


def _row_number(cell: Any, pair: int) -> int:
    if not _is_whole_number(cell):
        raise InputError(
            f"pair {pair} has {cell!r} for an image. In (first, second, same), the images must be "
            "all names or all row numbers."
        )
    return int(cell)


def _names_of_rows(rows: Sequence[int], models: Sequence[Features]) -> list[str]:
    paths = models[0].paths
    for model in models:
        if model.paths != paths:
            raise InputError(
                f"the pairs are row numbers, but {models[0].name} and {model.name} differ in "
                "their rows or their names. Give the same images in one order, or pairs of names."
            )
        if isinstance(model, ArrayFeatures) and model.has_other_numbers:
            raise InputError(
                f"the pandas index of {model.name} is not 0, 1, 2 and so on, so the pairs' numbers "
                "could be positions or labels. Give .to_numpy() if they are positions."
            )
    for place, row in enumerate(rows):
        if not 0 <= row < len(paths):
            raise InputError(
                f"pair {place // 2} has the row {row}, but the rows of {models[0].name} run from "
                f"0 to {len(paths) - 1}"
            )
    return [paths[row] for row in rows]


def _label(cell: Any, pair: int) -> bool:
    key = _number_in(cell)
    if isinstance(key, str):
        key = key.lower()
    if not isinstance(key, (int, float, str)) or key not in _LABELS:
        raise InputError(
            f"pair {pair} has {cell!r} for `same`, the third of its values. "
            "Give True or 1 for the same person, and False or 0 for different people."
        )
    return _LABELS[key]


def _number_in(cell: Any) -> Any:
    """The number that a text such as "1" spells. Anything else stays as it is."""
    if isinstance(cell, str) and cell.lstrip("-").isdecimal() and cell.count("-") < 2:
        return int(cell)
    return cell


def _folds(table: np.ndarray) -> np.ndarray:
    """Each pair's fold from 0: by the fourth column, or else ten runs of consecutive pairs."""
    if table.shape[1] == 3:
        return np.arange(len(table)) * FOLDS // len(table)
    numbers = [_number_in(cell) for cell in table[:, 3]]
    for pair, number in enumerate(numbers):
        if not _is_whole_number(number):
            raise InputError(f"pair {pair} has {number!r} for its fold. Give a whole number.")
    distinct, folds = np.unique(numbers, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("all the pairs are in one fold, which leaves none to set a threshold on")
    return folds


def _require_both_kinds(pairs: Pairs, has_own_folds: bool) -> None:
    if pairs.same.all() or not pairs.same.any():
        raise InputError("the pairs must be of both kinds: the same person, and different people")
    for fold in range(pairs.fold_count):
        (own,) = np.nonzero(pairs.folds == fold)
        same = pairs.same[own]
        if same.any() and not same.all():
            continue
        kind = "the same person" if same.all() else "different people"
        if has_own_folds:
            raise InputError(
                f"the fold of pair {own[0]} has only pairs of {kind}. Give each fold both kinds."
            )
        raise InputError(
            f"the folds are {FOLDS} runs of consecutive pairs, but pairs {own[0]} to {own[-1]} all "
            f"show {kind}. Mix the kinds, or give each pair's fold as its fourth value."
        )


def _refuse_image_against_itself(pairs: Pairs) -> None:
    first, second = pairs.members.T
    (impossible,) = np.nonzero((first == second) & ~pairs.same)
    if len(impossible):
        raise InputError(
            f"pair {impossible[0]} has one image twice, but is labelled as different people"
        )


def _with_listed_people(pairs: Pairs, models: Sequence[Features]) -> Pairs:
    """Take who is who from the first model that lists it, where the paths do not say."""
    model = next((model for model in models if model.listed_people), None)
    if model is None or not model.listed_people:
        return pairs
    is_checked = isinstance(model, ArrayFeatures)
    if pairs.names is not None and not is_checked:
        return pairs
    rows = pairs.locate(model.paths, model.name)
    names = [model.listed_people[model.paths[row]] for row in rows]
    if NOBODY in names:
        return pairs

    share = agreement(names, pairs.members, pairs.same)
    if share >= LEAST_AGREEMENT:
        return pairs if pairs.names is not None else replace(pairs, listed_names=names)
    if is_checked:
        raise InputError(
            f"the people of {model.name} contradict {1 - share:.0%} of one kind of pair in "
            f"{pairs.title}. Do rows count from 0, and does True mean the same person?"
        )
    return pairs
