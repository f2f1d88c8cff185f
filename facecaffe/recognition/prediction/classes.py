"""Gender, pose or any other task's class for each photo."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.result_files import ResultFiles
from face_io.calls import option
from face_io.errors import InputError
from face_io.labels.tasks import MISSING, Task
from face_io.lists.label_table import LabelTable
from face_io.lists.list_files import image_files
from face_io.models.deploy import probabilities_of
from face_io.pixels.images import has_proportions
from face_io.provenance.overlap import Overlaps
from face_io.results import Result
from face_io.text.tables import path_cell
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.face_reader import USUAL_FACE_SIZE, FaceReader, files_left_out
from facecaffe.recognition.mirrors import BothSides, run_with_mirrors
from facecaffe.recognition.prediction.class_scores import TaskScore, check_table, score_tasks
from facecaffe.recognition.runner import FeatureModel

_TABLE_ENDINGS = (".csv", ".tsv", ".txt")


@dataclass(frozen=True, repr=False)
class PredictedClasses(Result):
    """What classify found. Its rows are the photos, with each task's class and its probability.

    Attributes:
        images: The number of photos that gave a face, N.
        accuracy: The share that is right in the first of `scores`, or None without labels.
        paths: The N photos, as the table names them or as they were given.
        predicted: For each task by name, the class of each photo.
        probabilities: For each task, N x classes. Each row sums to 1.
        classes: For each task, the classes that those columns stand for.
        scores: For each task that the table has labels for, how often the net is right.
        left_out: The photos that gave no face.
    """

    images: int
    accuracy: float | None
    paths: list[str] = field(repr=False)
    predicted: dict[str, list[str]] = field(repr=False)
    probabilities: dict[str, np.ndarray] = field(repr=False)
    classes: dict[str, list[str]] = field(repr=False)
    scores: dict[str, TaskScore] = field(repr=False)
    left_out: list[Path] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{"path": path} for path in self.paths]
        for task, names in self.predicted.items():
            highest = self.probabilities[task].max(axis=1).tolist()
            for row, name, probability in zip(rows, names, highest):
                row[task] = name
                row[f"{task}_probability"] = probability
        return rows

    def table_rows(self) -> list[dict[str, Any]]:
        """The rows, with each path spelled so that a table's readers take it as it is."""
        return [{**row, "path": path_cell(row["path"])} for row in self.rows()]


class Classifier:
    """A net with one or more tasks, and the reader that gives it faces."""

    def __init__(
        self, model: FeatureModel, mtcnn: Path | None, size: tuple[int, int] | None
    ) -> None:
        """`size` is the height and width that the training faces were aligned to, if known."""
        self.model = model
        self.tasks = model.outputs.tasks
        if not self.tasks:
            raise InputError(
                f"{model.choice.model} names no classes. Give the deploy file of a gender, "
                "multitask or pose_directed recipe."
            )
        # A square net may have learned square faces, or the usual ones stretched.
        has_usual_proportions = has_proportions(model.shape[1:], USUAL_FACE_SIZE)
        is_size_unclear = not (size or model.preprocessing.patch or has_usual_proportions)
        if mtcnn and is_size_unclear:
            raise InputError(
                f"give {option('size')}, as align_faces had it for the training faces: "
                "112x96 by default"
            )
        self.reader = FaceReader(model, mtcnn, size)
        if is_size_unclear:
            self.reader.aligned_sizes.append(USUAL_FACE_SIZE)

    def probabilities(self, files: Sequence[Path]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The indices of the N files that gave a face, and N x classes for each task by name."""
        blobs = [probabilities_of(task) for task in self.tasks]
        kept = []
        parts: dict[str, list[np.ndarray]] = {task.name: [] for task in self.tasks}
        for batch in self.reader.batches(files):
            kept += batch.indices
            outputs = run_with_mirrors(self.model, batch.faces, blobs)
            for task, sides in zip(self.tasks, outputs):
                parts[task.name].append(_mean_of_sides(task, sides))
        return np.array(kept), {name: np.concatenate(rows) for name, rows in parts.items()}


def _mean_of_sides(task: Task, sides: BothSides) -> np.ndarray:
    """A face that looks left looks right in the mirror, so such classes swap before the mean."""
    if MISSING in task.mirror:  # Some class has no known counterpart.
        return sides.original
    counterparts = task.mirrored(np.arange(len(task.classes)))
    return (sides.original + sides.mirrored[:, counterparts]) / 2


def classify(
    choice: ModelChoice,
    photos: Sequence[Path],
    root: Path | None,
    mtcnn: Path | None,
    size: tuple[int, int] | None,
    overlaps: Overlaps,
    outputs: ResultFiles,
) -> PredictedClasses:
    """`photos` has files and folders, or else one table whose paths start at `root`."""
    root = root or photos[0].parent
    table = _table_among(photos)
    if table:
        names = table.paths
        files = [root / path for path in table.paths]
    else:
        files = image_files(photos)
        names = [str(file) for file in files]

    classifier = Classifier(FeatureModel(choice), mtcnn, size)
    tasks = classifier.tasks
    if table:
        check_table(overlaps, choice.weights, tasks, table, root)
    kept, probabilities = classifier.probabilities(files)
    scores = score_tasks(tasks, table, kept, probabilities) if table else []

    result = PredictedClasses(
        images=len(kept),
        accuracy=scores[0].accuracy if scores else None,
        paths=[names[index] for index in kept],
        predicted={task.name: _likeliest(task, probabilities[task.name]) for task in tasks},
        probabilities=probabilities,
        classes={task.name: list(task.classes) for task in tasks},
        scores={score.task: score for score in scores},
        left_out=files_left_out(files, kept),
        notes=classifier.reader.notes() + overlaps.lines(),
    )
    records = result.table_rows()
    content = {"results": [asdict(score) for score in scores], "predictions": records}
    outputs.write(overlaps.marked(content), records)
    return result


def _table_among(photos: Sequence[Path]) -> LabelTable | None:
    if len(photos) == 1 and photos[0].suffix.lower() in _TABLE_ENDINGS:
        return LabelTable(photos[0])
    return None


def _likeliest(task: Task, probabilities: np.ndarray) -> list[str]:
    return [task.classes[index] for index in probabilities.argmax(axis=1)]
