"""How many images each class has, and whether training and validation agree on the classes."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from face_io.datasets.base import FaceSet
from face_io.errors import InputError, first_few
from face_io.labels.tasks import MISSING, Task
from face_io.lists.label_table import LabelTable
from facecaffe.training.tailoring.results import ClassTally


def tally_tables(
    tasks: Sequence[Task], sets: Sequence[FaceSet], tables: Sequence[LabelTable]
) -> list[ClassTally]:
    """Count each task's classes in each set, and raise if they cannot be trained or validated.

    The first set is trained on, and any second one validates. Each has its table.
    """
    rows_by_set = [table.rows_of(faces.paths, faces.source) for faces, table in zip(sets, tables)]
    tallies = []
    for task in tasks:
        labels_by_set = []
        for faces, table, rows in zip(sets, tables, rows_by_set):
            labels = task.labels_at(table, rows)
            if (labels == MISSING).all():
                raise InputError(f"{table.file} gives no image of {faces.source} a {task.name}")
            labels_by_set.append(labels)
            tallies.append(_tally(task, faces, labels))
        _require_trained(task, sets, labels_by_set)
    return tallies


def tally_own_labels(task: Task, faces: FaceSet, val: FaceSet | None) -> list[ClassTally]:
    """Count the classes of sets that have no table, as when they were built from two folders."""
    tallies = [_tally(task, faces, faces.labels)]
    if not val:
        return tallies
    labels = val.labels_as_in(faces, MISSING)
    unknown = np.unique(val.labels[labels == MISSING]).astype(int)
    if len(unknown):
        val_names = val.names
        names = [val_names[label] if val_names else str(label) for label in unknown]
        raise _untrained_classes(task, names, task.classes, [faces, val])
    return [*tallies, _tally(task, val, labels)]


def _tally(task: Task, faces: FaceSet, labels: np.ndarray) -> ClassTally:
    known = labels[labels != MISSING].astype(int)
    counts = np.bincount(known, minlength=len(task.classes)).tolist()
    unlabelled = len(labels) - len(known)
    return ClassTally(faces.source, task.name, dict(zip(task.classes, counts)), unlabelled)


def _require_trained(
    task: Task, sets: Sequence[FaceSet], labels_by_set: Sequence[np.ndarray]
) -> None:
    """Raise unless two classes or more are trained, and among them all that are validated."""
    training_labels, *validation_labels = labels_by_set
    # A class that only a flip makes is trained too.
    seen = np.concatenate([training_labels, task.mirrored(training_labels)])
    trained = np.setdiff1d(seen, [MISSING])
    trained_names = [task.classes[label] for label in trained]
    if len(trained) < 2:
        raise InputError(f"every image of {sets[0].source} has the {task.name} {trained_names[0]}")
    for labels in validation_labels:
        unknown = [task.classes[label] for label in np.setdiff1d(labels, [*trained, MISSING])]
        if unknown:
            raise _untrained_classes(task, unknown, trained_names, sets)


def _untrained_classes(
    task: Task, unknown: Sequence[str], trained: Sequence[str], sets: Sequence[FaceSet]
) -> InputError:
    faces, val = sets
    return InputError(
        f"{val.source} has the {task.name} {first_few(unknown)}, but the classes that are trained "
        f"in {faces.source} are {first_few(trained, 10)}. Name them alike, or split again."
    )
