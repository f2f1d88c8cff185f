import numpy as np
import pytest

from data_prep.alignment.aligner import Aligner
from face_io.errors import InputError
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.patches import GRID, patch_named
from face_io.text.landmarks import Hint

# From caffe-face's demo.
X = [105.8306, 147.9323, 121.3533, 106.1169, 144.3622]
Y = [109.8005, 112.5533, 139.1172, 155.6359, 156.3451]
POINTS = np.array([X, Y]).T
FACE = np.random.RandomState(0).randint(0, 255, (112, 96, 3)).astype(np.uint8)


def test_the_fit_is_matlabs():
    found = geometry.fit(POINTS)
    assert found.factor == pytest.approx(1.155223 + 0.052629j, abs=1e-6)
    assert found.shift == pytest.approx(73.4222 + 49.1014j, abs=1e-4)
    assert abs(found.inverse().factor) == pytest.approx(0.864737, abs=1e-6)


@pytest.mark.parametrize(("size", "offset"), [((112, 96), 0), ((112, 112), 8)])
@pytest.mark.parametrize("factor", [1.3 * np.exp(0.5j), 5.2 * np.exp(-2j)])
def test_landmarks_land_on_the_template(size, offset, factor):
    points = factor * (geometry.TEMPLATE - 48 - 56j) + 400 + 350j
    y, x = np.mgrid[:700, :800]
    spot = np.exp(-(np.abs(x + 1j * y - points[0]) ** 2) / (8 * abs(factor) ** 2))
    hint = Hint([*np.column_stack([points.real, points.imag]).ravel(), *[np.nan] * 4])
    face = Aligner(size).align(Photo.of(spot, "spot"), hint)
    y, x = np.mgrid[: size[0], : size[1]]
    found = np.average(x + 1j * y, weights=face.image[..., 0])
    assert found == pytest.approx(geometry.TEMPLATE[0] + offset, abs=0.05)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (400, 200))[..., None]
    assert np.ptp(geometry.warp(stripes, geometry.Similarity(4.1, 20 + 20j), (50, 50))) <= 1


def test_the_eye_patches_are_the_published_slices():
    assert np.array_equal(patch_named("eye").cut(FACE), FACE[37:65, 16:44])
    assert np.array_equal(patch_named("eyes").cut(FACE), FACE[37:65, 16:79])
    wide = np.pad(FACE, ((0, 0), (8, 8), (0, 0)))
    assert np.array_equal(patch_named("eyes").cut(wide), FACE[37:65, 16:79])


def test_an_eye_at_the_border_is_padded_not_shrunk():
    patch = patch_named("eye").cut(FACE[:, 25:], geometry.Similarity(1, -25))
    assert np.array_equal(patch[:, 9:], FACE[37:65, 25:44])
    assert not patch[:, :9].any()


def test_the_grid_has_two_hundred_different_patches():
    assert len({patch.cut(FACE).tobytes() for patch in GRID.values()}) == 200
    assert patch_named("nose-3").cut(FACE).shape == (39, 39, 3)
    assert patch_named("face-1-gray").cut(FACE).shape == (55, 47, 1)
    with pytest.raises(InputError, match="no patch 'ear'"):
        patch_named("ear")
