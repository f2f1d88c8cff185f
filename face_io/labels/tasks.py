"""A task: a column of classes, and what becomes of each class when its image is mirrored."""

from __future__ import annotations

import contextlib
import functools
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Sequence, Tuple

import numpy as np

from face_io import calls
from face_io.errors import InputError, first_few
from face_io.labels.sides import other_side, side_of
from face_io.labels.slips import find_slip, stray_class, word_among_numbers
from face_io.lists.label_table import LabelTable
from face_io.text.cells import BLANKS

MISSING = -1
MOST_CLASSES = 200

_SIGNED = re.compile("yaw|azimuth|roll|(?<![a-z])turn")
_DIRECTIONAL = re.compile("pose|light|illum|camera|view|direction|angle|side")


@dataclass(frozen=True)
class Task:
    """A column's classes. A label is an index into `classes`, or MISSING."""

    name: str
    classes: Tuple[str, ...]
    mirror: Tuple[int, ...] = ()  # Each class's class in the mirror, or MISSING. Empty: itself.
    bins: Tuple[float, ...] = ()  # Where a column of numbers is cut into the classes.

    def __post_init__(self) -> None:
        count = len(self.classes)
        if self.mirror and not self._mirror_leads_back():
            raise InputError(
                f"the mirror of {self.name} is {list(self.mirror)}, but must give each of its "
                f"{count} classes a partner that leads back to it, or -1"
            )
        if self.bins and len(self.bins) != count - 1:
            raise InputError(f"{self.name} has {count} classes, so it needs {count - 1} bins")

    def _mirror_leads_back(self) -> bool:
        if len(self.mirror) != len(self.classes):
            return False
        for label, partner in enumerate(self.mirror):
            if partner == MISSING:
                continue
            if not 0 <= partner < len(self.mirror) or self.mirror[partner] != label:
                return False
        return True

    def mirrored(self, labels: np.ndarray) -> np.ndarray:
        """The labels of the mirror images."""
        if not self.mirror:
            return labels
        partners = np.array([*self.mirror, MISSING])  # As an index, MISSING finds the last.
        return partners[labels]

    def labels(self, table: LabelTable) -> np.ndarray:
        """A class for each row, or MISSING."""
        cells = table.cells(self.name)
        if self.bins:
            return np.array([self._bin(row.number(self.name)) for row in table.rows])
        numbers = {"-1": MISSING, **dict.fromkeys(BLANKS, MISSING)}
        numbers.update((name, number) for number, name in enumerate(self.classes))
        values = list(map(class_name, cells))
        for row, value in zip(table.rows, values):
            if value not in numbers:
                known = first_few(self.classes, 10)
                raise row.error(
                    f"{self.name} is {value!r}, but the classes that are trained are {known}. "
                    "Spell it as they are, or leave the cell empty."
                )
        return np.array([numbers[value] for value in values])

    def labels_at(self, table: LabelTable, rows: np.ndarray) -> np.ndarray:
        """The labels of the `rows` from `LabelTable.rows_of`. The row -1 has MISSING."""
        return np.append(self.labels(table), MISSING)[rows]

    def _bin(self, value: float) -> int:
        """A value on an edge goes to the side nearer to zero, so that both signs agree."""
        if math.isnan(value):
            return MISSING
        if value > 0:
            return sum(edge < value for edge in self.bins)
        return sum(edge <= value for edge in self.bins)

    def describe(self) -> str:
        """A sentence on its classes, and on what a flip does to them."""
        swaps = []
        for label, partner in enumerate(self.mirror):
            if label < partner:
                swaps.append(f"{self.classes[label]} with {self.classes[partner]}")
        if MISSING in self.mirror:
            effect = f"drops the label, for want of {_mirror_option(self.name, 'RULE')}"
        elif swaps:
            effect = f"swaps {first_few(swaps, 3)}"
        else:
            effect = "keeps the class"
        return f"{self.name}: {first_few(self.classes, 8)}; a flip {effect}"


def _mirror_option(column: str, rule: str) -> str:
    value = {column: rule} if calls.current().in_python else f"{column}={rule}"
    return calls.option("mirror", value)


def _bins_option(column: str) -> str:
    value = {column: [-30, 30]} if calls.current().in_python else f"{column}=-30,30"
    return calls.option("bins", value)


@functools.lru_cache(maxsize=4096)
def class_name(cell: str) -> str:
    """One spelling for Left and left, or for 1, +01 and 1.0."""
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    with contextlib.suppress(ValueError):
        number = float(text.replace(",", ".")) + 0  # Adding turns -0 into 0.
        return f"{number:.12g}"
    return " ".join(text.lower().split())


def class_values(names: Sequence[str]) -> list[float] | None:
    """The names as numbers, or None unless all of them are."""
    with contextlib.suppress(ValueError):
        return list(map(float, names))
    return None


def classes_in(tables: Sequence[LabelTable], column: str) -> list[str]:
    """The classes that a column has in any of these tables, in order."""
    found = {class_name(cell) for table in tables for cell in set(table.cells(column))}
    found.difference_update(BLANKS)
    if "0" in found and all(map(str.isdecimal, found - {"-1"})):
        found.discard("-1")  # Beside classes that count from 0, it is Caffe's ignored label.
    return _in_order(found)


