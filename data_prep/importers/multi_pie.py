"""Multi-PIE (Gross et al. 2010), whose labels are all in the file names."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.lists.list_files import images_under

_NAME = re.compile(r"(\d{3})_(\d\d)_(\d\d)_(\d{3})_([01]\d)(?!\d)")
_CAMERAS = [
    "110",
    "120",
    "090",
    "080",
    "130",
    "140",
    "051",
    "050",
    "041",
    "190",
    "200",
    "010",
    "240",
]
_YAWS = {**dict(zip(_CAMERAS, range(-90, 91, 15))), "081": -45, "191": 45}  # Those two look down.
# By session and recording. 0 is neutral, and 1 the smile that two sessions share.
_EXPRESSIONS = {"01_02": 1, "03_02": 1, "02_02": 2, "02_03": 3, "03_03": 4, "04_03": 5}


class Shot(NamedTuple):
    subject: str
    session: int
    camera: str
    yaw: int
    pose: int
    illumination: int
    expression: int


def parse_name(path: str) -> Shot | None:
    match = _NAME.match(path.rpartition("/")[2])
    if not match or match[4] not in _YAWS:
        return None
    subject, session, recording, camera, light = match.groups()
    yaw, expression = _YAWS[camera], _EXPRESSIONS.get(f"{session}_{recording}", 0)
    # Lights 00 and 19 are both without flash.
    return Shot(subject, int(session), camera, yaw, (yaw + 90) // 15, int(light) % 19, expression)


def read_multi_pie(root: Path) -> Source:
    return Source(root, Shot._fields[1:], map(_entry, images_under(root)[0]))


def _entry(path: str) -> Entry:
    shot = parse_name(path)
    if shot is None:
        return Skip(path, "not named SUBJECT_SESSION_RECORDING_CAMERA_ILLUMINATION")
    return Face(path, shot.subject, shot[1:])
