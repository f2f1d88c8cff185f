"""Images with their keypoints, as users have them: a Kaggle CSV, or files and a landmark table."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

import h5py
import numpy as np

from face_io.datasets.keypoint_faces import KeypointFaces
from face_io.errors import InputError
from face_io.labels.points import Points, point_columns
from face_io.lists.label_table import LabelTable, is_label_table
from face_io.lists.list_files import images_under
from face_io.people import folder_people
from face_io.pixels.images import UnreadableImage, read_image
from face_io.provenance.fingerprints import UNKNOWN, pixel_fingerprint
from face_io.text.landmarks import POINTS, Hints
from face_io.text.tables import TableRow, find_header, read_table

# These are the five points of a landmarks file, and get their usual names.
_CELEBA_POINTS = ("lefteye", "righteye", "nose", "leftmouth", "rightmouth")


@dataclass(frozen=True)
class KeypointSource:
    """N images, each of which `image` reads by its row, and their points in pixels."""

    file: Path
    paths: Sequence[str]  # In a Kaggle file, the image ids.
    image: Callable[[int], np.ndarray]
    points: Points
    pixels: np.ndarray  # N x points x 2
    people: Sequence[str] | None = None
    fingerprints: np.ndarray | None = None  # Of a built set's images, before they were resized.

    def fingerprint(self, row: int) -> int:
        """The fingerprint of an image's pixels, or UNKNOWN if it cannot be read."""
        if self.fingerprints is not None:
            return int(self.fingerprints[row])
        try:
            return pixel_fingerprint(self.image(row))
        except UnreadableImage:
            return UNKNOWN


def open_keypoints(source: Path, root: Path | None = None) -> KeypointSource:
    """Open a keypoint set, a Kaggle CSV, a file of landmarks, or a folder, which has no points.

    `root` is where a file's paths start: by default, its own folder.
    """
    if source.is_dir():
        paths, _ = images_under(source)
        return _of_files(source, source, paths, (), np.zeros((len(paths), 0, 2)))
    if source.is_file() and h5py.is_hdf5(source):
        return _of_built_set(source)
    if _holds_pixels(source):
        return _read_kaggle(source)
    root = root or source.parent
    return _of_table(source, root) or _of_hints(source, root)


def _of_built_set(source: Path) -> KeypointSource:
    faces = KeypointFaces(source)
    pixels = faces.points.to_pixels(faces.labels, faces.shape[1:])
    stored = faces.file_fingerprints()
    return KeypointSource(
        source, faces.paths, faces.image, faces.points, pixels, fingerprints=stored
    )


def _holds_pixels(source: Path) -> bool:
    """Whether its column `image` holds numbers, as Kaggle's does, and not paths."""
    if not find_header(source, "image"):
        return False
    first = next(read_table(source, "image"), None)
    return first is not None and first.get("image").replace(" ", "").isdecimal()


def _of_table(source: Path, root: Path) -> KeypointSource | None:
    """The source in a table that names its own points, or None for any other file."""
    if not is_label_table(source):
        return None
    table = LabelTable(source)
    columns = point_columns(table.columns)
    if not columns or tuple(columns) == _CELEBA_POINTS:
        return None
    pixels = np.array([_pixels(row, columns) for row in table.rows])
    people = table.people() if table.person_column else None
    return _of_files(source, root, table.paths, list(columns), pixels, people)


def _of_hints(source: Path, root: Path) -> KeypointSource:
    hints = Hints(source)
    values = hints.values[list(hints.rows.values()), : 2 * len(POINTS)]
    return _of_files(source, root, list(hints.rows), POINTS, values.reshape(-1, len(POINTS), 2))


def _of_files(
    file: Path,
    root: Path,
    paths: Sequence[str],
    names: Sequence[str],
    pixels: np.ndarray,
    people: Sequence[str] | None = None,
) -> KeypointSource:
    if not people:
        # People matter only to the split, so batches of them need no refusal: keep folders whole.
        people = [path.rpartition("/")[0] for path in paths]
        with suppress(InputError):
            people = folder_people(paths, file)

    def image(row: int) -> np.ndarray:
        return read_image(root / paths[row])

    return KeypointSource(file, paths, image, Points(tuple(names)), pixels, people)


def _pixels(row: TableRow, columns: dict[str, tuple[str, str]]) -> np.ndarray:
    """A row's points, as points x 2. One that lacks its x or its y lacks both."""
    pairs = [(row.number(x), row.number(y)) for x, y in columns.values()]
    values = np.array(pairs).reshape(-1, 2)
    return np.where(np.isfinite(values).all(1, keepdims=True), values, np.nan)


def _read_kaggle(file: Path) -> KeypointSource:
    """Its coordinates count from the image's edge: the mean face is symmetric about 48."""
    ids: list[str] = []
    faces = []
    pixels = []
    columns: dict[str, tuple[str, str]] = {}
    for row in read_table(file, "image"):
        if not ids:
            columns = point_columns(row.columns)
        ids.append(row.get("imageid") or str(len(ids) + 1))
        faces.append(_kaggle_image(row))
        pixels.append(_pixels(row, columns))
        if faces[-1].shape != faces[0].shape:
            raise row.error(f"Image has {faces[-1].size:,} values, and not {faces[0].size:,}")
    points = Points(tuple(columns), origin=0)
    return KeypointSource(file, ids, faces.__getitem__, points, np.array(pixels))


def _kaggle_image(row: TableRow) -> np.ndarray:
    text = row.text("image")
    try:
        values = np.loadtxt([text], np.int32, ndmin=1)
    except ValueError:
        raise row.error("Image must be whole numbers, with spaces between") from None
    side = math.isqrt(len(values))
    if side * side != len(values):
        raise row.error(
            f"Image has {len(values):,} values, which make no square. Is the file cut off, or "
            "saved by a spreadsheet, which shortens long cells?"
        )
    if not 0 <= values.min() <= values.max() <= 255:
        raise row.error("Image has values outside 0 to 255")
    return values.astype(np.uint8).reshape(side, side, 1)
