"""What the commands that import and build sets print."""

from __future__ import annotations

from typing import TYPE_CHECKING, Sequence

from data_prep.building.results import BuiltFaces, BuiltKeypoints
from face_io.datasets.base import NAMES, companion
from face_io.pixels.images import describe_shape

if TYPE_CHECKING:  # The importers load SciPy, which a build should not wait for.
    from data_prep.importers.job import ImportedSet

_MOST_SKIPPED_SHOWN = 10


def import_faces(imported: ImportedSet) -> None:
    if imported.pairs:
        print(
            f"{imported.pairs}: pairs of {imported.images:,} images, which are in {imported.root}"
        )
    else:
        print(
            f"{imported.list}: {imported.images:,} images of {imported.people:,} people, "
            f"with paths from {imported.root}"
        )
        print(f"{imported.table}: a row for each")
    notes = list(imported.notes)
    if imported.skipped:
        print(f"{notes.pop(0)}:")
    for reason, count in imported.skipped.items():
        print(f"  {reason}: {count:,}")
    for note in notes:
        print(note)


def build_lmdb(built: BuiltFaces) -> None:
    for row in built.rows():
        print(f"{row['path']}: {row['images']:,} images, {describe_shape(built.shape)}")
    print(f"{built.people:,} people, labelled from 0 as in {companion(built.path, NAMES)}")
    notes = list(built.notes)
    if built.unreadable:
        _print_skipped(notes.pop(0), list(built.unreadable.items()))
    for note in notes:
        print(note)


def build_h5(built: BuiltFaces | BuiltKeypoints) -> None:
    if isinstance(built, BuiltFaces):
        build_lmdb(built)
        return
    for row in built.rows():
        print(
            f"{row['path']}: {row['images']:,} images, {describe_shape(built.shape)}; "
            f"{row['complete']:,} have all {len(built.points)} points"
        )
    if not built.can_flip:
        print(built.notes[0])
    if built.skipped:
        _print_skipped(built.notes[-1], built.skipped)


def _print_skipped(heading: str, skipped: Sequence[tuple[str, str]]) -> None:
    print(f"{heading}:")
    for path, reason in skipped[:_MOST_SKIPPED_SHOWN]:
        print(f"  {path}: {reason}")
