"""What the commands on lists print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from face_io.errors import first_few
from facecaffe.cli.text.histogram import histogram
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from data_prep.lists.excluding import Exclusion
    from data_prep.lists.jobs import BalancedLists, SplitLists, WrittenList
    from data_prep.lists.making import DroppedPeople, MadeList
    from data_prep.lists.pairing import MadePairs

_HISTOGRAM_BINS = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000]


def make_list(made: MadeList) -> None:
    print(f"Read {_amount(made.read.images, made.read.people)}")
    print_notes(made.read)
    if made.read.other_files is not None:
        print(f"Paths start at {made.root}; {made.read.other_files:,} other files passed over")
    for exclusion in made.exclusions:
        _print_exclusion(exclusion)
    if made.min_images > 1:
        _print_dropped(made.too_few, f"with under {made.min_images} images")
    if made.exclusions:
        _print_dropped(made.tested, "who are in a test set")

    print()
    print(histogram(made.images_per_person, _HISTOGRAM_BINS, "images per person", "people"))
    print()
    if made.path:
        print(f"{made.path}: {_amount(made.images, made.people)}")
    else:
        print(f"That leaves {_amount(made.images, made.people)}")


def _print_exclusion(exclusion: Exclusion) -> None:
    print(f"{exclusion.source} has names such as {first_few(exclusion.read, 3)}")
    if not exclusion.labels:
        print(f"Warning: {exclusion.source} matches nobody, so nobody is dropped for it")
    if exclusion.not_compared:
        print(
            f"Warning: {len(exclusion.not_compared):,} people have only an identifier, and could "
            f"not be compared with it: {first_few(exclusion.not_compared, 3)}. Add them to --names."
        )


def _print_dropped(dropped: DroppedPeople, reason: str) -> None:
    line = f"Dropped {len(dropped.names):,} people {reason}, and their {dropped.images:,} images"
    if dropped.names:
        line += f": {first_few(dropped.names)}"
    print(line)


def split_list(split: SplitLists) -> None:
    _print_list(split.train)
    _print_list(split.val)
    print_notes(split)


def balance_list(balanced: BalancedLists) -> None:
    print(f"Read {_amount(balanced.images, balanced.people)}")
    print(balanced.changes)
    for written in balanced.lists:
        _print_list(written)
    print_notes(balanced)


def make_pairs(made: MadePairs) -> None:
    folds = f"{made.folds} folds that share nobody" if made.folds > 1 else "one fold"
    print(f"{made.path}: {made.pairs:,} pairs in {folds}, from {_amount(made.images, made.people)}")
    print_notes(made)


def _print_list(written: WrittenList) -> None:
    if written.people is None:
        print(f"{written.path}: {written.images:,} rows")
    else:
        print(f"{written.path}: {_amount(written.images, written.people)}")


def _amount(images: int, people: int) -> str:
    return f"{images:,} images of {people:,} people"
