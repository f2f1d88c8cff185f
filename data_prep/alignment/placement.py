"""Whether landmarks of a face's shape also lie where the faces are, judged on a few photos."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from data_prep.alignment.search import (
    BOX_FORMS,
    OFFSETS,
    SCALES,
    UNSCALED,
    SearchedPhoto,
    search_photo,
)
from face_io.pixels.unreadable import UnreadableImages
from face_io.text.landmarks import Hint

_SAMPLED_PHOTOS = 32
_FEWEST_FOR_POSITIONS = 5
_FEWEST_FOR_SEARCH = 10
_CONFIRMING_SHARE = 0.4  # The test for a face misses many, so this share of photos is enough.
# Nearer than this, in units of a face's side, a place is as good as the one written. Detectors
# differ much more in their boxes than in their points.
_TOLERANCE_OF_POINTS = 0.15
_TOLERANCE_OF_BOXES = 0.3
# Places of a face's centre, as shares of the photo's width and height.
_END_OF_TOP_LEFT = 0.35
_START_OF_BOTTOM_RIGHT = 0.68
_RIGHT_OF_MIDDLE = 0.58
_NEARLY_ALL = 0.8


def lies_in(point: np.ndarray, photo_shape: Sequence[int]) -> bool:
    """Whether the point (x, y) is in a photo of this height and width."""
    x, y = point
    return bool(0 <= x < photo_shape[1] and 0 <= y < photo_shape[0])


def are_confirmed(root: Path, hints: Mapping[str, Hint]) -> bool:
    """Whether the photos under `root` show faces where these hints say.

    False is no proof of a fault, since the photos may be dark or show profiles.
    """
    return _show_faces_as_written(_search_sample(root, hints))


def placement_problem(root: Path, hints: Mapping[str, Hint]) -> str:
    """What is wrong with the places of these faces and how to mend it, or "" if nothing shows.

    Each hint has points or a box. They are given by the photos' paths under `root`.
    """
    photos = _search_sample(root, hints)
    return _outside_the_photos(photos) or _seen_elsewhere(photos) or _oddly_framed(photos)


def _search_sample(root: Path, hints: Mapping[str, Hint]) -> list[SearchedPhoto]:
    unreadable = UnreadableImages()  # The job itself reports these.
    photos = []
    for path, hint in hints.items():
        file = unreadable.read(root, path, gray=True)
        if file is not None:
            photos.append(search_photo(path, file.image, hint))
        if len(photos) == _SAMPLED_PHOTOS:
            break
    return photos


def _show_faces_as_written(photos: Sequence[SearchedPhoto]) -> bool:
    confirming = sum(photo.at_scales[UNSCALED] for photo in photos)
    return bool(confirming > _CONFIRMING_SHARE * len(photos))


def _have_mostly_boxes(photos: Sequence[SearchedPhoto]) -> bool:
    without_points = sum(photo.hint.most_points() is None for photo in photos)
    return without_points > len(photos) / 2


def _outside_the_photos(photos: Sequence[SearchedPhoto]) -> str:
    outside = [one for one in photos if not lies_in(one.centre, (one.height, one.width))]
    if len(outside) <= len(photos) / 2:
        return ""
    example = outside[0]
    x, y = example.centre
    remedy = "Give them in the pixels of these photos"
    if _could_be_corners(photos):
        remedy += ", and a box as x, y, width and height, not as two corners"
    return (
        f"most faces would lie outside. {example.path} is {example.width} wide and "
        f"{example.height} high, and its face is put at x {x:.0f}, y {y:.0f}. {remedy}"
    )


def _seen_elsewhere(sample: Sequence[SearchedPhoto]) -> str:
    """Only faces that are seen at another place count, so featureless photos refuse nothing."""
    photos = list({photo.checksum: photo for photo in sample}.values())  # Copies count once.
    if len(photos) < _FEWEST_FOR_SEARCH:
        return ""
    are_boxes = _have_mostly_boxes(sample)

    # Each of these holds the share of the photos that show a face at each place.
    by_scale = np.mean([photo.at_scales for photo in photos], axis=0)
    by_offset = np.mean([photo.at_offsets for photo in photos], axis=0)
    by_form = np.mean([photo.in_forms for photo in photos], axis=0)

    tolerance = _TOLERANCE_OF_BOXES if are_boxes else _TOLERANCE_OF_POINTS
    is_near_scale = np.median([photo.moves_by_scale for photo in photos], axis=0) <= tolerance
    is_near_offset = np.abs(OFFSETS) <= tolerance
    as_written = max(by_scale[is_near_scale].max(), by_offset[is_near_offset].max())

    if are_boxes and _is_clearly_more(by_form.max(), as_written):
        form = list(BOX_FORMS)[by_form.argmax()]
        return f"the boxes seem to be given {form}. Give x, y, width and height"
    if _is_clearly_more(max(by_scale.max(), by_offset.max()), as_written):
        return _wrong_scale_or_offset(by_scale, by_offset)
    return ""


def _is_clearly_more(share: float, than: float) -> bool:
    """Compare the shares of the photos that show a face at one place and at another."""
    return share >= 0.5 and share >= 2 * than


def _wrong_scale_or_offset(by_scale: np.ndarray, by_offset: np.ndarray) -> str:
    # Where the faces are all in one place, both fit. A wrong scale is the commoner mistake.
    if by_scale.max() >= 0.8 * by_offset.max():
        scale = np.median(SCALES[by_scale == by_scale.max()])
        return (
            f"the faces lie at about {scale:.2g} times these coordinates. Were they made for "
            "photos of another size? Give them in the pixels of these"
        )
    return (
        "the faces all lie to one side of them. Count from the top left corner of these "
        "photos, and give a box as the x and y of its top left corner, its width and its height"
    )


def _oddly_framed(photos: Sequence[SearchedPhoto]) -> str:
    """Photographers do not keep every face to one side, or in one corner."""
    if len(photos) < _FEWEST_FOR_POSITIONS or _show_faces_as_written(photos):
        return ""
    places = np.array([photo.centre / (photo.width, photo.height) for photo in photos])
    if _could_be_corners(photos) and np.median(places[:, 0]) > _RIGHT_OF_MIDDLE:
        return "the boxes seem to be given as two corners. Give x, y, width and height"
    if (places < _END_OF_TOP_LEFT).all(1).mean() >= _NEARLY_ALL:
        return _all_in_a_corner("top left", made_for="smaller")
    if (places > _START_OF_BOTTOM_RIGHT).all(1).mean() >= _NEARLY_ALL:
        return _all_in_a_corner("bottom right", made_for="larger")
    return ""


def _all_in_a_corner(corner: str, made_for: str) -> str:
    return (
        f"they put nearly every face in the {corner} corner. Were they made for {made_for} "
        "photos? Give them in the pixels of these"
    )


def _could_be_corners(photos: Sequence[SearchedPhoto]) -> bool:
    """Whether the boxes are valid as two corners too, and would then be clearly smaller."""
    if not _have_mostly_boxes(photos):
        return False
    boxes = np.array([photo.hint.box for photo in photos if photo.hint.box is not None])
    sides_as_corners = 1 - boxes[:, :2] / boxes[:, 2:]  # As shares of the sides as written.
    is_valid = (sides_as_corners > 0).all(1)
    return bool(is_valid.mean() >= 0.9 and np.median(sides_as_corners) < 0.8)
