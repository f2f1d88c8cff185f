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
from face_io.pixels.photo import Photo
from face_io.provenance.overlap import Overlaps
from face_io.results import Result
from face_io.text.tables import path_cell
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.mirrors import BothSides, run_with_mirrors
from facecaffe.recognition.photos.loading import USUAL_FACE_SIZE, face_sizes
from facecaffe.recognition.prediction import records
from facecaffe.recognition.prediction.class_scores import TaskScore, check_table, score_tasks
from facecaffe.recognition.prediction.framing import Framing
from facecaffe.recognition.prediction.reading import FaceReader, NetNeeds, ReadingChoice
from facecaffe.recognition.runner import FeatureModel

_TABLE_ENDINGS = (".csv", ".tsv", ".txt")
_USUAL_BATCH = 8


@dataclass(frozen=True, repr=False)
class PredictedClasses(Result):
    """What classify found. Its rows are the faces, with each task's class and its probability.

    Attributes:
        images: The number of faces, N. An aligned image is one, and a photo may have several.
        accuracy: The share that is right in the first of `scores`, or None without labels.
        paths: The image of each face, as the table names it or as it was given.
        boxes: Each face's x, y, width and height in its photo, or None for an aligned image.
        predicted: For each task by name, the class of each face.
        probabilities: For each task, N x classes. Each row sums to 1.
        classes: For each task, the classes that those columns stand for.
        scores: For each task that the table has labels for, how often the net is right.
        left_out: The photos that gave no face.
    """

    images: int
    accuracy: float | None
    paths: list[str] = field(repr=False)
    boxes: list[list[float] | None] = field(repr=False)
    predicted: dict[str, list[str]] = field(repr=False)
    probabilities: dict[str, np.ndarray] = field(repr=False)
    classes: dict[str, list[str]] = field(repr=False)
    scores: dict[str, TaskScore] = field(repr=False)
    left_out: list[Path] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = records.places(self.paths, self.boxes)
        for task, names in self.predicted.items():
            highest = self.probabilities[task].max(axis=1).tolist()
            for row, name, probability in zip(rows, names, highest):
                row[task] = name
                row[f"{task}_probability"] = probability
        return rows

    def table_rows(self) -> list[dict[str, Any]]:
        """The rows as a CSV file has them."""
        return [records.as_cells(row) for row in self.rows()]


def _tasks_of(model: FeatureModel) -> Sequence[Task]:
    if not model.outputs.tasks:
        raise InputError(
            f"{model.choice.model} names no classes. Give the deploy file of a gender, "
            "multitask or pose_directed recipe."
        )
    return model.outputs.tasks


def _needs_of(model: FeatureModel, size: tuple[int, int] | None) -> NetNeeds:
    """`size` is the height and width that the training faces were aligned to, if known."""
    sizes = face_sizes(model, size)
    framing = Framing.aligned_to(sizes.to_cut)
    if size or model.preprocessing.patch or has_proportions(model.shape[1:], USUAL_FACE_SIZE):
        return NetNeeds(framing, [sizes.when_aligned])
    # A square net may have learned square faces, or the usual ones stretched.
    remedy = (
        f"give {option('size')}, as align_faces had it for the training faces: 112x96 by default"
    )
    return NetNeeds(framing, [sizes.when_aligned, USUAL_FACE_SIZE], unknown_framing=remedy)


def _probabilities(
    model: FeatureModel, tasks: Sequence[Task], faces: Sequence[np.ndarray]
) -> dict[str, np.ndarray]:
    """Faces x classes, for each task by name."""
    outputs = run_with_mirrors(model, faces, [probabilities_of(task) for task in tasks])
    return {task.name: _mean_of_sides(task, sides) for task, sides in zip(tasks, outputs)}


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
    reading: ReadingChoice,
    size: tuple[int, int] | None,
    overlaps: Overlaps,
    outputs: ResultFiles,
) -> PredictedClasses:
    """`photos` has files and folders, or else one table whose paths start at `root`."""
    root = root or photos[0].parent
    table = _table_among(photos)
    passed_over: list[str] = []
    if table:
        names = table.paths
        files = [root / path for path in table.paths]
    else:
        files, passed_over = image_files(photos)
        names = [str(file) for file in files]

    model = FeatureModel(choice)
    tasks = _tasks_of(model)
    reader = FaceReader(_needs_of(model, size), reading, choice.gpu, choice.runtime, bool(table))
    if table:
        check_table(overlaps, choice.weights, tasks, table, root)

    def load(number: int) -> Photo:
        return Photo.from_file(files[number])

    numbers = []
    boxes = []
    parts = []
    for faces in reader.batches(list(map(str, files)), load, choice.batch_size or _USUAL_BATCH):
        numbers += [face.number for face in faces]
        boxes += [face.box for face in faces]
        parts.append(_probabilities(model, tasks, [face.image for face in faces]))
    kept = np.array(numbers)
    probabilities = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    scores = score_tasks(tasks, table, kept, probabilities) if table else []

    result = PredictedClasses(
        images=len(kept),
        accuracy=scores[0].accuracy if scores else None,
        paths=[names[index] for index in kept],
        boxes=boxes,
        predicted={task.name: _likeliest(task, probabilities[task.name]) for task in tasks},
        probabilities=probabilities,
        classes={task.name: list(task.classes) for task in tasks},
        scores={score.task: score for score in scores},
        left_out=[files[number] for number in reader.problems],
        notes=passed_over + reader.notes() + overlaps.lines(),
    )
    predictions = [{**row, "path": path_cell(row["path"])} for row in result.rows()]
    content = {"results": [asdict(score) for score in scores], "predictions": predictions}
    outputs.write(overlaps.marked(content), result.table_rows())
    return result


def _table_among(photos: Sequence[Path]) -> LabelTable | None:
    if len(photos) == 1 and photos[0].suffix.lower() in _TABLE_ENDINGS:
        return LabelTable(photos[0])
    return None


def _likeliest(task: Task, probabilities: np.ndarray) -> list[str]:
    return [task.classes[index] for index in probabilities.argmax(axis=1)]
