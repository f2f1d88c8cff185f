"""The listed images of a build: who has a readable one, and each as a record to store."""

from __future__ import annotations

import os
from typing import Generator, NamedTuple, Sequence

import numpy as np

from data_prep.building.reading import on_all_cores
from data_prep.building.settings import BuildSettings
from data_prep.lists.people import merge
from face_io.calls import option
from face_io.datasets import open_listing
from face_io.datasets.base import Provenance, Record
from face_io.errors import InputError, first_few
from face_io.lists.folders import list_folder
from face_io.lists.listing import indices_by_label
from face_io.pixels import images
from face_io.pixels.unreadable import ImageFile, UnreadableImages
from face_io.placing.sizing import sized
from face_io.provenance.fingerprints import (
    UNKNOWN,
    file_fingerprint,
    file_fingerprints,
    fingerprint,
)

NO_LABEL = -1
_PEOPLE_PER_CHUNK = 64
_PIXELS_PER_CHUNK = 1 << 21
_MOST_IMAGES_PER_CHUNK = 64  # So few that the sum of their pixels fits 16 bits.


class Chunk(NamedTuple):
    """The readable ones among a few images."""

    records: list[Record]
    pixel_sum: np.ndarray  # channels x height x width


class _Loaded(NamedTuple):
    """A few images, as a worker hands them over."""

    records: list[Record | None]  # They have no labels yet. None stands for an unreadable image.
    pixel_sum: np.ndarray
    unreadable: UnreadableImages


class _Anchors(NamedTuple):
    indices: list[int]
    unreadable: UnreadableImages  # Those that were tried before them.


class SourceImages:
    """The images that the settings name. An image is known by its index in `listing`.

    Labels are written as the images stream by, so who has a readable image must be known first.
    A person's first readable image is their anchor, and always goes to the training set.

    Attributes:
        training_count: The images from this index on are those of the validation list.
        anchors: The anchor of each label.
        names: The person of each label.
        labels: The label of each image, or NO_LABEL if its person has no anchor.
        shape: The channels, height and width that every image must have once it is resized.
    """

    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        if settings.list:
            self.listing = open_listing(settings.list, settings.root)
        else:
            self.listing = list_folder(settings.root)
        self.training_count = len(self.listing.paths)
        if settings.val_list:
            self.listing = merge([self.listing, open_listing(settings.val_list, settings.root)])
        self.unreadable = UnreadableImages()
        self._fingerprints = np.full(len(self.listing.paths), UNKNOWN, np.uint64)

        people = indices_by_label(self.listing.labels[: self.training_count])
        self.anchors = self._find_anchors(people)
        self.people_dropped = len(people) - len(self.anchors)
        kept = self.listing.labels[self.anchors]
        self.names = [self.listing.names[label] for label in kept]
        new_label_of = np.full(len(self.listing.names), NO_LABEL)
        new_label_of[kept] = np.arange(len(kept))
        self.labels = new_label_of[self.listing.labels]

        self._first_path = self.listing.paths[self.anchors[0]]
        first = images.read_image(self.listing.root / self._first_path, settings.gray)
        self.shape = images.shape_of(self._resized(first))
        self.provenance = Provenance.of_images(
            self.listing.root, self.listing.paths, first.shape[:2]
        )

    def _find_anchors(self, people: Sequence[np.ndarray]) -> np.ndarray:
        anchors = []
        checks = on_all_cores(self._anchors_of, people, _PEOPLE_PER_CHUNK, "Checking", "person")
        for found in checks:
            anchors += found.indices
            self.unreadable.update(found.unreadable)
        if not anchors:
            raise InputError(
                f"none of the {len(self.listing.paths):,} images under {self.listing.root} can be "
                f"read: {first_few(self.unreadable.entries(), 3)}"
            )
        return np.array(anchors)

    def _anchors_of(self, people: Sequence[np.ndarray]) -> _Anchors:
        found = _Anchors([], UnreadableImages())
        for indices in people:
            for index in indices.tolist():
                if self._is_readable(index, found.unreadable):
                    found.indices.append(index)
                    break
        return found

    def check_readable(self, index: int) -> None:
        """Count the image if it cannot be read."""
        self._is_readable(index, self.unreadable)

    def _is_readable(self, index: int, unreadable: UnreadableImages) -> bool:
        path = self.listing.paths[index]
        return unreadable.read(self.listing.root, path, gray=True) is not None  # Grey is quickest.

    def usable(self) -> np.ndarray:
        """The images that are not known to be unreadable."""
        unreadable = self.unreadable.reasons
        return np.flatnonzero([path not in unreadable for path in self.listing.paths])

    def fingerprints(self, indices: np.ndarray) -> np.ndarray:
        """The fingerprints of these images. Only files that were not met before are read."""
        unknown = indices[self._fingerprints[indices] == UNKNOWN]
        paths = [self.listing.paths[index] for index in unknown]
        self._fingerprints[unknown] = file_fingerprints(self.listing.root, paths)
        return self._fingerprints[indices]

    def fingerprint(self, index: int) -> int:
        """As `fingerprints`, for one image and with no progress bar."""
        if self._fingerprints[index] == UNKNOWN:
            file = os.path.join(self.listing.root, self.listing.paths[index])
            self._fingerprints[index] = file_fingerprint(file)
        return int(self._fingerprints[index])

    def chunks(self, indices: np.ndarray, title: str) -> Generator[Chunk, None, None]:
        """Read, resize and label these images, on all cores. Unreadable ones are counted."""
        size = int(np.clip(_PIXELS_PER_CHUNK // np.prod(self.shape), 1, _MOST_IMAGES_PER_CHUNK))
        # Workers are sent their paths. One that looked them up would soon own a copy of them all.
        paths = [self.listing.paths[index] for index in indices]
        for number, loaded in enumerate(on_all_cores(self._load, paths, size, title)):
            self.unreadable.update(loaded.unreadable)
            records = []
            for index, record in zip(indices[number * size :], loaded.records):
                if record:
                    self._fingerprints[index] = record.fingerprint
                    records.append(record._replace(label=self.labels.item(index)))
            yield Chunk(records, loaded.pixel_sum)

    def _load(self, paths: Sequence[str]) -> _Loaded:
        records: list[Record | None] = []
        pixel_sum = np.zeros(self.shape, np.uint16)
        unreadable = UnreadableImages()
        for path in paths:
            file = unreadable.read(self.listing.root, path, self._settings.gray)
            record = None if file is None else self._record(path, file)
            if record:
                pixel_sum += record.planes
            records.append(record)
        return _Loaded(records, pixel_sum, unreadable)

    def _record(self, path: str, file: ImageFile) -> Record:
        image = self._resized(file.image)
        planes = images.planes_of(image)
        if planes.shape != self.shape:
            raise InputError(
                f"{path} is {images.describe_shape(planes.shape)}, but {self._first_path} is "
                f"{images.describe_shape(self.shape)}. A batch needs one size: give a height and "
                f"a width as {option('resize')}."
            )
        encoded = _encoded(image, file) if self._settings.encoded else None
        return Record(path, NO_LABEL, planes, encoded, fingerprint(file.content))

    def _resized(self, image: np.ndarray) -> np.ndarray:
        size = self._settings.resize
        return sized(image, size) if size else image


def _encoded(image: np.ndarray, file: ImageFile) -> bytes:
    """The file's own bytes if Caffe would see `image` in them, and else a new JPEG or PNG."""
    if image is file.image and images.decodes_plainly(file.content, image):
        return file.content
    was_jpeg = file.content.startswith(images.JPEG_START)
    return images.encode_image(image, lossless=not was_jpeg)
