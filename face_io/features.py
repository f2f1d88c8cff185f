"""Feature files: `paths`, `features` and `mirror_features` in one h5 file."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Mapping, Sequence

import h5py
import numpy as np

from face_io.errors import InputError
from face_io.h5 import FORMATS_FOR_CAFFE, append_rows, open_h5
from face_io.outputs import staged

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Features:
    """Row i belongs to `paths[i]`. Other people's files may lack the mirror images' features."""

    paths: list[str]
    features: np.ndarray
    mirror_features: np.ndarray | None

    @classmethod
    def join(cls, parts: Sequence[Features]) -> Features:
        mirrors = [part.mirror_features for part in parts if part.mirror_features is not None]
        return cls(
            [path for part in parts for path in part.paths],
            np.concatenate([part.features for part in parts]),
            np.concatenate(mirrors) if mirrors else None,
        )


def read_features(path: Path) -> Features:
    with open_h5(path, "paths", "features") as file:
        version = file.attrs.get("format_version", FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}. Upgrade facecaffe to read it.")
        if not h5py.check_string_dtype(file["paths"].dtype):
            raise InputError(f"{path}: `paths` must hold text, not {file['paths'].dtype}")
        paths = [os.fsdecode(name).replace("\\", "/") for name in np.ravel(file["paths"][()])]
        features = _rows(path, file["features"], len(paths))
        mirrors = file.get("mirror_features")
        mirrors = None if mirrors is None else _rows(path, mirrors, len(paths))
    if mirrors is not None and mirrors.shape != features.shape:
        raise InputError(f"{path}: features are {features.shape}, their mirrors {mirrors.shape}")
    return Features(paths, features, mirrors)


def _rows(path: Path, dataset: h5py.Dataset, count: int) -> np.ndarray:
    if dataset.ndim < 2 or len(dataset) != count or not count or dataset.dtype.kind not in "fiu":
        raise InputError(
            f"{path}: {dataset.name[1:]} is {dataset.dtype} of shape {dataset.shape}, "
            f"but needs one row of numbers for each of the {count} paths"
        )
    return np.asarray(dataset[()], np.float32).reshape(count, -1)


def write_features(
    path: Path, parts: Iterable[Features], provenance: Mapping[str, object], force: bool
) -> tuple[int, ...]:
    """Returns the shape of `features`."""
    with staged(path, force) as new, h5py.File(new, "w", libver=FORMATS_FOR_CAFFE) as file:
        file.attrs.update({"format_version": FORMAT_VERSION, **provenance})
        for part in parts:
            names = np.array(list(map(os.fsencode, part.paths)), h5py.string_dtype())
            append_rows(file, "paths", names)
            append_rows(file, "features", part.features)
            if part.mirror_features is not None:
                append_rows(file, "mirror_features", part.mirror_features)
        return file["features"].shape
