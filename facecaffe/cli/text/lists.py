"""What the commands on lists print."""

from __future__ import annotations

from data_prep.lists.jobs import BalancedLists, Split, WrittenList
from facecaffe.cli.text.notes import print_notes


def split_list(split: Split) -> None:
    _print_list(split.train)
    _print_list(split.val)
    print_notes(split)


def balance_list(balanced: BalancedLists) -> None:
    print(f"Read {balanced.images:,} images of {balanced.people:,} people")
    print(balanced.changes)
    for written in balanced.lists:
        _print_list(written)
    print_notes(balanced)


def _print_list(written: WrittenList) -> None:
    if written.people is None:
        print(f"{written.path}: {written.images:,} rows")
    else:
        print(f"{written.path}: {written.images:,} images of {written.people:,} people")
