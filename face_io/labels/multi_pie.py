"""The labels in the file names of Multi-PIE (Gross et al. 2010)."""

from __future__ import annotations

import re
from typing import NamedTuple

_NAME = re.compile(r"(\d{3})_(\d\d)_(\d\d)_(\d{3})_([01]\d)(?!\d)")
_YAW_OF_CAMERA = {
    "110": -90,
    "120": -75,
    "090": -60,
    "080": -45,
    "130": -30,
    "140": -15,
    "051": 0,
    "050": 15,
    "041": 30,
    "190": 45,
    "200": 60,
    "010": 75,
    "240": 90,
    # These two look down on the subject.
    "081": -45,
    "191": 45,
}
_DEGREES_PER_POSE = 15
_ILLUMINATIONS = 19  # The files count to 19, but that and 00 are both without flash.
# The keys are a session and a recording. Two sessions share the smile, and all others are neutral.
_EXPRESSIONS = {"01_02": 1, "03_02": 1, "02_02": 2, "02_03": 3, "03_03": 4, "04_03": 5}
NEUTRAL = 0


class Shot(NamedTuple):
    """What the name of one image says."""

    subject: str
    session: int
    camera: str
    yaw: int  # In degrees, from -90 to 90.
    pose: int  # The yaw as a class, from 0 to 12.
    illumination: int  # From 0 to 18.
    expression: int  # From 0, which is neutral, to 5.


def parse_name(path: str) -> Shot | None:
    """The labels in a name such as 001_01_01_051_07.png, or None if it is no such name."""
    _, _, file_name = path.rpartition("/")
    match = _NAME.match(file_name)
    if not match:
        return None
    subject, session, recording, camera, light = match.groups()
    yaw = _YAW_OF_CAMERA.get(camera)
    if yaw is None:
        return None
    return Shot(
        subject=subject,
        session=int(session),
        camera=camera,
        yaw=yaw,
        pose=(yaw + 90) // _DEGREES_PER_POSE,
        illumination=int(light) % _ILLUMINATIONS,
        expression=_EXPRESSIONS.get(f"{session}_{recording}", NEUTRAL),
    )
