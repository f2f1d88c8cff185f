"""Landmark files against the template and the photos: ruinous ones fail, and odd ones pass."""

import numpy as np
import pytest

from data_prep.alignment.given import fits_photo, read_hints
from face_io.errors import InputError
from face_io.pixels.images import encode_image
from face_io.pixels.opencv import cv2
from face_io.placing import geometry
from face_io.text.landmarks import Hint, Hints

COUNT = 30
PATHS = [f"p/{n:02}.png" for n in range(COUNT)]


def draw(root, turn=1, blank=False):
    """Photos of 240x320, each with dark eyes and a mouth. Returns their points and boxes."""
    random = np.random.default_rng(3)
    (root / "p").mkdir()
    points, boxes = [], []
    for path in PATHS:
        factor = random.uniform(0.7, 0.9)
        centre = complex(random.uniform(120, 200), random.uniform(90, 140))
        face = (geometry.TEMPLATE - geometry.BOX_CENTRE) * factor * turn + centre
        photo = np.full((240, 320, 1), 170, np.uint8)
        if not blank:
            for spot in (*face[:2], face[3:].mean()):
                cv2.circle(photo, (round(spot.real), round(spot.imag)), 5, 40, -1)
        (root / path).write_bytes(encode_image(photo, lossless=True))
        side = geometry.BOX_SIDE * factor
        points.append(np.column_stack([face.real, face.imag]).ravel())
        boxes.append([centre.real - side / 2, centre.imag - side / 2, side, side])
    return np.array(points), np.array(boxes)


def check(root, rows):
    lines = [" ".join([path, *map(str, row)]) for path, row in zip(PATHS, rows)]
    (root / "marks").write_text("\n".join(lines))
    return read_hints(root / "marks", root, PATHS)


def corners(boxes):
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


MISTAKES = {
    "box first": (lambda p, b: np.hstack([b, p]), "with the box first"),
    "nose first": (lambda p, b: p[:, [4, 5, 0, 1, 2, 3, 6, 7, 8, 9]], "with the nose first"),
    "nose first of three": (lambda p, b: p[:, [4, 5, 0, 1, 2, 3]], "out of order"),
    "mouth first": (lambda p, b: p[:, [8, 9, 6, 7, 4, 5, 2, 3, 0, 1]], "out of order"),
    "round the face": (lambda p, b: p[:, [0, 1, 2, 3, 4, 5, 8, 9, 6, 7]], "shape of a face"),
    "y before x": (lambda p, b: p[:, np.arange(10) ^ 1], "y before x"),
    "fractions": (lambda p, b: p / 320, "from 0 to 1"),
    "fractions in boxes": (lambda p, b: b / 320, "from 0 to 1"),
    "larger originals": (lambda p, b: p * 3, "would lie outside"),
    "smaller originals": (lambda p, b: p / 4, "about 4.*times|top left corner"),
    "zeros": (lambda p, b: p * 0, "too few values"),
    "flat boxes": (lambda p, b: b * [1, 1, 1, 0.5], "a face's proportions"),
    "narrow boxes": (lambda p, b: b * [1, 1, 0.4, 1], "a face's proportions"),
    "corners": (lambda p, b: corners(b), "two corners"),
}
# Only what the photos show can tell these.
SUBTLE_MISTAKES = {
    "a little smaller": (lambda p, b: p / 1.3, r"about 1\.3 times"),
    "from a crop": (lambda p, b: p - [30, -20] * 5, "to one side"),
    "centres": (lambda p, b: np.hstack([b[:, :2] + b[:, 2:] / 2, b[:, 2:]]), "as a centre"),
    "y before x in boxes": (lambda p, b: b[:, [1, 0, 3, 2]], "y before x"),
}


@pytest.mark.parametrize("name", MISTAKES)
@pytest.mark.parametrize("blank", [False, True])
def test_a_mistake_is_named_whatever_the_photos_show(tmp_path, name, blank):
    mistake, message = MISTAKES[name]
    with pytest.raises(InputError, match=message):
        check(tmp_path, mistake(*draw(tmp_path, blank=blank)))


@pytest.mark.parametrize("name", SUBTLE_MISTAKES)
def test_landmarks_that_miss_the_faces(tmp_path, name):
    mistake, message = SUBTLE_MISTAKES[name]
    with pytest.raises(InputError, match=message):
        check(tmp_path, mistake(*draw(tmp_path)))


