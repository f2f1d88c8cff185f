"""What the HTML pages of faces share. Each escapes all text, and holds its own pictures."""

from __future__ import annotations

import base64
import os
from pathlib import Path
from typing import Any, Callable, Mapping
from urllib.parse import quote

import jinja2
import numpy as np

from face_io.pixels.opencv import cv2

THUMBNAIL_SIZE = (112, 96)
_THUMBNAIL_QUALITY = 80


def template(name: str, folder: Path, filters: Mapping[str, Callable[..., Any]]) -> jinja2.Template:
    """The template of that name beside this file, for a page that will lie in `folder`."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        filters,
        counted=counted,
        link=lambda file: quote(os.fsencode(Path(os.path.relpath(file, folder)).as_posix())),
    )
    return environment.from_string(Path(__file__).with_name(name).read_text("utf-8"))


def as_data_url(thumbnail: np.ndarray) -> str:
    """The picture as the `src` of an image."""
    _, content = cv2.imencode(".jpg", thumbnail, [cv2.IMWRITE_JPEG_QUALITY, _THUMBNAIL_QUALITY])
    return f"data:image/jpeg;base64,{base64.b64encode(content.tobytes()).decode()}"


def counted(count: int, one: str, several: str = "") -> str:
    """Such as "1 face" and "2 faces"."""
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"
