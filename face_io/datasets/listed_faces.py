"""Faces read straight from their image files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from face_io.datasets.base import FaceSet, Provenance
from face_io.lists.list_files import names_file
from face_io.lists.listing import Listing
from face_io.pixels.images import read_image, shape_of
from face_io.provenance.fingerprints import file_fingerprints
from face_io.text.lines import read_names


class ListedFaces(FaceSet):
    """Faces in colour. A list's own labels are kept, so that two lists can agree on them."""

    def __init__(self, source: Path, listing: Listing) -> None:
        self.source = source
        self._listing = listing
        self._root = listing.root.resolve()
        self.provenance = Provenance.of_images(listing.root, listing.paths)
        self.labels = listing.written_labels()[listing.labels]
        self.shape = shape_of(self._read(0)[0])

    @property
    def names(self) -> list[str] | None:
        if self._listing.numbers:
            return read_names(names_file(self.source)) if self._listing.named else None
        return self._listing.names

    @property
    def paths(self) -> list[str]:
        return self._listing.paths

    def file_fingerprints(self) -> np.ndarray:
        return file_fingerprints(self._root, self.paths)

    def _read(self, index: int) -> tuple[np.ndarray, str]:
        path = self._listing.paths[index]
        return read_image(self._root / path), path
