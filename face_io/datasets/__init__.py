"""Labelled faces with random access, from an LMDB, an h5 file, a list, a table or a folder."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from face_io.datasets.base import FaceSet
from face_io.datasets.listed_faces import ListedFaces
from face_io.datasets.lmdb_faces import LmdbFaces
from face_io.errors import InputError
from face_io.lists.folders import list_folder
from face_io.lists.label_table import LabelTable, is_label_table
from face_io.lists.list_files import read_list
from face_io.lists.listing import LARGEST_LABEL, Listing


def is_built(source: Path) -> bool:
    """Whether it is an LMDB or an h5 file, as against a list or a folder of images."""
    import h5py  # Late, since it would add a tenth to the building of a small LMDB.

    return (source / "data.mdb").is_file() or (source.is_file() and h5py.is_hdf5(source))


def open_listing(source: Path, root: Path | None = None) -> Listing:
    """The images and people of a folder with a folder per person, of a list, or of a table."""
    if source.is_dir():
        return list_folder(source)
    root = root or source.parent
    if is_label_table(source):
        return LabelTable(source).listing(root)
    return read_list(source, root)


def open_faces(source: Path, root: Path | None = None, check_labels: bool = True) -> FaceSet:
    """The faces of any source. `root` is where a list's paths start: by default, its folder."""
    from face_io.datasets.h5_faces import H5Faces

    faces: FaceSet
    if not source.exists():
        raise InputError(f"{source} does not exist. Make it with build_lmdb or build_h5.")
    if is_built(source):
        faces = LmdbFaces(source) if source.is_dir() else H5Faces(source)
    else:
        faces = ListedFaces(source, open_listing(source, root))

    if not len(faces):
        raise InputError(f"{source} holds no images")
    if check_labels:
        _require_usable_labels(faces.labels, source)
    return faces


def _require_usable_labels(labels: np.ndarray, source: Path) -> None:
    is_wrong = (labels < 0) | (labels > LARGEST_LABEL) | (labels != np.floor(labels))
    if is_wrong.any():
        raise InputError(
            f"{source} has the label {labels[is_wrong][0]}, but labels must be whole numbers from "
            f"0 to {LARGEST_LABEL:,}. build_lmdb numbers people from 0."
        )
