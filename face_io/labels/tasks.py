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

from face_io.errors import InputError, first_few
from face_io.labels.sides import other_side, side_of
from face_io.labels.slips import find_slip, stray_class, word_among_numbers
from face_io.lists.label_table import LabelTable
from face_io.text.cells import BLANKS

MISSING = -1
MOST_CLASSES = 200

_SIGNED = re.compile("yaw|azimuth|roll")
_DIRECTIONAL = re.compile("pose|light|illum|camera|view|direction|angle|side")


@dataclass(frozen=True)
class Task:
    name: str
    classes: Tuple[str, ...]
    mirror: Tuple[int, ...] = ()  # Each class's class in the mirror, or MISSING. Empty: itself.
    bins: Tuple[float, ...] = ()  # Where a column of numbers is cut into the classes.

    def __post_init__(self) -> None:
        count, mirror = len(self.classes), self.mirror
        if mirror and not (
            len(mirror) == count
            and all(
                m == MISSING or (0 <= m < count and mirror[m] == n) for n, m in enumerate(mirror)
            )
        ):
            raise InputError(
                f"the mirror of {self.name} is {list(mirror)}, but must give each of its {count} "
                "classes a partner that leads back to it, or -1"
            )
        if self.bins and len(self.bins) != count - 1:
            raise InputError(f"{self.name} has {count} classes, so it needs {count - 1} bins")

    def mirrored(self, labels: np.ndarray) -> np.ndarray:
        return np.array([*self.mirror, MISSING])[labels] if self.mirror else labels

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
        """`rows` is from `LabelTable.rows_of`, where -1 stands for an image without a row."""
        return np.append(self.labels(table), MISSING)[rows]

    def _bin(self, value: float) -> int:
        """A value on an edge goes to the side nearer to zero, so that both signs agree."""
        below = sum(edge < value if value > 0 else edge <= value for edge in self.bins)
        return MISSING if math.isnan(value) else below

    def describe(self) -> str:
        swaps = [
            f"{self.classes[n]} with {self.classes[m]}" for n, m in enumerate(self.mirror) if n < m
        ]
        effect = f"swaps {first_few(swaps, 3)}" if swaps else "keeps the class"
        if MISSING in self.mirror:
            effect = f"drops the label, for want of --mirror {self.name}=RULE"
        return f"{self.name}: {first_few(self.classes, 8)}; a flip {effect}"


@functools.lru_cache(maxsize=4096)
def class_name(cell: str) -> str:
    """One spelling for Left and left, or for 1, +01 and 1.0."""
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    with contextlib.suppress(ValueError):
        return f"{float(text.replace(',', '.')) + 0:.12g}"
    return " ".join(text.lower().split())


def class_values(names: Sequence[str]) -> list[float] | None:
    """The numbers, if all the names are."""
    with contextlib.suppress(ValueError):
        return list(map(float, names))
    return None


def classes_in(tables: Sequence[LabelTable], column: str) -> list[str]:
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
    """`rule` is same, reverse, negate or pairs such as a:b,c:d. Without one it is worked out."""
    column = column.lower()
    classes = classes_in(tables, column)
    if bins:
        edges = [f"{edge:g}" for edge in bins]
        classes = [
            f"below {edges[0]}",
            *map(" to ".join, zip(edges, edges[1:])),
            f"above {edges[-1]}",
        ]
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"{tables[0].file}: {column} has {len(classes):,} values, but a task takes 2 to "
            f"{MOST_CLASSES}. Cut numbers into classes with --bins {column}=-30,30."
        )
    if not bins:
        _require_one_spelling(tables, column, classes)
    rule = rule or _usual_rule(column, classes, bool(bins))
    if rule == "negate" and bins:
        if list(bins) != [-edge for edge in reversed(bins)] or 0 in bins:
            raise InputError(f"{column} changes sign in a mirror, so give --bins like -30,30")
        rule = "reverse"
    partners = _partners(column, classes, rule)
    if not bins:  # The mirror may make a class that the data lacks.
        classes = _in_order({*classes, *filter(None, partners.values())})
        partners.update({b: a for a, b in partners.items() if b})
    mirror = [classes.index(partners[name]) if partners[name] else MISSING for name in classes]
    is_same = mirror == list(range(len(classes)))
    return Task(column, tuple(classes), () if is_same else tuple(mirror), tuple(bins))


def _require_one_spelling(tables: Sequence[LabelTable], column: str, classes: list[str]) -> None:
    rows = [row for table in tables for row in table.rows]
    names = [class_name(cell) for table in tables for cell in table.cells(column)]
    every_count = Counter(names)
    counts = {name: every_count[name] for name in classes}
    if word := word_among_numbers(counts):
        raise rows[names.index(word)].error(
            f"{column} is {word!r}, but most of its values are numbers. Give a number, or leave "
            "the cell empty."
        )
    if slip := find_slip(counts):
        odd, usual = slip
        raise rows[names.index(odd)].error(
            f"{column} is {odd!r} in {counts[odd]:,} rows and {usual!r} in {counts[usual]:,}. "
            "Spell one class in one way or, if they are two, give them less alike names."
        )
    if stray := stray_class(counts):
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
    return "unknown" if is_directional and (values or binned) else "same"


def _partners(column: str, classes: Sequence[str], rule: str) -> dict[str, str]:
    values = class_values(classes)
    by_rule = {
        "same": classes,
        "unknown": [""] * len(classes),
        "reverse": classes[::-1],
        "sides": list(map(other_side, classes)),
        **({"negate": [class_name(str(-value)) for value in values]} if values else {}),
    }
    if rule in by_rule:
        return dict(zip(classes, by_rule[rule]))
    partners = {name: name for name in classes}
    for pair in rule.split(","):
        first, _, second = map(class_name, pair.partition(":"))
        if first not in classes or second not in classes:
            raise InputError(
                f"--mirror {column}={rule}: give same, reverse, negate (for numbers), or pairs "
                f"A:B,C:D of its classes {first_few(classes, 10)}"
            )
        partners.update({first: second, second: first})
    return partners
