"""Finding the copies among a list's images."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from data_prep.lists.splitting import originals
from face_io.provenance.fingerprints import UNKNOWN, file_fingerprints
from face_io.writing.ownership import recorded_facts


class Copies(NamedTuple):
    sources: np.ndarray  # From `originals`.
    remarks: list[str]


def root_of(source: Path, paths: Sequence[str]) -> Path:
    """Where the paths start: the first of the likely folders that has some of the images."""
    if source.is_dir():
        return source
    # An importer's record is that of the folder around its list.
    recorded = recorded_facts(source).get("root") or recorded_facts(source.parent).get("root")
    likely = [*([Path(recorded)] if recorded else []), source.parent, Path()]
    return next((root for root in likely if _has_some(root, paths)), likely[0])


def _has_some(root: Path, paths: Sequence[str]) -> bool:
    sample = paths[:: max(1, len(paths) // 100)]
    return any(os.path.isfile(root / path) for path in sample)


def find_copies(root: Path, paths: Sequence[str]) -> Copies:
    fingerprints = np.full(len(paths), UNKNOWN, np.uint64)
    if _has_some(root, paths):
        fingerprints = file_fingerprints(root, paths)
    remarks = []
    if unread := np.sum(fingerprints == UNKNOWN):
        remarks.append(
            f"{unread:,} images cannot be read under {root}, so their copies are known by name "
            "only. --root says where the paths start."
        )
    return Copies(originals(paths, fingerprints), remarks)