def _in_order(names: set[str]) -> list[str]:
    return sorted(names, key=float if class_values(list(names)) else None)


def find_task(
    tables: Sequence[LabelTable], column: str, rule: str | None, bins: Sequence[float] = ()
) -> Task:
    """The task of a column, whose numbers are cut at the edges in `bins` if there are any.

    `rule` says what a mirror does to the classes: same, reverse, negate, or pairs such as a:b,c:d.
    Without one it is worked out from the names.
    """
    column = column.lower()
    classes = classes_in(tables, column)  # This also checks that every table has the column.
    if bins:
        classes = _bin_names(bins)
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"{tables[0].file}: {column} has {len(classes):,} values, but a task takes 2 to "
            f"{MOST_CLASSES}. Cut numbers into classes with {_bins_option(column)}."
        )
    rule = rule or _usual_rule(column, classes, bool(bins))
    if bins:
        partners = _partners(column, classes, _rule_for_bins(column, rule, bins))
    else:
        _require_one_spelling(tables, column, classes)
        partners = _with_missing_classes(_partners(column, classes, rule))
        classes = _in_order(set(partners))
    return Task(column, tuple(classes), _mirror_of(classes, partners), tuple(bins))


def _bin_names(bins: Sequence[float]) -> list[str]:
    edges = [f"{edge:g}" for edge in bins]
    between = [f"{low} to {high}" for low, high in zip(edges, edges[1:])]
    return [f"below {edges[0]}", *between, f"above {edges[-1]}"]


def _rule_for_bins(column: str, rule: str, bins: Sequence[float]) -> str:
    """Negating a value reverses the order of its bins, if those lie evenly around zero."""
    if rule != "negate":
        return rule
    if list(bins) != [-edge for edge in reversed(bins)] or 0 in bins:
        raise InputError(
            f"{column} changes sign in a mirror, so give {calls.option('bins')} like -30,30"
        )
    return "reverse"


def _with_missing_classes(partners: dict[str, str]) -> dict[str, str]:
    """The mirror may make a class that the data lacks."""
    reverse = {partner: name for name, partner in partners.items() if partner}
    return {**partners, **reverse}


def _mirror_of(classes: list[str], partners: dict[str, str]) -> tuple[int, ...]:
    if all(partners[name] == name for name in classes):
        return ()
    return tuple(classes.index(partners[name]) if partners[name] else MISSING for name in classes)


def _require_one_spelling(tables: Sequence[LabelTable], column: str, classes: list[str]) -> None:
    rows = [row for table in tables for row in table.rows]
    names = [class_name(cell) for table in tables for cell in table.cells(column)]
    every_count = Counter(names)
    counts = {name: every_count[name] for name in classes}
    word = word_among_numbers(counts)
    if word:
        raise rows[names.index(word)].error(
            f"{column} is {word!r}, but most of its values are numbers. Give a number, or leave "
            "the cell empty."
        )
    slip = find_slip(counts)
    if slip:
        odd, usual = slip
        raise rows[names.index(odd)].error(
            f"{column} is {odd!r} in {counts[odd]:,} rows and {usual!r} in {counts[usual]:,}. "
            "Spell one class in one way or, if they are two, give them less alike names."
        )
    stray = stray_class(counts)
    if stray:
        raise rows[names.index(stray)].error(
            f"{column} is {stray!r} in {counts[stray]:,} of {len(rows):,} rows, unlike the others. "
            "Spell it as they do, or leave the cell empty."
        )


def _usual_rule(column: str, classes: Sequence[str], binned: bool) -> str:
    values = class_values(classes)
    if any(map(side_of, classes)):
        return "sides"
    if _SIGNED.search(column) and (binned or (values and values[0] < 0)):
        return "negate"
    # Numbers may stand for directions in any order, and a wrong label is worse than none.
    is_directional = _SIGNED.search(column) or _DIRECTIONAL.search(column)
    if is_directional and (values or binned):
        return "unknown"
    return "same"


def _partners(column: str, classes: Sequence[str], rule: str) -> dict[str, str]:
    """Each class's name in the mirror, or "" where that is unknown."""
    values = class_values(classes)
    if rule == "same":
        return {name: name for name in classes}
    if rule == "unknown":
        return dict.fromkeys(classes, "")
    if rule == "reverse":
        return dict(zip(classes, reversed(classes)))
    if rule == "sides":
        return {name: other_side(name) for name in classes}
    if rule == "negate" and values:
        return {name: class_name(str(-value)) for name, value in zip(classes, values)}
    return _given_partners(column, classes, rule)


def _given_partners(column: str, classes: Sequence[str], rule: str) -> dict[str, str]:
    partners = {name: name for name in classes}
    for pair in rule.split(","):
        first, _, second = map(class_name, pair.partition(":"))
        if first not in classes or second not in classes:
            raise InputError(
                f"{_mirror_option(column, rule)}: give same, reverse, negate (for numbers), or "
                f"pairs A:B,C:D of its classes {first_few(classes, 10)}"
            )
        partners.update({first: second, second: first})
    return partners
