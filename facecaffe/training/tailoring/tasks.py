"""Fits the multi-task, pose-directed and gender recipes to a table of labels."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from face_io.calls import option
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
from facecaffe.training.tailoring.overlap import check_validation_people
from facecaffe.training.tailoring.people import face_fields, require_two_people
from facecaffe.training.tailoring.request import Request
from facecaffe.training.tailoring.results import ClassTally
from facecaffe.training.tailoring.tallies import tally_own_labels, tally_tables

_USUAL_TASKS = ("pose", "light", "illumination", "expression")
_FRONTAL_DEGREES = 30


def task_nets(
    request: Request, faces: FaceSet, val: FaceSet | None
) -> tuple[Nets, list[ClassTally]]:
    """Check the request's data, and return the nets that fit it and the sizes of its classes."""
    sets = [faces, val] if val else [faces]
    files = _table_files(request, sets)
    if request.recipe == "gender" and not files and not request.tasks:
        return _gender_from_own_labels(request, faces, val)
    if len(files) < len(sets):
        raise InputError(
            f"{request.recipe} needs a table with a `path` column and a column for each task. "
            f"Give it as {option('data')} (and as {option('val')}), "
            f"or beside built sets as {option('labels')}."
        )

    tables = [LabelTable(file) for file in files]
    tasks = _tasks(request, tables[0])  # Validation adds no classes.
    tallies = tally_tables(tasks, sets, tables)
    sole_task = tallies[0] if request.recipe == "gender" and len(tasks) == 1 else None
    if request.recipe != "gender":
        require_two_people(faces)
    fields = face_fields(request, faces, val, files, sole_task)
    if request.recipe == "gender":
        if val:
            check_validation_people(request.overlaps, faces, val, tables)
        return TaskNets(**fields, tasks=tasks), tallies

    _require_same_people(faces, tables[0])
    if request.recipe == "pose_directed":
        fields["pose_groups"] = parse_pose_groups(tasks[0], request.pose_groups)
    if val:
        fields["knows_val_people"] = bool((val.labels_as_in(faces, MISSING) != MISSING).any())
    return MultiTaskNets(**fields, tasks=tasks), tallies


def _table_files(request: Request, sets: Sequence[FaceSet]) -> list[Path]:
    """Return the table of labels of each set that has one."""
    files = []
    for faces in sets:
        source = faces.source
        if request.labels:
            files.append(request.labels)
        elif source.is_file() and not is_built(source) and is_label_table(source):
            files.append(source)
        elif (source / "labels.csv").is_file():
            files.append(source / "labels.csv")
    return files


def _gender_from_own_labels(
    request: Request, faces: FaceSet, val: FaceSet | None
) -> tuple[Nets, list[ClassTally]]:
    """The set's two labels are the classes, as when it was built from two folders."""
    if faces.classes != 2:
        raise InputError(
            f"{faces.source} has {faces.classes:,} classes. Give {option('labels')}, a table with "
            "the columns path and gender; or sort the images into two folders."
        )
    names = faces.names or ["0", "1"]
    classes = tuple(class_name(name) for name in names[:2])
    if len(set(classes)) < 2 or find_slip(dict.fromkeys(classes, 1)):
        raise InputError(f"{faces.source} has one class in two spellings: {' and '.join(classes)}")

    task = Task("gender", classes)
    tallies = tally_own_labels(task, faces, val)
    if val:
        check_validation_people(request.overlaps, faces, val)
    fields = face_fields(request, faces, val, sole_task=tallies[0])
    return TaskNets(**fields, tasks=[task]), tallies


def _tasks(request: Request, table: LabelTable) -> list[Task]:
    bins = {name.lower(): edges for name, edges in request.bins.items()}
    rules = {name.lower(): rule for name, rule in request.mirror.items()}
    names = [name.lower() for name in request.tasks]
    if not names:
        names = _default_task_names(request.recipe, table, list(bins))

    unused = sorted({*bins, *rules}.difference(names))
    if unused:
        raise InputError(f"{unused[0]} is not among the tasks, which are {', '.join(names)}")
    if "person" in names or IDENTITY in names or len(set(names)) < len(names):
        raise InputError(f"{option('tasks')} takes each column once, and not the person")
    return [find_task([table], name, rules.get(name), bins.get(name, ())) for name in names]


