"""The usual protocol on Multi-PIE (Gross et al. 2010), whose labels are all in the file names."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

import numpy as np

from face_eval.protocols.gallery import GalleryProtocol
from face_io.errors import InputError
from face_io.people import require_told_apart

_NAME = re.compile(r"(\d{3})_(\d\d)_(\d\d)_(\d{3})_([01]\d)(?!\d)")
# By degrees of yaw, to the left or to the right.
_CAMERAS = {
    0: ("051",),
    15: ("140", "050"),
    30: ("130", "041"),
    45: ("080", "190", "081", "191"),
    60: ("090", "200"),
    75: ("120", "010"),
    90: ("110", "240"),
}
_YAW_OF_CAMERA = {camera: yaw for yaw, cameras in _CAMERAS.items() for camera in cameras}
# Each is a session and a recording. All the others are neutral.
_WITH_EXPRESSION = {"01_02", "02_02", "02_03", "03_02", "03_03", "04_03"}
_FRONTAL_FLASH = "07"
_TRAINING_SUBJECTS = 200


class ScoredShot(NamedTuple):
    subject: str
    session: int
    yaw: int  # In degrees, to either side.
    can_enrol: bool  # Whether it is frontal, neutral and evenly lit.


def scored_shot(path: str) -> ScoredShot | None:
    """What a name such as 201_01_01_051_07.png says. None for other names, or training subjects."""
    match = _NAME.match(path.rpartition("/")[2])
    if not match:
        return None
    subject, session, recording, camera, light = match.groups()
    if camera not in _YAW_OF_CAMERA or int(subject) <= _TRAINING_SUBJECTS:
        return None
    yaw = _YAW_OF_CAMERA[camera]
    is_neutral = f"{session}_{recording}" not in _WITH_EXPRESSION
    can_enrol = yaw == 0 and is_neutral and light == _FRONTAL_FLASH
    return ScoredShot(subject, int(session), yaw, can_enrol)


def multi_pie_protocol(paths: Sequence[str], place: str) -> GalleryProtocol:
    """The subjects after the first 200, each enrolled by its earliest shot that can be.

    All their other shots are probes, grouped by yaw. Errors call the paths by `place`.
    """
    shots = {}
    people = []
    groups = []
    for row, path in enumerate(paths):
        shot = scored_shot(path)
        if shot is None:
            people.append("")
            groups.append("")
        else:
            shots[row] = shot
            people.append(shot.subject)
            groups.append(f"±{shot.yaw}" if shot.yaw else "0")

    row_of_subject: dict[str, int] = {}
    for row in sorted(shots, key=lambda row: shots[row].session):
        if shots[row].can_enrol:
            row_of_subject.setdefault(shots[row].subject, row)
    if not row_of_subject:
        raise InputError(f"{place} has no image like 201_01_01_051_07.png, for a subject after 200")
    require_told_apart(row_of_subject, f"The gallery in {place}")

    gallery = np.array(list(row_of_subject.values()))
    probes = np.setdiff1d(list(shots), gallery)
    return GalleryProtocol(gallery, probes, np.array(people), np.array(groups))