@pytest.mark.parametrize(
    ("shift", "message"), [(0, "top left corner.*smaller"), (160, "bottom right corner.*larger")]
)
def test_faces_that_are_all_in_one_corner(tmp_path, shift, message):
    points, _ = draw(tmp_path, blank=True)
    with pytest.raises(InputError, match=message):
        check(tmp_path, points / 3 + np.tile([1.4 * shift, shift], 5))


@pytest.mark.parametrize("blank", [False, True])
def test_sound_files_pass_with_profiles_and_a_few_bad_rows(tmp_path, blank):
    points, boxes = draw(tmp_path, blank=blank)
    profiles = points.copy()
    profiles[:, ::2] = points[:, [4]] + [0, 1, 16, 3, 4]
    spoiled = points.copy()
    spoiled[:4] *= 9
    spoiled[4:8] = spoiled[4:8, ::-1]
    for rows in (points, points[:, :6], np.hstack([points, boxes]), profiles, spoiled):
        assert np.allclose(check(tmp_path, rows).values[:, : rows.shape[1]], rows)
    assert np.allclose(check(tmp_path, boxes).values[:, 10:], boxes)


def test_faces_that_do_lie_on_their_side_pass(tmp_path):
    points, _ = draw(tmp_path, turn=1j)
    assert np.allclose(check(tmp_path, points).values[:, :10], points)


@pytest.mark.parametrize(("sound", "faulty"), [(300, 700), (700, 300)])
def test_the_whole_file_is_judged_and_not_its_first_rows(tmp_path, sound, faulty):
    good, bad = "30 52 66 52 48 72 34 92 63 92", "66 52 30 52 48 72 63 92 34 92"
    rows = [good] * sound + [bad] * faulty
    rows = rows if sound < faulty else rows[::-1]
    paths = [f"{n}.jpg" for n in range(len(rows))]
    (tmp_path / "marks").write_text("\n".join(map(" ".join, zip(paths, rows))))
    if sound < faulty:
        with pytest.raises(InputError, match="left and right swapped"):
            read_hints(tmp_path / "marks", tmp_path, paths)
    else:
        assert len(read_hints(tmp_path / "marks", tmp_path, paths).rows) == 1000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.jp 1 2 30 40\nb.jpg 1 2 30 40", "line 1: "),
        ("1 2 30 40\nb.jpg 1 2 30 40", "line 1: "),
        ("2\nimage_id x_1 y_1 width height\nb.jpg 1 2 30 40", "starts with the count 2"),
        ("file,xmin,ymin,xmax,ymax\nb.jpg,1,2,30,40", "line 1: these columns are a box's corners"),
        ("path,box_x,box_y,box_w,box_h\nb.jpg,1,2,30,40", "too few values"),
    ],
)
def test_a_faulty_start(tmp_path, text, message):
    (tmp_path / "marks").write_text(text)
    with pytest.raises(InputError, match=message):
        read_hints(tmp_path / "marks", tmp_path, ["b.jpg"])


def test_a_photo_without_an_ending(tmp_path):
    (tmp_path / "marks").write_text("A B/A B_7 1 2 30 40\n")
    assert Hints(tmp_path / "marks").get("A B/A B_7").box.tolist() == [1, 2, 30, 40]


def test_one_face_against_its_photo():
    unknown = [np.nan] * 10
    assert fits_photo(Hint(), (50, 100))
    assert fits_photo(Hint([*unknown, 70, -10, 50, 50]), (50, 100, 3))
    assert not fits_photo(Hint([*unknown, 70, -10, 50, 50]), (100, 50, 3))
    assert not fits_photo(Hint([10, 60, 30, 60, *unknown]), (50, 100))


def test_real_landmarks(real_data, tmp_path):
    for root, file in [("lfw/original_fold1", "lfw/lfw_landmark.txt"), ("mtfl", "mtfl/labels.csv")]:
        root = real_data / root
        paths = sorted(path.relative_to(root).as_posix() for path in root.glob("*/*.jpg"))
        hints = read_hints(real_data / file, root, paths)
        lines = [" ".join([p, *map(str, hints.get(p).values[:10] * 0.64)]) for p in paths[:300]]
        (tmp_path / "marks").write_text("\n".join(lines))
        with pytest.raises(InputError, match=r"about 1\.[56] times"):
            read_hints(tmp_path / "marks", root, paths)
