"""Finding the copies among a list's images."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from data_prep.lists.splitting import originals
from face_io.calls import option
from face_io.provenance.fingerprints import UNKNOWN, file_fingerprints
from face_io.writing.ownership import recorded_facts

_PATHS_TRIED = 100


class Copies(NamedTuple):
    """Which images are copies of which."""

    sources: np.ndarray  # For each image, the index of the one that it is a copy of, or its own.
    remarks: list[str]  # Sentences on what could not be compared.


def root_of(source: Path, paths: Sequence[str]) -> Path:
    """Where the paths start: the first of the likely folders that has some of the images."""
    if source.is_dir():
        return source
    likely = [source.parent, Path()]
    # An importer's record is that of the folder around its list.
    recorded = recorded_facts(source).get("root") or recorded_facts(source.parent).get("root")
    if recorded:
        likely.insert(0, Path(recorded))
    for root in likely:
        if _has_some(root, paths):
            return root
    return likely[0]


def _has_some(root: Path, paths: Sequence[str]) -> bool:
    step = max(1, len(paths) // _PATHS_TRIED)
    return any(os.path.isfile(root / path) for path in paths[::step])


def find_copies(root: Path, paths: Sequence[str]) -> Copies:
    """Compare the images by name, and by content where their files are under `root`."""
    if _has_some(root, paths):
        fingerprints = file_fingerprints(root, paths)
    else:
        fingerprints = np.full(len(paths), UNKNOWN, np.uint64)
    remarks = []
    unread = np.count_nonzero(fingerprints == UNKNOWN)
    if unread:
        remarks.append(
            f"{unread:,} images cannot be read under {root}, so their copies are known by name "
            f"only. {option('root')} says where the paths start."
        )
    return Copies(originals(paths, fingerprints), remarks)
