"""What predict_keypoints does, from the source's file to the result and its files."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Sequence

import numpy as np

from face_eval.result_files import ResultFiles, write_table
from face_io.datasets.keypoint_sources import open_keypoints
from face_io.labels.points import Points
from face_io.provenance.overlap import Overlaps
from face_io.results import Result
from face_io.text.tables import path_cell
from face_io.writing.ownership import check_free
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.prediction import kaggle, keypoints
from facecaffe.recognition.prediction.keypoints import KeypointNet, Predictions


@dataclass(frozen=True, repr=False)
class PredictedKeypoints(Result):
    """What predict_keypoints found. Its rows are the images, with columns such as `nose_x`.

    Attributes:
        images: The number of images that could be read, N.
        rmse: The root mean squared error of one coordinate, in the source's pixels, over all
            labelled points. It is None if the source has no labels.
        names: The names of the P points.
        paths: The N images, as the source names them.
        pixels: N x P x 2, each point's x and y in its image's own pixels.
        rmse_by_point: The same error for each point that has labels.
        specialists: The weights of the specialists that were used.
        unreadable: For each image that was left out, the reason.
    """

    images: int
    rmse: float | None
    names: list[str]
    paths: list[str] = field(repr=False)
    pixels: np.ndarray = field(repr=False)
    rmse_by_point: dict[str, float] = field(repr=False)
    specialists: list[Path] = field(repr=False)
    unreadable: dict[str, str] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        columns = Points(tuple(self.names)).columns
        rows = []
        for path, points in zip(self.paths, self.pixels):
            coordinates = dict(zip(columns, points.ravel().tolist()))
            rows.append({"path": path, **coordinates})
        return rows

    def every_rmse(self) -> dict[str, float]:
        """`rmse` as "all points", and then `rmse_by_point`. It is empty without labels."""
        if self.rmse is None:
            return {}
        return {"all points": self.rmse, **self.rmse_by_point}


def submission_writer(lookup: Path, out: Path, force: bool) -> Callable[[Predictions], None]:
    """A writer of the file for Kaggle. A name that is taken is refused now, before any work."""

    def write(found: Predictions) -> None:
        rows = kaggle.submission_rows(lookup, found.paths, found.points, found.pixels, found.sizes)
        write_table(out, rows, force)

    check_free(out, force)
    return write


def predict_keypoints(
    choice: ModelChoice,
    source_file: Path,
    root: Path | None,
    specialists_folder: Path | None,
    flip: bool,
    overlaps: Overlaps,
    outputs: ResultFiles,
    other_writers: Sequence[Callable[[Predictions], None]],
) -> PredictedKeypoints:
    """Each of `other_writers` is handed the predictions, to write a file of its own."""
    specialist_choices = []
    if specialists_folder:
        specialist_choices = keypoints.specialist_choices(choice, specialists_folder)
    general = KeypointNet(choice, flip)
    specialists = [KeypointNet(specialist, flip) for specialist in specialist_choices]
    source = open_keypoints(source_file, root)
    keypoints.check_source(overlaps, source, [general, *specialists])
    found = keypoints.predict(source, general, specialists)

    result = _as_result(found, [one.weights for one in specialist_choices], overlaps)
    content = {"images": result.images, "rmse": result.every_rmse()}
    records = [{**row, "path": path_cell(row["path"])} for row in result.rows()]
    outputs.write(overlaps.marked(content), records)
    for write in other_writers:
        write(found)
    return result


def _as_result(
    found: Predictions, specialists: list[Path], overlaps: Overlaps
) -> PredictedKeypoints:
    errors = found.pixels - found.truth()
    rmse_by_point = {}
    for index, name in enumerate(found.points.names):
        rmse = _root_mean_square(errors[:, index])
        if rmse is not None:
            rmse_by_point[name] = rmse

    notes = []
    if found.unreadable:
        notes.append(f"{len(found.unreadable):,} unreadable images were left out:")
        notes += [f"  {entry}" for entry in found.unreadable.entries()]
    return PredictedKeypoints(
        images=len(found.rows),
        rmse=_root_mean_square(errors),
        names=list(found.points.names),
        paths=found.paths,
        pixels=found.pixels,
        rmse_by_point=rmse_by_point,
        specialists=specialists,
        unreadable=found.unreadable.reasons,
        notes=notes + overlaps.lines(),
    )


def _root_mean_square(errors: np.ndarray) -> float | None:
    """Points without a label have NaN, and do not count. None if that leaves nothing."""
    if not np.isfinite(errors).any():
        return None
    return float(np.sqrt(np.nanmean(errors**2)))
