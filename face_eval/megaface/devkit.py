"""The files of MegaFace's development kit: one .bin per feature."""

from __future__ import annotations

import os
import struct
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np

from face_eval.fusion import fuse
from face_eval.scorers.base import unit_rows
from face_io.digests import origin_of
from face_io.errors import InputError
from face_io.features import FeatureFile, Features, write_features
from face_io.lists.folders import walk_files
from face_io.parallel import map_chunks
from face_io.writing.image_folder import read_record
from face_io.writing.output_folder import OutputFolder

_HEADER = struct.Struct("<4i")  # rows, columns, stride, OpenCV's number for the type
_TYPES: dict[int, np.dtype] = {5: np.dtype("<f4"), 6: np.dtype("<f8")}


def export_bins(source: Path, out: Path, ending: str, fusion: str | None, force: bool) -> str:
    """At unit length, since the devkit measures Euclidean distance."""
    file = FeatureFile(source)
    aligner = file.origin.get("aligner", "")
    origin = origin_of(source.parent, [source.name])

    def write(chunk: Sequence[tuple[str, np.ndarray]]) -> None:
        for path, vector in chunk:
            if not folder.has(path + ending):
                content = _HEADER.pack(len(vector), 1, 4, 5) + vector.astype("<f4").tobytes()
                folder.write(path + ending, content, origin)

    vectors = (
        pair for part in file.parts(4096) for pair in zip(part.paths, unit_rows(fuse(part, fusion)))
    )
    settings: dict[str, Any] = {"ending": ending, "fusion": fusion}
    with OutputFolder(out, [source], force, "megaface_bin", aligner, **settings) as folder:
        folder.keep({origin})
        for _ in map_chunks(write, vectors, 256, "Writing", "file"):
            pass
        folder.finish(origin=file.origin)
    return f"{out}: {len(file.paths):,} files that end in {ending}"


def read_bin(path: str | Path) -> np.ndarray:
    """The stride is ignored, since common writers get it wrong for float64."""
    content = Path(path).read_bytes()
    rows, columns, _, kind = _HEADER.unpack(content[: _HEADER.size].ljust(_HEADER.size, b"\0"))
    if (
        kind not in _TYPES
        or min(rows, columns) < 1
        or len(content) != _HEADER.size + rows * columns * _TYPES[kind].itemsize
    ):
        raise InputError(f"{path} is not a whole feature file of float32 or float64 values")
    return np.frombuffer(content, _TYPES[kind], offset=_HEADER.size).astype(np.float32)


def import_bins(root: Path, out: Path, ending: str, force: bool) -> str:
    names = sorted(name for name in walk_files(root) if name.endswith(ending))
    if not names:
        raise InputError(f"no file under {root} ends in {ending}")
    size = len(read_bin(root / names[0]))

    def read(chunk: Sequence[str]) -> Features:
        vectors = [read_bin(os.path.join(root, name)) for name in chunk]
        for name, vector in zip(chunk, vectors):
            if len(vector) != size:
                raise InputError(
                    f"{root / name} has {len(vector)} values, but {names[0]} has {size}"
                )
        return Features([name[: -len(ending)] for name in chunk], np.array(vectors), None)

    parts: Iterator[Features] = map_chunks(read, names, 256, "Reading", "file")
    record = read_record(root) or {"settings": {}}
    origin = record.get("origin") or record["settings"].get("origin", {})  # There in version 1.
    write_features(out, parts, origin, force)
    return f"{out}: {size}-d features of {len(names):,} images"
