"""What make_list does: merge sources by person, drop people, and label the rest from 0."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.histogram import histogram
from data_prep.lists import excluding, people
from data_prep.lists.jobs import save_lists
from face_io.errors import InputError, first_few
from face_io.lists.listing import Listing
from face_io.people import require_told_apart
from face_io.writing.staging import check_free

_HISTOGRAM_BINS = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000]


def make_list(
    sources: Sequence[Path],
    out: Path | None = None,
    root: Path | None = None,
    min_images: int = 1,
    exclude: Sequence[Path] = (),
    names: Path | None = None,
    force: bool = False,
) -> str:
    """Returns what to tell the user."""
    if names and not exclude:
        raise InputError("--names is for --exclude, so give that too")
    if out:
        check_free(out, force)
    listings = people.read_sources(sources, root)
    listing = people.merge(listings)
    require_told_apart(listing.names, first_few(list(map(str, sources))))
    lines = _describe_reading(sources, listings, listing)

    counts = np.bincount(listing.labels)
    everyone = listing.people()
    dropped: dict[str, list[int]] = {}
    if min_images > 1:
        dropped[f"with under {min_images} images"] = np.flatnonzero(counts < min_images).tolist()
    if exclude:
        real_names = excluding.read_real_names(names) if names else {}
        tested: set[int] = set()
        for source in exclude:
            found = excluding.find_excluded(everyone, source, real_names)
            tested.update(found.labels)
            lines += excluding.describe(found)
        dropped["who are in a test set"] = sorted(tested)

    is_kept = np.ones(len(counts), bool)
    for reason, labels in dropped.items():
        is_kept[labels] = False
        line = f"Dropped {len(labels):,} people {reason}, and their {counts[labels].sum():,} images"
        examples = first_few([everyone[label] for label in labels])
        lines.append(f"{line}: {examples}" if labels else line)
    listing = listing.select(np.flatnonzero(is_kept[listing.labels])).relabelled()

    sizes = np.bincount(listing.labels)
    lines += ["", histogram(sizes, _HISTOGRAM_BINS, "images per person", "people"), ""]
    if not out:
        return "\n".join([*lines, f"That leaves {listing}"])
    save_lists({out: listing}, listing.root, force)
    lines.append(f"{out}: {listing}")
    return "\n".join(lines)


def _describe_reading(
    sources: Sequence[Path], listings: Sequence[Listing], merged: Listing
) -> list[str]:
    lines = [f"Read {merged}"]
    if repeats := sum(len(listing.names) for listing in listings) - len(merged.names):
        lines.append(f"{repeats:,} names recur in a later source, and count as the same people")
    other_files = 0
    for source, listing in zip(sources, listings):
        if source.is_dir():
            other_files += listing.passed_over
        elif listing.passed_over:
            lines.append(f"{source}: {listing.passed_over:,} rows without a person are left out")
    if any(source.is_dir() for source in sources):
        lines.append(f"Paths start at {merged.root}; {other_files:,} other files passed over")
    return lines
