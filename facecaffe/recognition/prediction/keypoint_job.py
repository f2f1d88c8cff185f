"""What predict_keypoints does, from the source's file to the result and its files."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Sequence

import numpy as np

from face_eval.result_files import ResultFiles, write_table
from face_io.datasets.keypoint_sources import KeypointSource, open_keypoints
from face_io.labels.points import Points
from face_io.lists.list_files import image_files
from face_io.pixels.images import read_image, with_channels
from face_io.pixels.photo import Photo
from face_io.provenance.overlap import Overlaps
from face_io.results import Result
from face_io.text.paths import IMAGE_ENDINGS
from face_io.writing.ownership import check_free
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.prediction import kaggle, keypoints, records
from facecaffe.recognition.prediction.keypoints import KeypointNet, Predictions
from facecaffe.recognition.prediction.reading import FaceReader, ReadingChoice


@dataclass(frozen=True, repr=False)
class PredictedKeypoints(Result):
    """What predict_keypoints found. Its rows are the faces, with columns such as `nose_x`.

    Attributes:
        images: The number of faces, N. A framed image is one, and a photo may have several.
        rmse: The root mean squared error of one coordinate, in the source's pixels, over all
            labelled points. It is None if the source has no labels.
        names: The names of the P points.
        paths: The image of each face, as the source names it.
        boxes: Each face's x, y, width and height in its photo, or None for a framed image.
        pixels: N x P x 2, each point's x and y in its image's own pixels.
        rmse_by_point: The same error for each point that has labels.
        specialists: The weights of the specialists that were used.
        unreadable: For each image that was left out, the reason.
    """

    images: int
    rmse: float | None
    names: list[str]
    paths: list[str] = field(repr=False)
    boxes: list[list[float] | None] = field(repr=False)
    pixels: np.ndarray = field(repr=False)
    rmse_by_point: dict[str, float] = field(repr=False)
    specialists: list[Path] = field(repr=False)
    unreadable: dict[str, str] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        columns = Points(tuple(self.names)).columns
        rows = records.places(self.paths, self.boxes)
        for row, points in zip(rows, self.pixels):
            row.update(zip(columns, points.ravel().tolist()))
        return rows

    def table_rows(self) -> list[dict[str, Any]]:
        """The rows as a CSV file has them."""
        return [records.as_cells(row) for row in self.rows()]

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
    places: Sequence[Path],
    root: Path | None,
    reading: ReadingChoice,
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
    source, files = _open(places, root)
    reader = keypoints.make_reader(general, reading, is_table=not files)
    keypoints.check_source(overlaps, source, [general, *specialists])

    def load(row: int) -> Photo:
        if files:
            return Photo.from_file(files[row])
        return Photo(with_channels(source.image(row), 3), source.paths[row])

    found = keypoints.predict(source, reader, load, general, specialists)
    result = _as_result(found, reader, [one.weights for one in specialist_choices], overlaps)
    content: dict[str, Any] = {"images": result.images, "rmse": result.every_rmse()}
    if any(result.boxes):
        content["predictions"] = result.rows()
    outputs.write(overlaps.marked(content), result.table_rows())
    for write in other_writers:
        write(found)
    return result


def _open(places: Sequence[Path], root: Path | None) -> tuple[KeypointSource, list[Path]]:
    """The source, and its images' files unless it is a table or a set, which says more of them."""
    first = places[0]
    if len(places) == 1 and first.is_dir():
        source = open_keypoints(first)
        return source, [first / path for path in source.paths]
    if len(places) == 1 and first.suffix.lower() not in IMAGE_ENDINGS:
        return open_keypoints(first, root), []
    files, _ = image_files(places)
    no_labels = np.zeros((len(files), 0, 2))
    paths = [str(file) for file in files]
    source = KeypointSource(first, paths, lambda row: read_image(files[row]), Points(()), no_labels)
    return source, files


def _as_result(
    found: Predictions, reader: FaceReader, specialists: list[Path], overlaps: Overlaps
) -> PredictedKeypoints:
    errors = found.pixels - found.truth()
    rmse_by_point = {}
    for index, name in enumerate(found.points.names):
        rmse = _root_mean_square(errors[:, index])
        if rmse is not None:
            rmse_by_point[name] = rmse

    return PredictedKeypoints(
        images=len(found.rows),
        rmse=_root_mean_square(errors),
        names=list(found.points.names),
        paths=found.paths,
        boxes=list(found.boxes),
        pixels=found.pixels,
        rmse_by_point=rmse_by_point,
        specialists=specialists,
        unreadable={found.source.paths[row]: reason for row, reason in reader.problems.items()},
        notes=reader.notes() + overlaps.lines(),
    )


def _root_mean_square(errors: np.ndarray) -> float | None:
    """Points without a label have NaN, and do not count. None if that leaves nothing."""
    if not np.isfinite(errors).any():
        return None
    return float(np.sqrt(np.nanmean(errors**2)))
