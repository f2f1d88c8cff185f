"""Which images there are, and whose face each shows."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.writing.image_folder import IMAGE_ENDINGS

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
    passed_over: int = 0  # Files in the tree that are not images in a person's folder.

    def __str__(self) -> str:
        return (
            f"{len(self.paths):,} images of {np.count_nonzero(np.bincount(self.labels)):,} people"
        )

    def written_labels(self) -> np.ndarray:
        return np.array(self.numbers or range(len(self.names)))

    def people(self) -> list[str]:
        """Each label's name or, failing that, the folder of its first image."""
        if self.named:
            return self.names
        firsts = dict(zip(*np.unique(self.labels, return_index=True)))
        paths = [
            self.paths[firsts[label]] if label in firsts else "" for label in range(len(self.names))
        ]
        for place in (0, -2):  # The top folder or, if that is common to all, the image's own.
            names = [
                path.split("/")[place] if "/" in path else name
                for path, name in zip(paths, self.names)
            ]
            if len(set(names)) == len(names):
                return names
        return self.names

    def people_by_path(self) -> dict[str, str]:
        names = self.people()
        return {path: names[label] for path, label in zip(self.paths, self.labels.tolist())}

    def select(self, indices: np.ndarray) -> Listing:
        """Those images, with their labels as they are."""
        paths, labels = [self.paths[i] for i in indices], self.labels[indices]
        return replace(self, paths=paths, labels=labels, names=self.people(), named=True)

    def relabelled(self) -> Listing:
        """With labels from 0 and no gaps."""
        used, labels = np.unique(self.labels, return_inverse=True)
        people = self.people()
        return Listing(self.root, self.paths, labels, [people[label] for label in used])

    def from_root(self, root: Path) -> Listing:
        prefix = Path(os.path.relpath(self.root, root)).as_posix()
        paths = self.paths if prefix == "." else [f"{prefix}/{path}" for path in self.paths]
        return replace(self, root=root, paths=paths)


def clean_path(path: str) -> str:
    path = path.replace("\\", "/")
    while path.startswith("./"):
        path = path[2:]
    return path


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_ENDINGS)


def person_of(path: str) -> str:
    return path.partition("/")[0]


def folders_of(path: str) -> list[str]:
    return path.split("/")[:-1]


def batch_depth(paths: Sequence[str]) -> int:
    """How many levels of folders look like batches of people, as in actors/Name/1.jpg."""
    depth = 0
    while paths and all(path.count("/") > depth + 1 for path in paths):
        outer, inner = ({tuple(path.split("/")[: depth + n]) for path in paths} for n in (1, 2))
        if len(outer) > 4 or len(inner) < 3 * len(outer):
            break
        depth += 1
    return depth


def people_of(paths: Sequence[str], place: object) -> list[str]:
    """Each path's first folder, unless that may not be a person."""
    people = list(map(person_of, paths))
    if batch_depth(paths):
        raise InputError(
            f"{place}: the first folder should name the person, but all the images lie in "
            f"folders within {', '.join(sorted(set(people)))}. Start from inside, or give labels: "
            "`make_list ROOT/*` merges such folders into one list, for --list."
        )
    return people


def listing_of(root: Path, paths: list[str], people: Sequence[Any]) -> Listing:
    """People are labelled in sorted order."""
    labels = {person: label for label, person in enumerate(sorted(set(people)))}
    return Listing(
        root, paths, np.fromiter(map(labels.get, people), np.int32), list(map(str, labels))
    )


def indices_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """For each label that occurs, in rising order, where it does."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
