"""IMDB-WIKI (Rothe et al. 2015): imdb.mat or wiki.mat, beside the full photos or the crops."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np
import scipy.io

from data_prep.importers.entries import BOX_COLUMNS, Entries, Entry, ImportedFace, PublicSet, Skip
from face_io.errors import InputError
from face_io.parallel import map_chunks
from face_io.pixels.images import has_proportions
from face_io.pixels.unreadable import UnreadableImages

_DAYS_PER_YEAR = 365.2425  # MATLAB counts days from the year 0.
_OLDEST_AGE = 110
# The "faces only" download adds this share of the box on each side, and pads where the photo
# ends. Its .mat file still has the boxes of the full photos.
_MARGIN = 0.4
_CROP_PER_BOX = 1 + 2 * _MARGIN
_SAMPLED_PHOTOS = 50
_PHOTOS_PER_CHUNK = 64


class _Photo(NamedTuple):
    """What the .mat file says of one photo, under the file's own names."""

    full_path: Any
    name: Any
    gender: Any
    face_score: Any
    second_face_score: Any
    face_location: Any
    dob: Any
    photo_taken: Any

    @property
    def path(self) -> str:
        return "".join(np.ravel(self.full_path))

    @property
    def person(self) -> str:
        return "".join(np.ravel(self.name))

    @property
    def box(self) -> list[float]:
        """The face's x and y from 0, width and height, in pixels of the full photo."""
        x1, y1, x2, y2 = np.ravel(self.face_location).astype(float)
        return [x1 - 1, y1 - 1, x2 - x1 + 1, y2 - y1 + 1]

    @property
    def age(self) -> int | None:
        """The age in years, as if the photo was taken in mid-year. None if that is absurd."""
        age = math.floor(int(self.photo_taken) + 0.5 - int(self.dob) / _DAYS_PER_YEAR)
        return age if 0 <= age <= _OLDEST_AGE else None


def read_imdb_wiki(file: Path, min_score: float) -> PublicSet:
    """Keeps the photos with one clear face. Gender is 0 for female and 1 for male."""
    root = file.parent
    entries = _entries(_read_photos(file), root, min_score)
    return PublicSet(root, ["gender", "age", "face_score", *BOX_COLUMNS], entries)


def _read_photos(file: Path) -> list[_Photo]:
    with open(file, "rb") as opened:
        try:
            content = scipy.io.loadmat(opened)
            struct = content["imdb" if "imdb" in content else "wiki"][0, 0]
            columns = [struct[name].ravel() for name in _Photo._fields]
        except (ValueError, KeyError, IndexError, OSError, scipy.io.matlab.MatReadError) as error:
            raise InputError(
                f"{file} is not IMDB-WIKI's imdb.mat or wiki.mat ({error!r})"
            ) from None
    return [_Photo(*cells) for cells in zip(*columns)]


def _entries(photos: Sequence[_Photo], root: Path, min_score: float) -> Entries:
    are_crops = _are_crops(root, photos)

    def convert(chunk: Sequence[_Photo]) -> list[Entry]:
        return [_entry(photo, root, min_score, are_crops) for photo in chunk]

    for entries in map_chunks(convert, photos, _PHOTOS_PER_CHUNK, "Reading"):
        yield from entries


def _are_crops(root: Path, photos: Sequence[_Photo]) -> bool:
    """The sizes of a sample tell. The download comes in parts, so any folder may be missing."""
    with_face = [photo for photo in photos if math.isfinite(photo.face_score)]
    present = [photo for photo in with_face if (root / photo.path).is_file()]
    step = max(1, len(present) // _SAMPLED_PHOTOS)
    votes = []
    for photo in present[::step]:
        size = _image_size(root, photo.path)
        if size:
            votes.append(_is_crop(size, photo.box))
    return sum(votes) > len(votes) / 2


def _is_crop(size: tuple[int, int], box: Sequence[float]) -> bool:
    """A crop has the box's proportions, and either its size with margins or no room for the box."""
    image_height, image_width = size
    x, y, width, height = box
    if min(width, height) < 1 or not has_proportions(size, (round(height), round(width))):
        return False
    expected_width = width * _CROP_PER_BOX
    tolerance = 3 + expected_width / 50
    if abs(image_width - expected_width) <= tolerance:
        return True
    return x + width / 2 > image_width or y + height / 2 > image_height


def _image_size(root: Path, path: str) -> tuple[int, int] | None:
    """The height and width, or None if the image is unreadable."""
    file = UnreadableImages().read(root, path, gray=True)
    if file is None:
        return None
    height, width, _ = file.image.shape
    return height, width


def _entry(photo: _Photo, root: Path, min_score: float, is_crop: bool) -> Entry:
    reason = _reason_to_skip(photo, root, min_score)
    if reason:
        return Skip(photo.path, reason)
    box = photo.box
    if is_crop:
        size = _image_size(root, photo.path)
        if size is None:
            return Skip(photo.path, "the image is unreadable")
        box = _box_in_crop(*size)
    values = [int(photo.gender), photo.age, photo.face_score, *box]
    return ImportedFace(photo.path, photo.person, values)


def _reason_to_skip(photo: _Photo, root: Path, min_score: float) -> str | None:
    if not math.isfinite(photo.face_score):
        return "no face was found"
    if photo.face_score < min_score:
        return f"the face's score is below {min_score:g}"
    if not math.isnan(photo.second_face_score):
        return "there is a second face"
    if math.isnan(photo.gender):
        return "the gender is unknown"
    if not photo.person:
        return "the name is unknown"
    if not (root / photo.path).is_file():
        return "the image is missing"
    return None


def _box_in_crop(crop_height: int, crop_width: int) -> list[float]:
    """The x, y, width and height of what lies inside a crop's margins."""
    height = crop_height / _CROP_PER_BOX
    width = crop_width / _CROP_PER_BOX
    return [_MARGIN * width, _MARGIN * height, width, height]
