"""From images with keypoints to an h5 file of scaled pixels and scaled points."""

from __future__ import annotations

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from data_prep.building.results import BuiltKeypoints
from data_prep.building.settings import BuildSettings
from data_prep.lists.splitting import originals, split_by_person
from face_io.calls import option
from face_io.datasets.base import SKIPPED, companion
from face_io.datasets.keypoint_faces import KeypointWriter
from face_io.datasets.keypoint_sources import KeypointSource, open_keypoints
from face_io.errors import ArgumentError, InputError, first_few
from face_io.labels.points import Points, find_mirror
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.pixels.preprocessing import Preprocessing
from face_io.pixels.unreadable import UnreadableImages
from face_io.provenance.fingerprints import as_array, pixel_fingerprint
from face_io.text.lines import write_lines
from face_io.writing.staging import staged

PIXEL_RANGES = {
    "0:1": Preprocessing(mean=(0.0,), scale=1 / 255),
    "-1:1": Preprocessing(mean=(127.5,), scale=1 / 127.5),
}
_MISSING_MARK = -1  # Many tables write this for both coordinates of a missing point.
_FEWEST_PEOPLE_TO_SPLIT = 5
_LARGEST_SHARE_OUTSIDE = 0.1
_CORNER_PIXELS = 2  # Points that were given from 0 to 1 all lie this near the corner.
_IMAGES_PER_CHUNK = 64


class _MarkedFace(NamedTuple):
    """One image on its way into a keypoint set."""

    path: str
    image: np.ndarray  # height x width x channels
    points: np.ndarray  # points x 2, from -1 to 1, and NaN where missing
    fingerprint: int


def build_keypoints(settings: BuildSettings) -> BuiltKeypoints:
    """Write a keypoint set for training, and one for validation if asked."""
    if settings.list or settings.val_list:
        raise ArgumentError("keypoints take no lists: their table says which images to use")
    outputs = settings.outputs()
    with ExitStack() as stack:
        stand_ins = [
            stack.enter_context(staged(output, settings.force, KeypointWriter.layout))
            for output in outputs
        ]
        builder = _KeypointBuilder(_open_source(settings), settings)
        writers = []
        written = []
        for output, stand_in, rows in zip(outputs, stand_ins, builder.divide()):
            writer = KeypointWriter(stand_in, output, PIXEL_RANGES[settings.pixels])
            writers.append(stack.enter_context(closing(writer)))
            written.append(builder.write(rows, writer, output))

        _require_on_the_images(written[0], builder.shape, settings.landmarks or settings.root)
        points = builder.source.points
        points = replace(points, mirror=find_mirror(points.names, written[0]))
        for writer in writers:
            writer.finish(points)
        write_lines(companion(stand_ins[0], SKIPPED), builder.skipped_entries())
    return _result(settings, builder, points, written)


def _open_source(settings: BuildSettings) -> KeypointSource:
    """The source, with NaN for each missing point, and without the points that no row has."""
    if settings.landmarks:
        source = open_keypoints(settings.landmarks, settings.root)
    else:
        source = open_keypoints(settings.root)
    is_marked_missing = (source.pixels == _MISSING_MARK).all(axis=2, keepdims=True)
    pixels = np.where(is_marked_missing, np.nan, source.pixels)
    used = np.flatnonzero(_are_known(pixels).any(axis=0)).tolist()
    if not used:
        raise InputError(
            f"{source.file} has no keypoints, in columns such as nose_x and nose_y. "
            "predict_keypoints reads a file without them as it is."
        )
    names = tuple(source.points.names[index] for index in used)
    return replace(source, points=replace(source.points, names=names), pixels=pixels[:, used])


def _are_known(points: np.ndarray) -> np.ndarray:
    """For N x points x 2 coordinates, the N x points flags of those that are given."""
    return np.isfinite(points).all(axis=2)


def _require_on_the_images(points: np.ndarray, shape: images.Shape, file: Path) -> None:
    """Raise if the points, scaled from -1 to 1, were evidently measured on other images."""
    _, height, width = shape
    share_outside = np.sum(np.abs(points) > 1) / np.isfinite(points).sum()
    end_of_corner = 2 * _CORNER_PIXELS / min(height, width) - 1
    if share_outside > _LARGEST_SHARE_OUTSIDE:
        fault = f"{share_outside:.0%} of them lie outside the images"
    elif np.nanmax(points) < end_of_corner:
        fault = "all lie in a corner"
    else:
        return
    raise InputError(
        f"{file} must give points in pixels of these very images, but {fault}. "
        "Leave the cells of missing points empty."
    )


