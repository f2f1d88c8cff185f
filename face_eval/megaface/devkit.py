"""The files of MegaFace's development kit: one .bin per feature."""

from __future__ import annotations

import hashlib
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np

from face_eval.fusion import fuse
from face_eval.scorers.base import unit_rows
from face_eval.sources import ArrayFile, open_features, require_names
from face_io.digests import origin_of
from face_io.errors import InputError
from face_io.features import FeatureFile, Features, write_features
from face_io.lists.folders import walk_files
from face_io.parallel import map_chunks
from face_io.results import Result
from face_io.writing.image_folder import read_record
from face_io.writing.output_folder import OutputFolder

_HEADER = struct.Struct("<4i")  # The rows, the columns, the stride and the type.
# These are OpenCV's numbers for the types.
_FLOAT32 = 5
_FLOAT64 = 6
_TYPES: dict[int, np.dtype] = {_FLOAT32: np.dtype("<f4"), _FLOAT64: np.dtype("<f8")}
_ROWS_AT_ONCE = 4096
_FILES_AT_ONCE = 256


@dataclass(frozen=True, repr=False)
class BinConversion(Result):
    """What megaface_bin wrote.

    Attributes:
        out: The folder of .bin files, or the feature file.
        wrote_bins: True for the folder, and False for the feature file.
        images: The number of features.
        dimensions: The length of each.
        ending: What follows an image's name in that of its .bin file.
    """

    out: Path
    wrote_bins: bool
    images: int
    dimensions: int
    ending: str


def export_bins(
    source: Any, out: Path, ending: str, fusion: str | None, force: bool
) -> BinConversion:
    """Write a file for each feature of a feature file, or of named arrays.

    They are of unit length, since the devkit measures Euclidean distance.
    """
    file = open_features(source, "source")
    require_names(file, "megaface_bin")
    dimensions = fuse(next(file.parts(1)), fusion).shape[1]
    if isinstance(file, ArrayFile):
        sources = []
        origin = _origin_of_arrays(file.whole)
    else:
        sources = [source]
        origin = origin_of(source.parent, [source.name])

    def write(chunk: Sequence[tuple[str, np.ndarray]]) -> None:
        for path, vector in chunk:
            if not folder.has(path + ending):
                folder.write(path + ending, _bin_content(vector), origin)

    aligner = file.origin.get("aligner", "")
    settings: dict[str, Any] = {"ending": ending, "fusion": fusion}
    with OutputFolder(out, sources, force, "megaface_bin", aligner, **settings) as folder:
        folder.keep({origin})
        for _ in map_chunks(write, _unit_vectors(file, fusion), _FILES_AT_ONCE, "Writing", "file"):
            pass
        folder.finish(origin=file.origin)
    return BinConversion(out, True, len(file.paths), dimensions, ending)


def _origin_of_arrays(features: Features) -> str:
    """A word that changes with the arrays, so that a second call replaces what is out of date."""
    sides = [features.features, features.mirror_features]
    contents = [hashlib.sha256(side.data).digest() for side in sides if side is not None]
    return origin_of(Path(), [], features.paths, contents)


def _unit_vectors(
    file: FeatureFile | ArrayFile, fusion: str | None
) -> Iterator[tuple[str, np.ndarray]]:
    for part in file.parts(_ROWS_AT_ONCE):
        yield from zip(part.paths, unit_rows(fuse(part, fusion)))


def _bin_content(vector: np.ndarray) -> bytes:
    dtype = _TYPES[_FLOAT32]
    return _HEADER.pack(len(vector), 1, dtype.itemsize, _FLOAT32) + vector.astype(dtype).tobytes()


def read_bin(path: str | Path) -> np.ndarray:
    """One file's values, as float32. The stride is ignored, since writers often get it wrong."""
    content = Path(path).read_bytes()
    if len(content) > _HEADER.size:
        rows, columns, _, kind = _HEADER.unpack_from(content)
        if kind in _TYPES and min(rows, columns) >= 1:
            promised_size = _HEADER.size + rows * columns * _TYPES[kind].itemsize
            if len(content) == promised_size:
                return np.frombuffer(content, _TYPES[kind], offset=_HEADER.size).astype(np.float32)
    raise InputError(f"{path} is not a whole feature file of float32 or float64 values")


def import_bins(root: Path, out: Path, ending: str, force: bool) -> BinConversion:
    """Gather the files under `root` that have this ending into a feature file."""
    names = sorted(name for name in walk_files(root) if name.endswith(ending))
    if not names:
        raise InputError(f"no file under {root} ends in {ending}")
    dimensions = len(read_bin(root / names[0]))

    def read(chunk: Sequence[str]) -> Features:
        vectors = [read_bin(os.path.join(root, name)) for name in chunk]
        for name, vector in zip(chunk, vectors):
            if len(vector) != dimensions:
                raise InputError(
                    f"{root / name} has {len(vector)} values, but {names[0]} has {dimensions}"
                )
        paths = [name[: -len(ending)] for name in chunk]
        return Features(paths, np.array(vectors), None)

    parts = map_chunks(read, names, _FILES_AT_ONCE, "Reading", "file")
    write_features(out, parts, _recorded_origin(root), force)
    return BinConversion(out, False, len(names), dimensions, ending)


def _recorded_origin(root: Path) -> dict[str, Any]:
    """The model and the aligner behind a folder that `export_bins` wrote."""
    record = read_record(root)
    if not record:
        return {}
    # Version 1 of the record kept it among the settings.
    return record.get("origin") or record["settings"].get("origin", {})
