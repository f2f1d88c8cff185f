"""FaceScrub and MegaFace (Kemelmacher-Shlizerman et al. 2016), with JSON beside each image."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

from data_prep.importers.entries import Entry, ImportedFace, PublicSet, Skip
from face_io.errors import InputError
from face_io.lists.list_files import images_under
from face_io.people import NOBODY, folder_people
from face_io.text.landmarks import COLUMNS, Hint, read_sidecar

_FLICKR_FOLDER = re.compile(r"(?:^|/)(\d+@N\d+[^/]*)/")


def read_megaface(root: Path) -> PublicSet:
    """Each image under `root`, with the box and the points of its JSON file if it has one."""
    paths, _ = images_under(root)
    people = _people(paths, root)
    entries = (_entry(root, path, person) for path, person in zip(paths, people))
    return PublicSet(root, COLUMNS, entries)


def _people(paths: Sequence[str], root: Path) -> list[str]:
    """MegaFace keeps each Flickr account's folder in a batch, named by its first digits."""
    accounts = [_FLICKR_FOLDER.search(path) for path in paths]
    if any(accounts):
        return [account[1] if account else NOBODY for account in accounts]
    return folder_people(paths, root)


def _entry(root: Path, path: str, person: str) -> Entry:
    if person == NOBODY:
        return Skip(path, "it is in no person's folder")
    try:
        hint = read_sidecar(root / path) or Hint()
    except InputError:
        return Skip(path, "its JSON file is damaged")
    return ImportedFace(path, person, list(hint.values))
