"""Views of a face, cut from no more of a photo's pixels than they need."""

from __future__ import annotations

import numpy as np

from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.geometry import Similarity

# A view may be enlarged this little from a reduced decoding, which spares many a full one.
_LEAST_PIXELS_PER_PIXEL = 0.75


def cut_view(
    photo: Photo, to_photo: Similarity, size: tuple[int, int], detail: float = 1
) -> np.ndarray:
    """The picture of `size` whose pixel z shows the photo at to_photo(z).

    The photo is decoded finely enough for a picture of `detail` times that size.
    """
    scale = detail * _LEAST_PIXELS_PER_PIXEL / abs(to_photo.factor)
    pixels = photo.at_least(min(scale, 1))
    return geometry.warp(pixels.image, geometry.scaling(pixels.scale).after(to_photo), size)
