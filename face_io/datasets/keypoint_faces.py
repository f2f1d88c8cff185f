"""Keypoint sets: h5 files with scaled pixels in `data` and scaled points in `label`."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import h5py
import numpy as np

from face_io.datasets.base import SKIPPED, companion
from face_io.datasets.h5_faces import HDF5_DATA_LIST, H5Faces
from face_io.errors import InputError
from face_io.h5 import NewH5, append_rows, path_rows, read_attributes
from face_io.labels.points import Points
from face_io.pixels.preprocessing import Preprocessing
from face_io.text.lines import write_lines
from face_io.writing.ownership import Layout

FORMAT_VERSION = 1


class KeypointFaces(H5Faces):
    """A keypoint set. `labels` is N x points x 2, from -1 to 1, and images come as uint8."""

    def _read_labels(self, file: h5py.File) -> np.ndarray:
        if "points" not in file.attrs:
            raise InputError(
                f"{self.source} holds no keypoints. Make it with build_h5, from a Kaggle CSV or "
                "a table of landmarks."
            )
        stored = read_attributes(file, FORMAT_VERSION)
        self.points = Points(tuple(stored["points"]), tuple(stored["mirror"]), stored["origin"])
        self.preprocessing = Preprocessing((stored["mean"],), stored["scale"])
        return file["label"][()].reshape(len(file["label"]), -1, 2)

    def _read(self, index: int) -> tuple[np.ndarray, str]:
        values, name = super()._read(index)
        pixels = values / self.preprocessing.scale + self.preprocessing.mean[0]
        return np.rint(pixels).astype(np.uint8), name

    def usable_rows(self, names: Sequence[str], complete: bool) -> np.ndarray:
        """The rows that have all of these points if `complete`, or else any of them."""
        known = np.isfinite(self.labels[:, self.points.indices(names)]).all(2)
        rows = np.flatnonzero(known.all(1) if complete else known.any(1))
        if not len(rows):
            raise InputError(f"no row of {self.source} has all of the points {', '.join(names)}")
        return rows


class KeypointWriter:
    """Writes a keypoint set, and the list file that HDF5Data takes as its `source`."""

    layout = Layout(beside=(f".{HDF5_DATA_LIST}",), optional=(f".{SKIPPED}",))

    def __init__(self, path: Path, final_path: Path, preprocessing: Preprocessing) -> None:
        self._preprocessing = preprocessing
        self._file = NewH5(path)
        write_lines(companion(path, HDF5_DATA_LIST), [str(final_path)])

    def append(
        self, paths: Sequence[str], images: np.ndarray, values: np.ndarray, fingerprints: np.ndarray
    ) -> None:
        """Add N images (N x H x W x C) with their points (N x points x 2, from -1 to 1)."""
        data = np.empty(images.transpose(0, 3, 1, 2).shape, np.float32)
        self._preprocessing.apply(images, data)
        append_rows(self._file, "data", data, rows_per_chunk=1)
        append_rows(self._file, "label", values.reshape(len(values), -1).astype(np.float32))
        append_rows(self._file, "paths", path_rows(paths))
        append_rows(self._file, "fingerprints", fingerprints)

    def finish(self, points: Points) -> None:
        self._file.attrs.update(
            format_version=FORMAT_VERSION,
            points=list(points.names),
            mirror=np.array(points.mirror, int),
            origin=points.origin,
            mean=self._preprocessing.mean[0],
            scale=self._preprocessing.scale,
        )

    def close(self) -> None:
        self._file.close()
