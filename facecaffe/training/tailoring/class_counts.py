"""How many images each class has, and whether training and validation agree on the classes."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from face_io.datasets.base import FaceSet
from face_io.errors import InputError, first_few
from face_io.labels.tasks import MISSING, Task
from face_io.lists.label_table import LabelTable

_CLASSES_SHOWN = 20


def class_notes(
    tasks: Sequence[Task], sets: Sequence[FaceSet], tables: Sequence[LabelTable]
) -> list[str]:
    """The first set is trained on, and any second validates. Each has its table."""
    rows = [table.rows_of(faces.paths, faces.source) for faces, table in zip(sets, tables)]
    notes = []
    for task in tasks:
        labels = [task.labels_at(table, own) for table, own in zip(tables, rows)]
        for faces, table, own in zip(sets, tables, labels):
            if (own == MISSING).all():
                raise InputError(f"{table.file} gives no image of {faces.source} a {task.name}")
            notes.append(_describe(task, faces, own))
        _require_trained(task, sets, labels)
    return notes


def own_class_notes(task: Task, faces: FaceSet, val: FaceSet | None) -> list[str]:
    """For sets whose own labels are the classes, as when they were built from two folders."""
    notes = [_describe(task, faces, faces.labels)]
    if val:
        labels = val.labels_as_in(faces, MISSING)
        unknown = np.unique(val.labels[labels == MISSING]).astype(int)
        if len(unknown):
            names = [val.names[label] if val.names else str(label) for label in unknown]
            raise _untrained(task, names, task.classes, [faces, val])
        notes.append(_describe(task, val, labels))
    return notes


def _describe(task: Task, faces: FaceSet, labels: np.ndarray) -> str:
    known = labels[labels != MISSING].astype(int)
    counts = np.bincount(known, minlength=len(task.classes))
    shown = [f"{name} ({count:,})" for name, count in zip(task.classes, counts)]
    line = f"{faces.source}, {task.name}: {first_few(shown, _CLASSES_SHOWN)}"
    if len(known) < len(labels):
        line += f"; {len(labels) - len(known):,} images have no label"
    return line


def _require_trained(task: Task, sets: Sequence[FaceSet], labels: Sequence[np.ndarray]) -> None:
    """A class that only the mirror makes is trained too."""
    seen = np.concatenate([labels[0], task.mirrored(labels[0])])
    trained = np.setdiff1d(seen, [MISSING])
    names = [task.classes[label] for label in trained]
    if len(trained) < 2:
        raise InputError(f"every image of {sets[0].source} has the {task.name} {names[0]}")
    for validated in labels[1:]:
        unknown = np.setdiff1d(validated, [*trained, MISSING])
        if len(unknown):
            raise _untrained(task, [task.classes[label] for label in unknown], names, sets)


def _untrained(
    task: Task, unknown: Sequence[str], trained: Sequence[str], sets: Sequence[FaceSet]
) -> InputError:
    return InputError(
        f"{sets[1].source} has the {task.name} {first_few(unknown)}, but the classes that are "
        f"trained in {sets[0].source} are {first_few(trained, 10)}. Name them alike, or split "
        "again."
    )
