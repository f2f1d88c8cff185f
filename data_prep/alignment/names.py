"""The names under which faces are written, where those are not simply their photos' paths."""

from __future__ import annotations

import os
import re
from collections import Counter
from typing import Sequence

from face_io.errors import InputError, first_few

_HEIC_ENDINGS = (".heic", ".heif", ".hif")
_FRAME_NAME = re.compile(r"(?P<video>.+)\.\d{8,}ms\.jpg", re.DOTALL)


def face_names(photos: Sequence[str]) -> dict[str, str]:
    """The name of each photo's face, by the photo's path.

    Few programs read HEIC, and Caffe does not, so the face of `a.heic` is `a.png`. It is
    `a.heic.png` if that name is another photo's too.
    """
    names = {path: path for path in photos}
    heics = [path for path in photos if path.lower().endswith(_HEIC_ENDINGS)]
    if not heics:
        return names
    names.update((path, f"{os.path.splitext(path)[0]}.png") for path in heics)
    uses = Counter(name.lower() for name in names.values())  # Some disks ignore case.
    for path in heics:
        if uses[names[path].lower()] > 1:
            names[path] = f"{path}.png"
    return names


def frame_name(video: str, seconds: float) -> str:
    """Such as `Ann/a.mp4.00001500ms.jpg`. A folder for each video could pass for a person's."""
    return f"{video}.{round(seconds * 1000):08d}ms.jpg"


def video_of(name: str) -> str | None:
    """The video of which a `frame_name` names a frame, or None for any other name."""
    parts = _FRAME_NAME.fullmatch(name)
    return parts["video"] if parts else None


def record_name(video: str) -> str:
    """The hidden file that is written after a video's frames, to say that they are all there."""
    folder, name = os.path.split(video)
    return os.path.join(folder, f".{name}.done")


def require_distinct(names: dict[str, str], videos: Sequence[str]) -> None:
    """Refuse a photo that is called as the face of a HEIC or of a video's frame would be."""
    filmed = set(videos)
    clashes = [name for path, name in names.items() if name != path and name in names]
    clashes += [path for path in names if filmed and video_of(path) in filmed]
    if clashes:
        raise InputError(
            f"the face of another file needs the name {first_few(clashes)}. Rename it."
        )
