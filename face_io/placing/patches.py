"""Named parts of a face, placed on the alignment template.

To get a patch's mirrored counterpart, mirror the face and then cut it: the counterpart of a
left-eye patch is the mirrored right eye.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.pixels.images import Shape, with_channels
from face_io.placing import geometry
from face_io.placing.aligner_note import AlignerNote
from face_io.placing.geometry import TEMPLATE, TEMPLATE_HEIGHT, TEMPLATE_WIDTH, Similarity
from face_io.placing.methods import CENTRE


@dataclass(frozen=True)
class Patch:
    centre: complex  # on the template
    height: float  # on the template
    size: tuple[int, int]  # of the result
    gray: bool = False

    def cut(self, image: np.ndarray, to_image: Similarity | None = None) -> np.ndarray:
        """From an aligned face or, given where the template lies in it, from a photo."""
        factor, middle = self.height / self.size[0], complex(self.size[1] - 1, self.size[0] - 1) / 2
        to_template = Similarity(factor, self.centre - factor * middle)
        to_image = to_image or geometry.frame(image.shape)
        patch = geometry.warp(image, to_image.after(to_template), self.size)
        return with_channels(patch, 1) if self.gray else patch


def _regions() -> dict[str, tuple[complex, float, tuple[int, int]]]:
    """Twenty regions, each with its height at the middle scale. DeepID2's own are unpublished."""
    eye1, eye2, nose, mouth1, mouth2 = TEMPLATE
    eyes, mouth = (eye1 + eye2) / 2, (mouth1 + mouth2) / 2
    down = mouth - eyes
    wide = {"face": eyes + 0.25 * down, "upper": eyes - 0.1 * down, "lower": eyes + 0.6 * down}
    wide.update(left=(eye1 + mouth1) / 2, right=(eye2 + mouth2) / 2)
    local = {"eye1": eye1, "eye2": eye2, "nose": nose, "mouth1": mouth1, "mouth2": mouth2}
    local.update(bridge=eyes, mouth=mouth, lip=(nose + mouth) / 2, chin=mouth + 0.3 * down)
    local.update(forehead=eyes - 0.55 * down, brow1=eye1 - 0.3 * down, brow2=eye2 - 0.3 * down)
    local.update(cheek1=nose + 1.2 * (eye1 - eyes), cheek2=nose + 1.2 * (eye2 - eyes))
    local.update(middle=(eyes + nose) / 2)
    return {
        **{name: (centre, 90, (55, 47)) for name, centre in wide.items()},
        **{name: (centre, 50, (39, 39)) for name, centre in local.items()},
    }


_SCALES = (0.64, 0.8, 1, 1.12, 1.25)
GRID = {
    f"{region}-{number}{suffix}": Patch(centre, height * scale, size, gray)
    for region, (centre, height, size) in _regions().items()
    for number, scale in enumerate(_SCALES, 1)
    for suffix, gray in (("", False), ("-gray", True))
}
# Rows 37 to 64, and columns 16 to 43 or to 78: squares of 0.8 of the eyes' distance.
EYE_PATCHES = {"eye": Patch(29.5 + 50.5j, 28, (28, 28)), "eyes": Patch(47 + 50.5j, 28, (28, 63))}


def patch_named(name: str) -> Patch:
    patch = EYE_PATCHES.get(name) or GRID.get(name)
    if patch is None:
        raise InputError(
            f"there is no patch {name!r}. Use eye, eyes, or REGION-SCALE[-gray] with a "
            "scale from 1 "
            f"to {len(_SCALES)} and one of the regions {', '.join(_regions())}."
        )
    return patch


def patch_shape(patch: Patch | None, face: Shape) -> Shape:
    """What a net gets from faces of that shape."""
    return (1 if patch.gray else face[0], *patch.size) if patch else face


def require_aligned(size: tuple[int, int], aligner: str, place: object) -> None:
    """Refuses images in which a patch would miss its part, as far as size and record tell.

    `size` is their height and width, and `aligner` their record, or "" if they have none.
    """
    problem = _misalignment(size, AlignerNote.parse(aligner))
    if problem:
        raise InputError(
            f"{place}: a patch is cut from aligned faces, but {problem}. "
            "Run align_faces on the photos, with --mtcnn or --landmarks, and use its output."
        )


def require_aligned_set(faces: FaceSet) -> None:
    """Resizing may have hidden what its images were."""
    size = faces.shape[1], faces.shape[2]
    original = faces.provenance.size or size
    try:
        for height, width in (original, size):
            require_aligned((height, width), faces.provenance.aligner, faces.source)
    except InputError as error:
        if faces.provenance.folder:
            raise
        raise InputError(
            f"{error} If it made these, build the set again, which records that."
        ) from None
    if not _is_scaled(size, (original[0], original[1])):
        raise InputError(
            f"{faces.source}: a patch is cut from aligned faces, but these were stretched from "
            f"{original[0]}x{original[1]}. Build the set without --resize."
        )


def _misalignment(size: tuple[int, int], note: AlignerNote) -> str:
    """Why images of that height and width are not aligned faces, or "" if they seem to be."""
    if note.patches:
        return f"these images are patches already (patch {note.patches[-1]})"
    if note.usual_method == CENTRE:
        return "most of these are centre crops, in which no face was located"
    found = f"{size[0]}x{size[1]}"
    if note.size:
        if _is_scaled(size, note.size):
            return ""
        height, width = note.size
        return f"these were aligned to {height}x{width} and then stretched or cropped to {found}"
    # Other projects align to the same template at 112x112. Squares of other sizes are mostly
    # photos or a detector's boxes.
    is_usual_square = size[0] == size[1] == TEMPLATE_HEIGHT
    if is_usual_square or _is_scaled(size, (TEMPLATE_HEIGHT, TEMPLATE_WIDTH)):
        return ""
    return (
        f"these images are {found} and have no record of an alignment. Without one they must "
        "be 112x112 or in the proportions of 112x96"
    )


def _is_scaled(size: tuple[int, int], original: tuple[int, int]) -> bool:
    """To within the pixel that rounding may cost."""
    return abs(size[1] - size[0] * original[1] / original[0]) <= 1
