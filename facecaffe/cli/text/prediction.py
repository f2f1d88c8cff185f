"""What classify and predict_keypoints print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabulate import tabulate

from face_eval.metrics.roc import percent
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from facecaffe.recognition.prediction.class_scores import TaskScore
    from facecaffe.recognition.prediction.classes import PredictedClasses
    from facecaffe.recognition.prediction.keypoint_job import PredictedKeypoints

_WIDEST_MATRIX = 16


def classify(found: PredictedClasses) -> None:
    if found.scores:
        print("\n\n".join(_score_text(score) for score in found.scores.values()))
    else:
        rows = found.table_rows()
        digits = [".0f" if column.startswith("box_") else ".3f" for column in rows[0]]
        print(tabulate(rows, "keys", floatfmt=digits))
    print_notes(found)


def predict_keypoints(found: PredictedKeypoints) -> None:
    for weights in found.specialists:
        print(f"Specialist: {weights}")
    are_photos = any(found.boxes)
    print(f"{len(found.names)} points in {found.images:,} {'faces' if are_photos else 'images'}")
    if are_photos and found.rmse is None:
        print()
        print(tabulate(found.table_rows(), "keys", floatfmt=".1f"))
    if found.rmse is not None:
        print()
        print(tabulate(found.every_rmse().items(), ["", "RMSE (px)"], floatfmt=".3f"))
    print_notes(found)


def _score_text(score: TaskScore) -> str:
    summary = (
        f"{score.task}: accuracy {percent(score.accuracy)}%, "
        f"balanced {percent(score.balanced_accuracy)}%, on {score.images:,} images "
        f"({score.unlabelled:,} more have no label). "
        f"The commonest class has {percent(score.commonest_class_share)}%."
    )
    if len(score.classes) > _WIDEST_MATRIX:
        return f"{summary} --json has the confusion matrix."
    titles = ["true, predicted as", *score.classes]
    rows = [[name, *counts] for name, counts in zip(score.classes, score.confusion)]
    return f"{summary}\n\n{tabulate(rows, titles, disable_numparse=[0])}"
