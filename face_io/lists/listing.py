"""Which images there are, and whose face each shows."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io.people import NOBODY, folder_names

LARGEST_LABEL = 2**24  # Caffe keeps labels as float32, which counts exactly up to here.


@dataclass(frozen=True)
class Listing:
    """Paths relative to `root`, with forward slashes. Label i stands for `names[i]`."""

    root: Path
    paths: list[str]
    labels: np.ndarray
    names: list[str]
    numbers: list[int] | None = None  # What a list file wrote for each label.
    named: bool = True  # False where the names are only those numbers.
    passed_over: int = 0  # Files or rows that are not images of a known person.

    def __str__(self) -> str:
        return f"{len(self.paths):,} images of {self.people_count:,} people"

    @property
    def people_count(self) -> int:
        """How many labels have an image."""
        return int(np.count_nonzero(np.bincount(self.labels)))

    def written_labels(self) -> np.ndarray:
        """For each label, the number that stands for it in a list file."""
        return np.array(self.numbers or range(len(self.names)))

    def people(self) -> list[str]:
        """Each label's name or, failing that, the folder that holds its images."""
        if self.named:
            return self.names
        return folder_names(self.paths, self.labels, len(self.names)) or self.names

    def people_by_path(self) -> dict[str, str]:
        """The name of each image's person."""
        names = self.people()
        return {path: names[label] for path, label in zip(self.paths, self.labels.tolist())}

    def select(self, indices: np.ndarray) -> Listing:
        """The images at these indices, with their labels as they are."""
        paths = [self.paths[index] for index in indices]
        labels = self.labels[indices]
        return replace(self, paths=paths, labels=labels, names=self.people(), named=True)

    def relabelled(self) -> Listing:
        """The same images, with labels that count from 0 and have no gaps."""
        used, labels = np.unique(self.labels, return_inverse=True)
        people = self.people()
        return Listing(self.root, self.paths, labels, [people[label] for label in used])

    def from_root(self, root: Path) -> Listing:
        """The same images, with paths that start from another root."""
        prefix = Path(os.path.relpath(self.root, root)).as_posix()
        paths = self.paths if prefix == "." else [f"{prefix}/{path}" for path in self.paths]
        return replace(self, root=root, paths=paths)


def person_of(path: str) -> str:
    """A path's first folder. Unless that is known to be the person, use `people_of`."""
    return path.partition("/")[0]


def listing_of(root: Path, paths: list[str], people: Sequence[Any]) -> Listing:
    """A listing in which people are labelled in sorted order. NOBODY's images are passed over."""
    everyone = set(people)
    given = len(paths)
    if NOBODY in everyone:
        everyone.remove(NOBODY)
        paths = [path for path, person in zip(paths, people) if person != NOBODY]
        people = [person for person in people if person != NOBODY]
    label_of = {person: label for label, person in enumerate(sorted(everyone))}
    labels = np.fromiter(map(label_of.get, people), np.int32)
    return Listing(root, paths, labels, list(map(str, label_of)), passed_over=given - len(paths))


def indices_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """For each label that occurs, in rising order, where it does."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def comparable_people(listings: Sequence[Listing]) -> list[list[str]]:
    """Each listing's people. Lists of bare numbers go by their folders only if all of them can."""
    for listing in listings:
        if listing.named:
            continue
        if folder_names(listing.paths, listing.labels, len(listing.names)) is None:
            return [listing.names for listing in listings]
    return [listing.people() for listing in listings]
