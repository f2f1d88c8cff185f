"""The usual protocol on Multi-PIE (Gross et al. 2010), whose labels are all in the file names."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from face_eval.protocols.gallery import GalleryProtocol
from face_io.errors import InputError
from face_io.labels.multi_pie import NEUTRAL, Shot, parse_name
from face_io.people import require_told_apart

_FRONTAL_FLASH = 7
_TRAINING_SUBJECTS = 200


def _can_enrol(shot: Shot) -> bool:
    return shot.yaw == 0 and shot.expression == NEUTRAL and shot.illumination == _FRONTAL_FLASH


def multi_pie_protocol(paths: Sequence[str], place: str) -> GalleryProtocol:
    """The subjects after the first 200, each enrolled by its earliest frontal, neutral shot.

    All their other shots are probes, grouped by yaw. Errors call the paths by `place`.
    """
    shots = {}
    people = []
    groups = []
    for row, path in enumerate(paths):
        shot = parse_name(path)
        if shot is None or int(shot.subject) <= _TRAINING_SUBJECTS:
            people.append("")
            groups.append("")
        else:
            shots[row] = shot
            people.append(shot.subject)
            groups.append(f"±{abs(shot.yaw)}" if shot.yaw else "0")

    row_of_subject: dict[str, int] = {}
    for row in sorted(shots, key=lambda row: shots[row].session):
        if _can_enrol(shots[row]):
            row_of_subject.setdefault(shots[row].subject, row)
    if not row_of_subject:
        raise InputError(f"{place} has no image like 201_01_01_051_07.png, for a subject after 200")
    require_told_apart(row_of_subject, f"The gallery in {place}")

    gallery = np.array(list(row_of_subject.values()))
    probes = np.setdiff1d(list(shots), gallery)
    return GalleryProtocol(gallery, probes, np.array(people), np.array(groups))