class _KeypointBuilder:
    """Divides a source's rows and writes them, keeping account of those that it skips."""

    def __init__(self, source: KeypointSource, settings: BuildSettings) -> None:
        self.source = source
        self._settings = settings
        self._shape: images.Shape | None = None
        self._unreadable = UnreadableImages()
        self._left_out: list[tuple[str, str]] = []

    @property
    def shape(self) -> images.Shape:
        """The images' channels, height and width, once some are written."""
        assert self._shape is not None
        return self._shape

    def skipped(self) -> list[tuple[str, str]]:
        """The path of each row that was skipped, with the reason."""
        return sorted([*self._left_out, *self._unreadable.reasons.items()], key=": ".join)

    def skipped_entries(self) -> list[str]:
        return [f"{path}: {reason}" for path, reason in self.skipped()]

    def divide(self) -> list[np.ndarray]:
        """The rows for training and, if asked, those for validation, in the order of writing."""
        random = np.random.default_rng(self._settings.seed)
        has_points = _are_known(self.source.pixels).any(axis=1)
        self._leave_out(np.flatnonzero(~has_points), "no points")
        rows = np.flatnonzero(has_points)
        parts = self._split(rows, random) if self._settings.val else [rows]
        if self._settings.shuffle:
            parts = [random.permutation(part) for part in parts]
        return parts

    def _split(self, rows: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        """Split by person where the source tells enough of them apart, and else by image."""
        source = self.source
        if source.people and len(set(source.people)) >= _FEWEST_PEOPLE_TO_SPLIT:
            groups = np.array(source.people)[rows]
        else:
            groups = np.array(source.paths)[rows]
        paths = [source.paths[row] for row in rows]
        fingerprints = as_array(source.fingerprint(row) for row in rows.tolist())
        original_of = originals(paths, fingerprints)
        places = split_by_person(original_of, groups, self._settings.val_fraction, random)
        parts = [rows[part] for part in places]
        self._leave_out(np.setdiff1d(rows, np.concatenate(parts)), "a copy of a validation image")
        return parts

    def _leave_out(self, rows: np.ndarray, reason: str) -> None:
        self._left_out += [(self.source.paths[row], reason) for row in rows]

    def write(self, rows: np.ndarray, writer: KeypointWriter, output: Path) -> np.ndarray:
        """Write the readable rows, and return their points: N x points x 2, from -1 to 1."""
        written = []
        for faces in map_chunks(self._load, rows, _IMAGES_PER_CHUNK, str(output)):
            if not faces:
                continue
            self._require_one_shape(faces)
            points = np.stack([face.points for face in faces])
            writer.append(
                [face.path for face in faces],
                np.stack([face.image for face in faces]),
                points,
                as_array(face.fingerprint for face in faces),
            )
            written.append(points)
        if not written:
            reasons = first_few(self.skipped_entries(), 3)
            raise InputError(f"no image is left for {output}. {reasons}")
        return np.concatenate(written)

    def _require_one_shape(self, faces: Sequence[_MarkedFace]) -> None:
        for face in faces:
            shape = images.shape_of(face.image)
            if self._shape is None:
                self._shape = shape
            if shape != self._shape:
                raise InputError(
                    f"{face.path} is {images.describe_shape(shape)}, but others are "
                    f"{images.describe_shape(self._shape)}. Give a height and a width as "
                    f"{option('resize')}."
                )

    def _load(self, rows: Sequence[int]) -> list[_MarkedFace]:
        faces = []
        for row in rows:
            image = self._unreadable.attempt(self.source.paths[row], self.source.image, row)
            if image is not None:
                faces.append(self._marked_face(row, image))
        return faces

    def _marked_face(self, row: int, image: np.ndarray) -> _MarkedFace:
        source = self.source
        points = source.points.from_pixels(source.pixels[row], image.shape[:2])
        if source.fingerprints is None:
            fingerprint = pixel_fingerprint(image)
        else:
            fingerprint = source.fingerprint(row)
        if self._settings.gray:
            image = images.with_channels(image, 1)
        if self._settings.resize:
            image = images.resize(image, self._settings.resize)
        return _MarkedFace(source.paths[row], image, points, fingerprint)


def _result(
    settings: BuildSettings,
    builder: _KeypointBuilder,
    points: Points,
    written: Sequence[np.ndarray],
) -> BuiltKeypoints:
    """`written` holds the points of the training set, and then those of any validation set."""
    skipped = builder.skipped()
    notes = []
    if not points.mirror:
        notes.append("The points have no left and right partners, so training will not flip.")
    if skipped:
        listed = companion(settings.output, SKIPPED)
        notes.append(f"{len(skipped):,} rows skipped, listed in {listed}")
    return BuiltKeypoints(
        path=settings.output,
        images=len(written[0]),
        complete=_count_complete(written[0]),
        shape=builder.shape,
        val=settings.val,
        val_images=len(written[1]) if settings.val else 0,
        val_complete=_count_complete(written[1]) if settings.val else 0,
        points=list(points.names),
        can_flip=bool(points.mirror),
        skipped=skipped,
        notes=notes,
    )


def _count_complete(points: np.ndarray) -> int:
    return int(_are_known(points).all(axis=1).sum())
