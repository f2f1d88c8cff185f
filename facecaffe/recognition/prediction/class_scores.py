"""How often predicted classes agree with a table of labels, and whether that is a fair test."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from face_io.labels.tasks import MISSING, Task
from face_io.lists.label_table import LabelTable
from face_io.people import NOBODY
from face_io.provenance.fingerprints import file_fingerprint
from face_io.provenance.overlap import Overlaps, goes_with_the_person, named_by_folders
from face_io.provenance.training_record import folder_code
from facecaffe.recognition.model_training import check_untrained


@dataclass(frozen=True)
class TaskScore:
    """How often a net is right in one task. The fields are also the keys in classify's JSON.

    Attributes:
        task: The task's name, which is its column in the table.
        images: The number of images with a label, on which the figures stand.
        unlabelled: The number of other images.
        accuracy: The share of the images whose class is right.
        balanced_accuracy: That share within each true class, averaged over those classes.
        commonest_class_share: The accuracy of a net that always gives the commonest class.
        classes: The names of the rows and columns of `confusion`.
        confusion: Counts of images: a row for each true class, a column for each predicted one.
    """

    task: str
    images: int
    unlabelled: int
    accuracy: float
    balanced_accuracy: float
    commonest_class_share: float
    classes: list[str]
    confusion: list[list[int]]


def score_tasks(
    tasks: Sequence[Task],
    table: LabelTable,
    kept: np.ndarray,
    probabilities: Mapping[str, np.ndarray],
) -> list[TaskScore]:
    """A score for each task that has labels. `probabilities` is for the table's rows `kept`."""
    scores = []
    for task in tasks:
        if task.name not in table.columns:
            continue
        truth = task.labels(table)[kept]
        if (truth != MISSING).any():
            scores.append(score_task(task, truth, probabilities[task.name].argmax(axis=1)))
    return scores


def score_task(task: Task, truth: np.ndarray, predicted: np.ndarray) -> TaskScore:
    """`truth` and `predicted` have a class's index for each image. `truth` may have MISSING."""
    is_labelled = truth != MISSING
    confusion = np.zeros((len(task.classes), len(task.classes)), int)
    np.add.at(confusion, (truth[is_labelled], predicted[is_labelled]), 1)
    right = confusion.diagonal()
    totals = confusion.sum(axis=1)
    occurs = totals > 0
    return TaskScore(
        task=task.name,
        images=int(is_labelled.sum()),
        unlabelled=int((~is_labelled).sum()),
        accuracy=float(right.sum() / totals.sum()),
        balanced_accuracy=float(np.mean(right[occurs] / totals[occurs])),
        commonest_class_share=float(totals.max() / totals.sum()),
        classes=list(task.classes),
        confusion=confusion.tolist(),
    )


def check_table(
    overlaps: Overlaps, weights: Path, tasks: Sequence[Task], table: LabelTable, root: Path
) -> None:
    """Tell `overlaps` of the table's images and people that the model was trained on.

    People count only if a label goes with the person. Knowing someone gives away their gender,
    but not their pose, which differs from image to image.
    """
    columns = [task.labels(table) for task in tasks if table.column(task.name)]
    if not any((labels != MISSING).any() for labels in columns):
        return
    people = table.people() if table.person_column else named_by_folders(table.paths)
    strangers = set()
    if any(goes_with_the_person(people, labels) for labels in columns):
        strangers = set(people) - {NOBODY}
    fingerprints = {path: file_fingerprint(root / path) for path in table.paths}
    folder = folder_code(root, table.paths)
    check_untrained(overlaps, weights, table.file, fingerprints, strangers, folder)
