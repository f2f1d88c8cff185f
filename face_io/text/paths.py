"""The paths of images, as lists and tables spell them."""

from __future__ import annotations

IMAGE_ENDINGS = (
    *(".jpg", ".png", ".jpeg", ".jpe", ".jfif", ".bmp", ".pgm", ".ppm", ".pnm"),
    *(".tif", ".tiff", ".webp", ".gif", ".avif", ".heic", ".heif", ".hif"),
)
VIDEO_ENDINGS = (
    *(".mp4", ".mov", ".m4v", ".3gp", ".3g2", ".mkv", ".webm", ".avi"),
    *(".mts", ".m2ts", ".mpg", ".mpeg", ".wmv", ".flv"),
)


def clean_path(path: str) -> str:
    """The path with forward slashes, and without `./` at its start."""
    path = path.replace("\\", "/")
    while path.startswith("./"):
        path = path[2:]
    return path


def is_image_name(name: str) -> bool:
    """Whether the name has an image's ending, in either case."""
    return name.lower().endswith(IMAGE_ENDINGS)


def is_video_name(name: str) -> bool:
    """Whether the name has a video's ending, in either case."""
    return name.lower().endswith(VIDEO_ENDINGS)
