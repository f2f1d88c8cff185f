"""insightface's test files, such as lfw.bin, as a folder of images and a pairs file."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from data_prep.importers.unpacking import Unpacking
from face_io.packed.pair_file import FOLDS, PackedPairs
from face_io.packed.sample import decoded_sample
from face_io.parallel import progress


def unpack_pairs(
    packed: PackedPairs, file: Path, images: Path, swap_colors: bool | None, force: bool
) -> list[str]:
    """Write the images, and return notes. A score needs them all, so none may be unreadable."""
    sample = decoded_sample(packed.contents.values())
    unpacking = Unpacking([file], sample, images, swap_colors, force)
    with unpacking.folder:
        unpacking.begin()
        for name, content in progress(packed.contents.items(), "Unpacking"):
            unpacking.write(name, content, f"{file}, image {name}")
        unpacking.folder.finish()
    return [*unpacking.notes, *packed.notes()]


def pair_lines(packed: PackedPairs) -> list[str]:
    """The lines of a pairs file that has the same folds."""
    names = list(packed.contents)
    lines = []
    for (first, second), same in zip(packed.members.tolist(), packed.same.tolist()):
        lines.append(f"{names[first]}\t{names[second]}\t{same:d}")
    per_kind, remainder = divmod(len(lines), 2 * FOLDS)
    if not remainder:
        return [f"{FOLDS}\t{per_kind}", *lines]
    # No header can state such folds. Without one, pair i is in fold i mod 10, so they take turns.
    place_in_fold = np.arange(len(lines)) - np.searchsorted(packed.folds, packed.folds)
    return [lines[pair] for pair in np.argsort(place_in_fold, kind="stable")]
