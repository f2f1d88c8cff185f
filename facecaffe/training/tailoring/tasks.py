"""Fits the multi-task, pose-directed and gender recipes to a table of labels."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from face_io.datasets import is_built
from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.labels.points import point_columns
from face_io.labels.sides import side_of
from face_io.labels.slips import find_slip
from face_io.labels.tasks import (
    MISSING,
    MOST_CLASSES,
    Task,
    class_name,
    class_values,
    classes_in,
    find_task,
)
from face_io.lists.label_table import LabelTable, is_label_table
from face_io.models.deploy import IDENTITY
from facecaffe.training.recipes.multitask import MultiTaskNets, TaskNets
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.tailoring.class_counts import class_notes, own_class_notes
from facecaffe.training.tailoring.overlap import check_validation_people
from facecaffe.training.tailoring.people import face_fields, open_sets, require_two_people
from facecaffe.training.tailoring.request import Request

_USUAL_TASKS = ("pose", "light", "illumination", "expression")
_FRONTAL_DEGREES = 30


def task_nets(request: Request) -> Nets:
    faces, val = open_sets(request)
    files = [_table_for(one.source, request) for one in (faces, val) if one]
    if request.recipe == "gender" and not any(files) and not request.tasks:
        task = _own_classes(faces)
        notes = own_class_notes(task, faces, val)
        if val:
            check_validation_people(request.overlaps, faces, val)
        return TaskNets(**face_fields(request, faces, val), tasks=[task], notes=notes)
    if not all(files):
        raise InputError(
            f"{request.recipe} needs a table with a `path` column and a column for each task. "
            "Give it as --data (and as --val), or beside built sets as --labels."
        )
    tables = [LabelTable(file) for file in files if file]
    tasks = _tasks(request, tables[:1])  # Validation adds no classes.
    fields: dict[str, Any] = face_fields(request, faces, val, [one.file for one in tables])
    fields["notes"] = class_notes(tasks, list(filter(None, [faces, val])), tables)
    if request.recipe == "gender":
        if val:
            check_validation_people(request.overlaps, faces, val, tables)
        return TaskNets(**fields, tasks=tasks)
    require_two_people(faces)
    _require_same_people(faces, tables[0])
    groups = (
        _pose_groups(tasks[0], request.pose_groups) if request.recipe == "pose_directed" else ()
    )
    known = not val or bool((val.labels_as_in(faces, MISSING) != MISSING).any())
    return MultiTaskNets(**fields, tasks=tasks, pose_groups=groups, knows_val_people=known)


def _table_for(source: Path, request: Request) -> Path | None:
    is_table = source.is_file() and not is_built(source) and is_label_table(source)
    beside = source / "labels.csv"
    return request.labels or (source if is_table else beside if beside.is_file() else None)


def _own_classes(faces: FaceSet) -> Task:
    if faces.classes != 2:
        raise InputError(
            f"{faces.source} has {faces.classes:,} classes. Give --labels, a table with the "
            "columns path and gender; or sort the images into two folders."
        )
    classes = tuple(map(class_name, (faces.names or ["0", "1"])[:2]))
    if len(set(classes)) < 2 or find_slip(dict.fromkeys(classes, 1)):
        raise InputError(f"{faces.source} has one class in two spellings: {' and '.join(classes)}")
    return Task("gender", classes)


def _tasks(request: Request, tables: Sequence[LabelTable]) -> list[Task]:
    bins = {name.lower(): edges for name, edges in request.bins}
    rules = {name.lower(): rule for name, rule in request.mirror}
    names = [name.lower() for name in request.tasks] or _usual_names(request, tables, list(bins))
    if unused := sorted({*bins, *rules}.difference(names)):
        raise InputError(f"{unused[0]} is not among the tasks, which are {', '.join(names)}")
    if {"person", IDENTITY}.intersection(names) or len(set(names)) < len(names):
        raise InputError("--tasks takes each column once, and not the person")
    return [find_task(tables, name, rules.get(name), bins.get(name, ())) for name in names]


def _usual_names(request: Request, tables: Sequence[LabelTable], binned: list[str]) -> list[str]:
    if request.recipe == "gender":
        return ["gender"]
    columns = tables[0].columns
    skipped = {
        tables[0].person_column,
        *(name for pair in point_columns(columns).values() for name in pair),
    }
    names = [name for name in _USUAL_TASKS if name in columns] or [
        name
        for name in columns
        if name not in skipped and 2 <= len(classes_in(tables[:1], name)) <= MOST_CLASSES
    ]
    poses = [name for name in ("pose", "yaw") if name in columns][:1]
    if request.recipe == "pose_directed" and not poses:
        raise InputError(f"{tables[0].file} has no column pose or yaw. Name it first in --tasks.")
    first = poses if request.recipe == "pose_directed" else []
    names = list(dict.fromkeys([*first, *names, *binned]))
    if not names:
        raise InputError(f"{tables[0].file} has no column of classes. Name one with --tasks.")
    return names


def _people(faces: FaceSet, table: LabelTable | None) -> list[str | None]:
    """For each image, as the table has it or else as the set does."""
    if table and table.person_column:
        named = [*(person or None for person in table.people()), None]
        return [named[row] for row in table.rows_of(faces.paths, faces.source)]
    names: Sequence[str | None] = faces.names or [None] * faces.classes
    return [names[int(label)] for label in faces.labels]


def _require_same_people(faces: FaceSet, table: LabelTable) -> None:
    pairs = {pair for pair in zip(_people(faces, table), faces.labels.tolist()) if pair[0]}
    if table.person_column and pairs and len(pairs) > min(len(set(side)) for side in zip(*pairs)):
        raise InputError(
            f"{faces.source} and {table.file} disagree on who is who. Build the set from that "
            f"table: build_lmdb ROOT DB --list {table.file}"
        )


def _pose_groups(pose: Task, given: Sequence[str]) -> tuple[tuple[int, ...], ...]:
    """To one side, frontal, and to the other side."""
    count, values = len(pose.classes), class_values(pose.classes)
    keys: Sequence[object]
    if given:
        chosen = [list(map(class_name, group.split(","))) for group in given]
        if sorted(name for group in chosen for name in group) != sorted(pose.classes):
            raise InputError(f"--pose-groups must have each of {', '.join(pose.classes)} once")
        keys = [next(n for n, group in enumerate(chosen) if name in group) for name in pose.classes]
    elif any(map(side_of, pose.classes)):
        keys = [side_of(name) or "middle" for name in pose.classes]
    elif values and values[0] < -_FRONTAL_DEGREES:
        keys = [(v > _FRONTAL_DEGREES) - (v < -_FRONTAL_DEGREES) for v in values]
    elif count > 3 and (values or pose.bins):
        keys = [(n >= count - count // 3) - (n < count // 3) for n in range(count)]
    else:
        keys = range(count)
    groups = [
        tuple(n for n in range(count) if keys[n] == key) for key in sorted(set(keys), key=str)
    ]
    if len(groups) < 2:
        raise InputError(f"{pose.name} makes one group only. Give two or more as --pose-groups.")
    return tuple(sorted(groups))
