"""The paths of images, as lists and tables spell them."""

from __future__ import annotations

IMAGE_ENDINGS = (
    *(".jpg", ".png", ".jpeg", ".jpe", ".jfif", ".bmp", ".pgm", ".ppm", ".pnm"),
    *(".tif", ".tiff", ".webp", ".gif", ".avif", ".heic"),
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
