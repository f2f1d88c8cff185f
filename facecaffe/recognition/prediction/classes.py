"""Gender, pose or any other task's class for each photo, and how often it is right."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np
from tabulate import tabulate

from face_eval.metrics.roc import percent
from face_io.errors import InputError
from face_io.labels.tasks import MISSING, Task
from face_io.lists.label_table import LabelTable
from face_io.models.deploy import probabilities_of
from face_io.people import NOBODY
from face_io.pixels.images import has_proportions
from face_io.provenance.fingerprints import file_fingerprint
from face_io.provenance.overlap import Overlaps, goes_with_the_person, named_by_folders
from face_io.provenance.training_record import folder_code
from face_io.text.tables import path_cell
from facecaffe.recognition.extraction import with_mirror
from facecaffe.recognition.model_training import check_untrained
from facecaffe.recognition.photos import FaceReader
from facecaffe.recognition.runner import FeatureModel

_WIDEST_MATRIX = 16


class Classifier:
    def __init__(
        self, model: FeatureModel, mtcnn: Path | None, size: tuple[int, int] | None
    ) -> None:
        self.model, self.tasks = model, model.outputs.tasks
        if not self.tasks:
            raise InputError(
                f"{model.choice.model} names no classes. Give the deploy file of a gender, "
                "multitask or pose_directed recipe."
            )
        # A square net may have learned square faces, or the usual ones stretched.
        is_open = not (
            size or model.preprocessing.patch or has_proportions(model.shape[1:], (112, 96))
        )
        if mtcnn and is_open:
            raise InputError(
                "give --size, as align_faces had it for the training faces: 112x96 by default"
            )
        self.reader = FaceReader(model, mtcnn, size)
        self.reader.sizes += [(112, 96)] * is_open

    def probabilities(self, files: Sequence[Path]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Which files gave a face, and for each task, the faces' probabilities."""
        kept, parts = [], []
        for numbers, faces in self.reader.batches(files):
            both = np.concatenate([with_mirror(self.model, face) for face in faces])
            outputs = self.model.run(both, list(map(probabilities_of, self.tasks)))
            kept += numbers
            parts.append(list(map(_with_mirror_image, self.tasks, outputs)))
        return np.array(kept), [np.concatenate(column) for column in zip(*parts)]

    def records(self, names: Sequence[str], found: Sequence[np.ndarray]) -> list[dict[str, Any]]:
        records: list[dict[str, Any]] = [{"path": path_cell(name)} for name in names]
        for task, rows in zip(self.tasks, found):
            for record, row in zip(records, rows):
                record[task.name] = task.classes[row.argmax()]
                record[f"{task.name}_probability"] = float(row.max())
        return records


def _with_mirror_image(task: Task, both: np.ndarray) -> np.ndarray:
    if MISSING in task.mirror:
        return both[::2]
    return (both[::2] + both[1::2][:, task.mirrored(np.arange(len(task.classes)))]) / 2


def score(task: Task, truth: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    """The confusion matrix has a row for each true class."""
    known, count = truth != MISSING, len(task.classes)
    cells = truth[known] * count + probabilities[known].argmax(1)
    confusion = np.bincount(cells, minlength=count * count).reshape(count, count)
    right, totals = confusion.diagonal(), confusion.sum(1)
    return {
        "task": task.name,
        "images": int(known.sum()),
        "unlabelled": int((~known).sum()),
        "accuracy": right.sum() / totals.sum(),
        "balanced_accuracy": np.mean(right[totals > 0] / totals[totals > 0]),
        "commonest_class_share": totals.max() / totals.sum(),
        "classes": list(task.classes),
        "confusion": confusion.tolist(),
    }


def scores(
    tasks: Sequence[Task], table: LabelTable, kept: np.ndarray, found: Sequence[np.ndarray]
) -> list[dict[str, Any]]:
    """For each task that the table has labels for."""
    labelled = [
        (t, t.labels(table)[kept], p) for t, p in zip(tasks, found) if t.name in table.columns
    ]
    return [score(*one) for one in labelled if (one[1] != MISSING).any()]


def check_table(
    overlaps: Overlaps, weights: Path, tasks: Sequence[Task], table: LabelTable, root: Path
) -> None:
    """Knowing a person gives away their gender, but not their pose, which differs by image."""
    columns = [task.labels(table) for task in tasks if table.column(task.name)]
    if not any((labels != MISSING).any() for labels in columns):
        return
    people = table.people() if table.person_column else named_by_folders(table.paths)
    is_personal = any(goes_with_the_person(people, labels) for labels in columns)
    images = {path: file_fingerprint(root / path) for path in table.paths}
    strangers = set(people) - {NOBODY} if is_personal else ()
    check_untrained(
        overlaps, weights, table.file, images, strangers, folder_code(root, table.paths)
    )


def as_text(result: dict[str, Any]) -> str:
    text = (
        f"{result['task']}: accuracy {percent(result['accuracy'])}%, balanced "
        f"{percent(result['balanced_accuracy'])}%, on {result['images']:,} images "
        f"({result['unlabelled']:,} more have no label). The commonest class has "
        f"{percent(result['commonest_class_share'])}%."
    )
    if len(result["classes"]) > _WIDEST_MATRIX:
        return f"{text} --json has the confusion matrix."
    rows = [[name, *row] for name, row in zip(result["classes"], result["confusion"])]
    titles = ["true, predicted as", *result["classes"]]
    return f"{text}\n\n{tabulate(rows, titles, disable_numparse=[0])}"
