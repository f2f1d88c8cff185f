"""What all kinds of face set share, and the small files that go with a built one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

import numpy as np

from face_io.calls import option
from face_io.errors import InputError
from face_io.people import find_people
from face_io.pixels.images import Shape, describe_shape, shape_of
from face_io.provenance.fingerprints import as_array, pixel_fingerprint
from face_io.provenance.training_record import folder_code
from face_io.text.lines import read_names
from face_io.writing.image_folder import aligner_of
from face_io.writing.ownership import Layout

NAMES = "names.txt"
MEAN = "mean.binaryproto"
SKIPPED = "skipped.txt"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Provenance:
    """Where a set's images were, and how they were aligned. "" where that is not recorded."""

    folder: str = ""  # From `folder_code`.
    aligner: str = ""  # The text of an AlignerNote.
    size: tuple[int, ...] = ()  # The first image's height and width, before it was resized.

    @classmethod
    def of_images(cls, root: Path, paths: Sequence[str], size: tuple[int, ...] = ()) -> Provenance:
        return cls(folder_code(root, paths), aligner_of(root), size)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Provenance:
        size = tuple(stored.get("size", ()))
        return cls(stored.get("folder", ""), stored.get("aligner", ""), size)

    def to_store(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **vars(self)}


def companion(dataset: Path, name: str) -> Path:
    """Where a set keeps its file of that name: inside an LMDB's folder, or beside an h5 file."""
    return dataset / name if dataset.is_dir() else dataset.with_name(f"{dataset.name}.{name}")


class FaceSet(ABC):
    """N labelled images of one shape.

    It holds no open file when pickled, so that it can be sent to a loader process.

    Attributes:
        source: The file or folder that it was opened from.
        labels: N labels.
        shape: Each image's channels, height and width.
        has_paths: False for another program's h5 file that does not name its images.
    """

    source: Path
    labels: np.ndarray
    shape: Shape
    provenance = Provenance()
    has_paths = True

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> int:
        """How many outputs a classifier needs."""
        return int(self.labels.max()) + 1

    @property
    def names(self) -> list[str] | None:
        """Who each label is, where that is recorded."""
        return read_names(companion(self.source, NAMES))

    def labels_as_in(self, other: FaceSet, stranger: int) -> np.ndarray:
        """The label that `other` gives each image's person, or `stranger` if it lacks them.

        Without names, the two sets are taken to number their people alike.
        """
        names = self.names
        known = other.names
        if not names or not known or names == known[: len(names)]:
            return np.where(self.labels < other.classes, self.labels, stranger)
        numbers = np.array(find_people(names, known))
        return np.where(numbers < 0, stranger, numbers)[self.labels.astype(int)]

    @property
    @abstractmethod
    def paths(self) -> list[str]:
        """The paths of the files that the images came from."""

    def file_fingerprints(self) -> np.ndarray | None:
        """The fingerprints of the files that the images came from, or None if they are unknown."""
        return None

    def pixel_fingerprints(self) -> np.ndarray:
        """The fingerprints of the stored pixels, for which every image is read."""
        return as_array(pixel_fingerprint(self._read(index)[0]) for index in range(len(self)))

    def fingerprints(self) -> np.ndarray:
        """A fingerprint for each image: its file's if those are known, or else its pixels'."""
        of_files = self.file_fingerprints()
        return self.pixel_fingerprints() if of_files is None else of_files

    def image(self, index: int) -> np.ndarray:
        """One image, as height x width x channels."""
        image, name = self._read(index)
        if shape_of(image) != self.shape:
            raise InputError(
                f"{self.source}: {name} is {describe_shape(shape_of(image))}, but the first image "
                f"is {describe_shape(self.shape)}. Make one size with build_lmdb "
                f"{option('resize')}."
            )
        return image

    @abstractmethod
    def _read(self, index: int) -> tuple[np.ndarray, str]:
        """An image, and what to call it in a message."""


class Record(NamedTuple):
    """One image on its way into a face set."""

    path: str
    label: int
    planes: np.ndarray  # channels x height x width
    encoded: bytes | None  # An image file's content, to be stored in place of the planes.
    fingerprint: int = 0  # of that file


class FaceWriter(ABC):
    """Writes Records in one of the formats that Caffe trains from."""

    layout: Layout

    @abstractmethod
    def __init__(self, path: Path, final_path: Path) -> None:
        """Write to `path`, which will be moved to `final_path`."""

    def written(self) -> Iterator[Record]:
        """What an unfinished run left at `path`, as far as it has survived."""
        return iter(())

    @abstractmethod
    def append(self, records: Sequence[Record]) -> None: ...

    @abstractmethod
    def finish(self, fingerprints: np.ndarray, provenance: Provenance) -> None:
        """Complete the files, after the last record. There is a fingerprint for each record."""

    @abstractmethod
    def close(self) -> None: ...
