"""FaceScrub and MegaFace (Kemelmacher-Shlizerman et al. 2016), with JSON beside each image."""

from __future__ import annotations

from pathlib import Path

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.errors import InputError
from face_io.text.landmarks import COLUMNS, Hint, read_sidecar
from face_io.text.list_files import images_under
from face_io.text.listing import person_of


def read_megaface(root: Path) -> Source:
    def entry(path: str) -> Entry:
        try:
            return Face(path, person_of(path), list((read_sidecar(root / path) or Hint()).values))
        except InputError:
            return Skip(path, "its JSON file is damaged")

    return Source(root, COLUMNS, map(entry, images_under(root)[0]))
