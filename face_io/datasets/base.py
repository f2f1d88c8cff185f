"""What all kinds of face set share, and the small files that go with a built one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.images import Shape, describe_shape, shape_of
from face_io.text.lines import read_names

NAMES, MEAN, SKIPPED = "names.txt", "mean.binaryproto", "skipped.txt"


def companion(dataset: Path, name: str) -> Path:
    """Inside an LMDB's folder, or beside an h5 file."""
    return dataset / name if dataset.is_dir() else dataset.with_name(f"{dataset.name}.{name}")


class FaceSet(ABC):
    """It holds no open file when pickled, so that it can be sent to a loader process."""

    source: Path
    labels: np.ndarray
    shape: Shape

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
        """The labels that `other` gives these people. Without names, the numbers must agree."""
        names, known = self.names, other.names
        if not names or not known or names == known[: len(names)]:
            return np.where(self.labels < other.classes, self.labels, stranger)
        numbers = {name: number for number, name in enumerate(known)}
        return np.array([numbers.get(name, stranger) for name in names])[self.labels.astype(int)]

    @property
    @abstractmethod
    def paths(self) -> list[str]:
        """Of the files that the images came from."""

    def image(self, index: int) -> np.ndarray:
        image, name = self._read(index)
        if shape_of(image) != self.shape:
            raise InputError(
                f"{self.source}: {name} is {describe_shape(shape_of(image))}, but the first image "
                f"is {describe_shape(self.shape)}. Make one size with build_lmdb --resize."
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


class FaceWriter(ABC):
    own_files: Sequence[str] = ()  # What a folder that this kind of writer made may hold.

    @abstractmethod
    def __init__(self, path: Path, final_path: Path) -> None:
        """Write to `path`, which will be moved to `final_path`."""

    def written(self) -> Iterator[Record]:
        """What an unfinished run left at `path`, if this kind of file survives a kill."""
        return iter(())

    @abstractmethod
    def append(self, records: Sequence[Record]) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Complete the files, after the last record."""

    @abstractmethod
    def close(self) -> None: ...
