"""Writes one patch of every face, from aligned faces or from photos with landmarks."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.alignment.given import fits_photo, read_hints
from data_prep.histogram import histogram
from face_io.digests import origin_of
from face_io.errors import InputError
from face_io.lists.list_files import images_under
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.placing import geometry
from face_io.placing.patches import EYE_PATCHES, patch_named, require_aligned
from face_io.text.landmarks import Hint, Hints
from face_io.text.lines import write_lines
from face_io.writing.image_folder import aligner_of
from face_io.writing.output_folder import OutputFolder

_EYE_WIDTH = 0.78  # as a share of the distance between the eyes
_WRITTEN = "written"


def crop_patches(
    name: str,
    root: Path,
    out: Path,
    landmarks: Path | None = None,
    widths: Sequence[float] | None = None,
    listed: Path | None = None,
    force: bool = False,
) -> str:
    """`widths` keeps the photos in which the eye, or both eyes, span that range of pixels."""
    patch, (paths, _) = patch_named(name), images_under(root, listed)
    if widths and not landmarks:
        raise InputError("--width needs --landmarks: in aligned faces all eyes have one width")
    hints = read_hints(landmarks, root, paths) if landmarks else None
    recorded = aligner_of(root)
    aligner = f"{'given landmarks' if landmarks else recorded or 'unrecorded'}, patch {name}"
    if not hints:
        _require_aligned_faces(root, paths, recorded)
    origins = {path: origin_of(root, [path], _hint(hints, path).values.tobytes()) for path in paths}

    def crop(path: str) -> tuple[str, float]:
        to_image, width = None, np.nan
        if hints:
            points = _hint(hints, path).points(2 if name in EYE_PATCHES else 5)
            if points is None:
                return "without landmarks", width
            to_image = geometry.fit(points)
            width = np.linalg.norm(points[1] - points[0]) * (_EYE_WIDTH + (name == "eyes"))
        if widths and not widths[0] <= width <= widths[1]:
            return "too narrow" if width < widths[0] else "too wide", width
        if folder.has(path):
            return _WRITTEN, width
        try:
            image = images.read_image(os.path.join(root, path))
        except images.UnreadableImage:
            return "unreadable", width
        if not hints:
            require_aligned(image.shape[:2], recorded, root / path)
        elif not fits_photo(_hint(hints, path), image.shape):
            return "with landmarks outside the photo", width
        folder.write(path, images.encode_for(path, patch.cut(image, to_image)), origins[path])
        return _WRITTEN, width

    with OutputFolder(out, [root], force, "crop_patches", aligner, paths, widths=widths) as folder:
        folder.keep(set(origins.values()))
        chunks = map_chunks(lambda chunk: list(map(crop, chunk)), paths, 64, "Cropping")
        outcomes, measured = zip(*(result for chunk in chunks for result in chunk))
        with folder.summaries() as scratch:
            skipped = (f"{p}: {one}" for p, one in zip(paths, outcomes) if one != _WRITTEN)
            write_lines(scratch / "skipped.txt", skipped)
        folder.finish()

    counts = Counter(outcomes)
    lines = [f"{out}: {counts.pop(_WRITTEN, 0):,} {name} patches from {len(paths):,} images"]
    lines += [
        f"  {outcome}: {count:,}, listed in {out}/skipped.txt" for outcome, count in counts.items()
    ]
    lines += folder.removal_lines()
    if hints:
        known = np.array(measured)[np.isfinite(measured)]
        title = "width of both eyes" if name == "eyes" else "width of an eye"
        lines += ["", histogram(known, [*range(0, 140, 10), 200], f"{title} (px)", "images")]
    return "\n".join(lines)


def _hint(hints: Hints | None, path: str) -> Hint:
    return (hints.get(path) if hints else None) or Hint()


def _require_aligned_faces(root: Path, paths: Sequence[str], aligner: str) -> None:
    """By the first readable image, before anything is written."""
    for path in paths:
        with suppress(images.UnreadableImage):
            require_aligned(images.read_image(root / path).shape[:2], aligner, root / path)
            return