def _default_task_names(recipe: str, table: LabelTable, binned: Sequence[str]) -> list[str]:
    if recipe == "gender":
        return ["gender"]
    names = [name for name in _USUAL_TASKS if name in table.columns]
    if not names:
        names = _columns_of_classes(table)
    if recipe == "pose_directed":  # It routes by its first task.
        names.insert(0, _pose_column(table))
    names = list(dict.fromkeys([*names, *binned]))
    if not names:
        raise InputError(f"{table.file} has no column of classes. Name one with {option('tasks')}.")
    return names


def _columns_of_classes(table: LabelTable) -> list[str]:
    """Return the columns with few enough values, apart from the person and any landmarks."""
    not_tasks = {table.person_column}
    for x_and_y in point_columns(table.columns).values():
        not_tasks.update(x_and_y)
    candidates = [name for name in table.columns if name not in not_tasks]
    return [name for name in candidates if 2 <= len(classes_in([table], name)) <= MOST_CLASSES]


def _pose_column(table: LabelTable) -> str:
    for name in ("pose", "yaw"):
        if name in table.columns:
            return name
    raise InputError(f"{table.file} has no column pose or yaw. Name it first in {option('tasks')}.")


def _require_same_people(faces: FaceSet, table: LabelTable) -> None:
    """Raise unless the table's people and the set's labels go together one to one."""
    if not table.person_column:
        return
    people = table.people()
    matches = set()
    for row, label in zip(table.rows_of(faces.paths, faces.source), faces.labels.tolist()):
        if row >= 0 and people[row]:
            matches.add((people[row], label))
    matched_people = {person for person, _ in matches}
    matched_labels = {label for _, label in matches}
    if len(matches) > min(len(matched_people), len(matched_labels)):
        raise InputError(
            f"{faces.source} and {table.file} disagree on who is who. Build the set from that "
            f"table: give build_lmdb {option('list', str(table.file))}."
        )


def parse_pose_groups(pose: Task, given: Sequence[str]) -> tuple[tuple[int, ...], ...]:
    """Return the labels in each group. `given` has each group's classes, joined by commas."""
    group_of_class = _given_groups(pose, given) if given else _usual_groups(pose)
    groups: dict[object, list[int]] = {}
    for label, group in enumerate(group_of_class):
        groups.setdefault(group, []).append(label)
    if len(groups) < 2:
        raise InputError(
            f"{pose.name} makes one group only. Give two or more as {option('pose_groups')}."
        )
    return tuple(tuple(labels) for labels in groups.values())


def _given_groups(pose: Task, given: Sequence[str]) -> Sequence[object]:
    """Return the number of each class's group."""
    listed = []
    group_of = {}
    for number, group in enumerate(given):
        for name in map(class_name, group.split(",")):
            listed.append(name)
            group_of[name] = number
    if sorted(listed) != sorted(pose.classes):
        raise InputError(
            f"{option('pose_groups')} must have each of {', '.join(pose.classes)} once"
        )
    return [group_of[name] for name in pose.classes]


def _usual_groups(pose: Task) -> Sequence[object]:
    """Return each class's group: to one side, frontal, or to the other side, if that is known."""
    if any(side_of(name) for name in pose.classes):
        return [side_of(name) or "middle" for name in pose.classes]

    values = class_values(pose.classes)
    if values and values[0] < -_FRONTAL_DEGREES:
        return [_place(degrees, -_FRONTAL_DEGREES, _FRONTAL_DEGREES) for degrees in values]

    count = len(pose.classes)
    is_ordered = values or pose.bins
    if is_ordered and count > 3:
        third = count // 3
        return [_place(label, third, count - third - 1) for label in range(count)]
    return pose.classes


def _place(value: float, low: float, high: float) -> str:
    if value < low:
        return "below"
    if value > high:
        return "above"
    return "within"
