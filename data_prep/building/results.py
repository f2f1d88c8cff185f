"""What build_lmdb and build_h5 return."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

from face_io.results import FileResult


@dataclass(frozen=True, repr=False)
class BuiltFaces(FileResult):
    """A set of faces labelled by person, in an LMDB or an h5 file. Its rows are the sets.

    Attributes:
        path: The training set.
        images: The number of images in it.
        people: The number of people, whose labels count from 0.
        shape: Each image's channels, height and width.
        val: The validation set, or None.
        val_images: The number of images in that.
        names: Who each label stands for.
        unreadable: For the path of each image that could not be read, the reason.
        people_dropped: The number of people without a readable image, who got no label.
        left_out: The number of images in neither set: copies of validation images, and
            validation images of people who are not trained on.
        resumed: The number of images that an earlier, stopped run had written.
        passed_over: The number of files or rows that are not a person's image.
        notes: A sentence for each of those last five that applies, in that order, and then one
            for any cropping, and for any overlap that was allowed.
    """

    path: Path
    images: int
    people: int
    shape: tuple[int, int, int]
    val: Path | None
    val_images: int
    names: list[str] = field(repr=False)
    unreadable: dict[str, str] = field(repr=False)
    people_dropped: int = field(repr=False)
    left_out: int = field(repr=False)
    resumed: int = field(repr=False)
    passed_over: int = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = [{"path": self.path, "images": self.images}]
        if self.val:
            rows.append({"path": self.val, "images": self.val_images})
        return rows


@dataclass(frozen=True, repr=False)
class BuiltKeypoints(FileResult):
    """A set of faces with keypoints, in an h5 file. Its rows are the sets.

    Attributes:
        path: The training set.
        images: The number of images in it.
        complete: The number of those that have every point.
        shape: Each image's channels, height and width.
        val: The validation set, or None.
        val_images: The number of images in that.
        val_complete: The number of those that have every point.
        points: The points' names, in the order in which they are stored.
        can_flip: Whether the points have left and right partners, so that training may flip.
        skipped: The path or image id of each row that is in neither set, with the reason.
        notes: A sentence if the points cannot be flipped, and then one if rows were skipped.
    """

    path: Path
    images: int
    complete: int
    shape: tuple[int, int, int]
    val: Path | None
    val_images: int
    val_complete: int
    points: list[str]
    can_flip: bool = field(repr=False)
    skipped: list[tuple[str, str]] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = [{"path": self.path, "images": self.images, "complete": self.complete}]
        if self.val:
            rows.append(
                {"path": self.val, "images": self.val_images, "complete": self.val_complete}
            )
        return rows
