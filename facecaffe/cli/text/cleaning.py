"""What clean_faces prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabulate import tabulate

from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from facecaffe.recognition.cleaning.results import CleanedFaces


def clean_faces(cleaned: CleanedFaces) -> None:
    print(f"Read {cleaned.images_read:,} images of {cleaned.people_read:,} people")
    print()
    counts = cleaned.counts
    titles = ["", *next(iter(counts.values()))]
    rows = [[kind, *(f"{n:,}" for n in numbers.values())] for kind, numbers in counts.items()]
    aligned = ["left", *["right"] * (len(titles) - 1)]
    print(tabulate(rows, titles, disable_numparse=True, colalign=aligned))
    print()
    print(cleaned.thresholds)
    print_notes(cleaned)
    print()
    print(f"{cleaned.path}: {cleaned.images:,} images of {cleaned.people:,} people")
    print(f"Its paths start at {cleaned.root}")
    print(f"{cleaned.page} shows the findings, and {cleaned.table} lists them all")
