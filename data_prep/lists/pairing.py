"""What make_pairs does: list a source's distinct images, and have pairs drawn from them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Protocol, Sequence

import numpy as np

from data_prep.lists.copies import find_copies, root_of
from data_prep.lists.people import read_source
from face_io.results import FileResult
from face_io.writing.ownership import check_free
from face_io.writing.staging import staged


class _Drawn(Protocol):
    @property
    def pairs(self) -> int: ...

    @property
    def folds(self) -> int: ...


# It takes the file to write, the paths, their labels, the most pairs of each kind, and a seed.
PairWriter = Callable[[Path, Sequence[str], np.ndarray, int, int], _Drawn]


@dataclass(frozen=True, repr=False)
class MadePairs(FileResult):
    """The pairs file that make_pairs wrote.

    Attributes:
        path: Its file.
        pairs: The number of pairs. Half of them show one person, and half show two.
        folds: The number of folds, which share nobody.
        images: The number of distinct images from which the pairs were drawn.
        people: The number of people whom those show.
        copies_left_out: The number of repeats, identical files and jittered copies.
    """

    path: Path
    pairs: int
    folds: int
    images: int
    people: int
    copies_left_out: int
    notes: Sequence[str] = ()


def make_pairs(
    source: Path,
    out: Path,
    count: int,
    root: Path | None,
    seed: int,
    force: bool,
    write_pairs: PairWriter,
) -> MadePairs:
    """Do the work of facecaffe.make_pairs, which describes the arguments.

    The format of pairs files belongs to face_eval, so the caller hands in `write_pairs`.
    """
    check_free(out, force)
    listing = read_source(source)
    copies = find_copies(root or root_of(source, listing.paths), listing.paths)
    distinct = listing.select(np.unique(copies.sources))  # A copy would make too easy a pair.
    with staged(out, force) as stand_in:
        drawn = write_pairs(stand_in, distinct.paths, distinct.labels, count, seed)

    left_out = len(listing.paths) - len(distinct.paths)
    notes = []
    if left_out:
        notes.append(f"{left_out:,} repeats and jittered copies were left out")
    return MadePairs(
        path=out,
        pairs=drawn.pairs,
        folds=drawn.folds,
        images=len(distinct.paths),
        people=distinct.people_count,
        copies_left_out=left_out,
        notes=notes + copies.remarks,
    )
