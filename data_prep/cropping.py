"""Writes one patch of every face, from aligned faces or from photos with landmarks."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np

from data_prep.alignment.given import fits_photo, read_hints
from face_io.digests import origin_of
from face_io.lists.list_files import images_under
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.pixels.unreadable import UnreadableImages
from face_io.placing import geometry
from face_io.placing.aligner_note import AlignerNote
from face_io.placing.patches import EYE_PATCHES, patch_named, require_aligned
from face_io.results import Result
from face_io.text.landmarks import Hint, Hints
from face_io.text.lines import write_lines
from face_io.writing.image_folder import aligner_of
from face_io.writing.output_folder import OutputFolder

_EYE_WIDTH = 0.78  # As a share of the distance between the eyes.
_WRITTEN = "written"
_SKIPPED_FILE = "skipped.txt"
_IMAGES_IN_A_CHUNK = 64


@dataclass(frozen=True, repr=False)
class CroppedPatches(Result):
    """What crop_patches wrote. Its rows are the images, with each one's outcome and width.

    Attributes:
        folder: The folder of patches.
        patch: The patch's name.
        patches: The number of patches in the folder.
        images: The number of images, N.
        skipped: How many images gave no patch, for each reason.
        skipped_file: The file that names those images.
        removal_notes: Those of the notes that tell of patches removed since their images had gone.
        paths: The N images' paths, from the root.
        outcomes: For each image, "written" or the reason why it gave no patch.
        widths: N widths in the photos' pixels: of both eyes for the patch `eyes`, and otherwise
            of one eye. NaN for a photo without landmarks, and None if none were given at all.
    """

    folder: Path
    patch: str
    patches: int
    images: int
    skipped: dict[str, int]
    skipped_file: Path = field(repr=False)
    removal_notes: Sequence[str] = field(repr=False)
    paths: list[str] = field(repr=False)
    outcomes: list[str] = field(repr=False)
    widths: np.ndarray | None = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        widths = np.full(self.images, np.nan) if self.widths is None else self.widths
        return [
            {"path": path, "outcome": outcome, "width": width}
            for path, outcome, width in zip(self.paths, self.outcomes, widths.tolist())
        ]


class _Crop(NamedTuple):
    outcome: str  # _WRITTEN, or the reason why the image gave no patch.
    width: float = math.nan


def crop_patches(
    name: str,
    root: Path,
    out: Path,
    landmarks: Path | None = None,
    widths: Sequence[float] | None = None,
    listed: Path | None = None,
    force: bool = False,
) -> CroppedPatches:
    """Write the patch called `name` of each image under `root`, or of each `listed` one.

    With `landmarks` the images are photos, and `widths` keeps those in which the eye, or both
    eyes, span that range of pixels. Without, they are aligned faces.
    """
    patch_named(name)  # A wrong name is refused before any folder is scanned.
    paths, _ = images_under(root, listed)
    cutter: _FaceCutter | _PhotoCutter
    if landmarks is None:
        cutter = _FaceCutter(name, root)
        cutter.check_first_readable(paths)
    else:
        cutter = _PhotoCutter(name, root, read_hints(landmarks, root, paths), widths)
    origins = {path: origin_of(root, [path], cutter.hint(path).values.tobytes()) for path in paths}
    aligner = cutter.note.text
    folder = OutputFolder(out, [root], force, "crop_patches", aligner, paths, widths=widths)

    def crop_chunk(chunk: Sequence[str]) -> list[_Crop]:
        return [cutter.crop(path, folder, origins[path]) for path in chunk]

    with folder:
        folder.keep(set(origins.values()))
        crops: list[_Crop] = []
        for finished in map_chunks(crop_chunk, paths, _IMAGES_IN_A_CHUNK, "Cropping"):
            crops += finished
        _write_skipped(folder, paths, crops)
        folder.finish()
    return _result(name, folder, paths, crops, is_measured=landmarks is not None)


class _FaceCutter:
    """Cuts from aligned faces, in which a patch always lies in the same place."""

    def __init__(self, name: str, root: Path) -> None:
        self._patch = patch_named(name)
        self._root = root
        self._aligner = aligner_of(root)
        self._unreadable = UnreadableImages()
        self.note = AlignerNote.parse(self._aligner).with_patch(name)

    def hint(self, path: str) -> Hint:
        return Hint()

    def check_first_readable(self, paths: Sequence[str]) -> None:
        """Refuse photos that are not aligned, before anything is written."""
        for path in paths:
            if self._read_face(path) is not None:
                return

    def crop(self, path: str, folder: OutputFolder, origin: str) -> _Crop:
        if folder.has(path):
            return _Crop(_WRITTEN)
        face = self._read_face(path)
        if face is None:
            return _Crop("unreadable")
        folder.write(path, images.encode_for(path, self._patch.cut(face)), origin)
        return _Crop(_WRITTEN)

    def _read_face(self, path: str) -> np.ndarray | None:
        file = self._unreadable.read(self._root, path)
        if file is None:
            return None
        height, width = file.image.shape[:2]
        require_aligned((height, width), self._aligner, self._root / path)
        return file.image


class _PhotoCutter:
    """Cuts from photos, in which landmarks say where a patch lies."""

    def __init__(self, name: str, root: Path, hints: Hints, widths: Sequence[float] | None) -> None:
        self._patch = patch_named(name)
        self._root = root
        self._hints = hints
        self._narrowest = widths[0] if widths else 0
        self._widest = widths[1] if widths else math.inf
        self._points_needed = 2 if name in EYE_PATCHES else 5
        # Both eyes span the distance between their centres, and half an eye on each side.
        self._width_in_eye_distances = 1 + _EYE_WIDTH if name == "eyes" else _EYE_WIDTH
        self._unreadable = UnreadableImages()
        self.note = AlignerNote.of_landmarks().with_patch(name)

    def hint(self, path: str) -> Hint:
        return self._hints.get(path) or Hint()

    def crop(self, path: str, folder: OutputFolder, origin: str) -> _Crop:
        hint = self.hint(path)
        points = hint.points(self._points_needed)
        if points is None:
            return _Crop("without landmarks")
        width = float(np.linalg.norm(points[1] - points[0])) * self._width_in_eye_distances
        if width < self._narrowest:
            return _Crop("too narrow", width)
        if width > self._widest:
            return _Crop("too wide", width)
        if folder.has(path):
            return _Crop(_WRITTEN, width)

        file = self._unreadable.read(self._root, path)
        if file is None:
            return _Crop("unreadable", width)
        if not fits_photo(hint, file.image.shape):
            return _Crop("with landmarks outside the photo", width)
        patch = self._patch.cut(file.image, geometry.fit(points))
        folder.write(path, images.encode_for(path, patch), origin)
        return _Crop(_WRITTEN, width)


def _write_skipped(folder: OutputFolder, paths: Sequence[str], crops: Sequence[_Crop]) -> None:
    skipped = [(path, crop) for path, crop in zip(paths, crops) if crop.outcome != _WRITTEN]
    with folder.summaries() as scratch:
        write_lines(scratch / _SKIPPED_FILE, (f"{path}: {crop.outcome}" for path, crop in skipped))


def _result(
    name: str, folder: OutputFolder, paths: list[str], crops: Sequence[_Crop], is_measured: bool
) -> CroppedPatches:
    outcomes = [crop.outcome for crop in crops]
    skipped = Counter(outcome for outcome in outcomes if outcome != _WRITTEN)
    skipped_file = folder.path / _SKIPPED_FILE
    removal_notes = folder.removal_notes()
    notes = list(removal_notes)
    for reason, count in skipped.items():
        notes.append(f"{count:,} images were skipped as {reason}; {skipped_file} names them")
    return CroppedPatches(
        folder=folder.path,
        patch=name,
        patches=outcomes.count(_WRITTEN),
        images=len(paths),
        skipped=dict(skipped),
        skipped_file=skipped_file,
        removal_notes=removal_notes,
        paths=paths,
        outcomes=outcomes,
        widths=np.array([crop.width for crop in crops]) if is_measured else None,
        notes=notes,
    )
