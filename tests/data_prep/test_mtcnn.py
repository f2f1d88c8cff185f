"""MTCNN's logic, with stand-ins for its nets whose answers are easy to follow."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pytest

from data_prep.detection import boxes, pyramid
from data_prep.detection.mtcnn import Mtcnn, describe_models
from face_io import calls
from face_io.errors import InputError
from face_io.pixels.images import read_image, resize
from facecaffe.recognition.runtimes.for_detectors import detector_runtime
from tests.support.checks import assert_close

RED = (0, 0, 255)
# Five x and then five y, as shares of a box. In a box of 12 pixels, they are whole pixels.
LANDMARK_SHARES = np.array([3, 9, 6, 4, 8, 3, 3, 6, 9, 9]) / 12


@dataclass
class StandIns:
    """A runtime whose P-Net sees a face in each window that starts with a red pixel.

    The later nets give the same answer for every crop. `inputs` has each net's last input.
    """

    p_offsets: tuple = (0, 0, 0, 0)
    r_offsets: tuple = (0, 0, 0, 0)
    o_offsets: tuple = (0, 0, 0, 0)
    p_score: float = 0.9
    r_score: float = 0.9
    o_score: float = 0.9
    l_places: tuple = ((0.5, 0.5),) * 5
    inputs: dict = field(default_factory=dict)
    uses_gpu = False

    def load(self, definition, weights, preprocessing, free_size):
        return StandInNet(self, weights.stem, preprocessing)

    def det1(self, data):
        is_red = (data[:, 0] > 0.99) & (data[:, 2] < -0.99)
        score = self.p_score * is_red[:, :-10:2, :-10:2]
        offsets = np.multiply.outer(self.p_offsets, np.ones_like(score)).swapaxes(0, 1)
        return {"prob1": np.stack([1 - score, score], 1), "conv4-2": offsets}

    def det2(self, data):
        answers = {"prob1": [1 - self.r_score, self.r_score], "conv5-2": self.r_offsets}
        return for_each_crop(data, answers)

    def det3(self, data):
        answers = {"prob1": [1 - self.o_score, self.o_score], "conv6-2": self.o_offsets}
        return for_each_crop(data, {**answers, "conv6-3": LANDMARK_SHARES})

    def det4(self, data):
        return for_each_crop(data, {f"fc5_{n}": xy for n, xy in enumerate(self.l_places, 1)})


def for_each_crop(data, answers):
    return {name: np.tile(answer, (len(data), 1)) for name, answer in answers.items()}


@dataclass
class StandInNet:
    answers: StandIns
    name: str
    preprocessing: object
    runtime = "stand-ins"

    def run(self, images):
        data = np.zeros(images.transpose(0, 3, 1, 2).shape, np.float32)
        self.preprocessing.apply(images, data)
        self.answers.inputs[self.name] = data
        return getattr(self.answers, self.name)(data)


def model_folder(folder, nets=3):
    for number in range(1, nets + 1):
        (folder / f"det{number}.caffemodel").write_text(str(number))
        (folder / f"det{number}.prototxt").touch()
    return folder


def strip(*corners, width=60):
    """A photo so low that its pyramid has one level, with a red pixel at each x and y."""
    photo = np.zeros((16, width, 3), np.uint8)
    for x, y in corners:
        photo[y, x] = RED
    return photo


def detect(folder, photos, runtime, nets=3, min_size=12):
    return Mtcnn(model_folder(folder, nets), runtime, min_size).detect(photos)


@pytest.mark.parametrize(
    ("answers", "box"),
    [
        ({}, [20, 2, 31, 13]),
        ({"p_offsets": (0.5, 0, 0.5, 0)}, [25, 2, 36, 13]),  # Half of 11 pixels, cut off.
        ({"r_offsets": (0, 0.25, 0, 0.25)}, [20, 5, 31, 16]),  # A quarter of 12.
        ({"r_offsets": (0, 0, 0.5, 0)}, [20, -1, 37, 16]),  # It is made square again.
        ({"o_offsets": (0.25, 0, 0, 0)}, [23, 2, 31, 13]),  # The last box need not be.
    ],
)
def test_each_net_corrects_the_box(tmp_path, answers, box):
    (faces,) = detect(tmp_path, [strip((20, 2))], StandIns(**answers))
    assert faces.boxes.tolist() == [box]


@pytest.mark.parametrize(("name", "least"), [("p_score", 0.6), ("r_score", 0.7), ("o_score", 0.7)])
def test_each_net_has_the_authors_threshold(tmp_path, name, least):
    for score, count in [(least - 0.01, 0), (least + 0.01, 1)]:
        (faces,) = detect(tmp_path, [strip((20, 2))], StandIns(**{name: score}), nets=4)
        assert faces.landmarks.shape == (count, 5, 2)


def test_landmarks_lie_in_the_box_that_o_net_was_shown(tmp_path):
    (faces,) = detect(tmp_path, [strip((20, 2))], StandIns(o_offsets=(0.25, 0, 0, 0)))
    expected = [[22, 4], [28, 4], [25, 7], [23, 10], [27, 10]]
    assert faces.landmarks[0] == pytest.approx(np.array(expected))


def test_l_net_moves_each_landmark_but_not_too_far(tmp_path):
    photos = [strip((20, 2))]
    (before,) = detect(tmp_path, photos, StandIns())
    places = [(0.75, 0.5), (0.5, 0.25), (0.5, 0.5), (0.9, 0.75), (0.75, 0.1)]
    (after,) = detect(tmp_path, photos, StandIns(l_places=places), nets=4)
    moves = [[1, 0], [0, -1], [0, 0], [0, 0], [0, 0]]  # A patch's side is 4 pixels.
    assert (after.landmarks - before.landmarks)[0] == pytest.approx(np.array(moves))


def test_l_net_gets_the_five_patches_in_order_and_in_rgb(tmp_path):
    photo = strip((20, 2))
    for number, (x, y) in enumerate([(22, 4), (28, 4), (25, 7), (23, 10), (27, 10)]):
        photo[y - 1 : y + 2, x - 1 : x + 2] = 10 * number + np.array([3, 2, 1])
    runtime = StandIns()
    detect(tmp_path, [photo], runtime, nets=4)
    middles = runtime.inputs["det4"][0, :, 10, 10] * 128 + 127.5
    assert middles.tolist() == [1, 2, 3, 11, 12, 13, 21, 22, 23, 31, 32, 33, 41, 42, 43]


def test_photos_share_sheets_and_batches_but_keep_their_own_faces(tmp_path):
    many = [(x, 0) for x in range(0, 980, 14)]  # More than fit one of R-Net's batches.
    corners = [[(4, 2)], [], many, [(2, 4), (40, 0)]]
    photos = [strip(*own, width=width) for own, width in zip(corners, [31, 60, 1000, 57])]
    found = detect(tmp_path, [*photos, strip()[:5]], StandIns())
    assert [sorted(map(tuple, faces.boxes[:, :2])) for faces in found] == [*corners, []]


def test_a_face_in_a_smaller_level_is_scaled_back(tmp_path):
    doubled = strip((20, 2)).repeat(2, 0).repeat(2, 1)
    (faces,) = detect(tmp_path, [doubled], StandIns(), min_size=24)
    assert faces.boxes.tolist() == [[41, 5, 63, 27]]


def test_neighbouring_windows_give_one_face(tmp_path):
    (faces,) = detect(tmp_path, [strip((20, 2), (22, 2), (40, 2))], StandIns())
    assert len(faces.boxes) == 2


def test_the_last_boxes_are_compared_by_the_smaller_ones_area(tmp_path):
    """Widened to 84 pixels, these two share 0.76 of each, but only 0.62 of their union."""
    (faces,) = detect(tmp_path, [strip((2, 2), (22, 2))], StandIns(o_offsets=(-3, 0, 3, 0)))
    assert len(faces.boxes) == 1


def test_the_models_are_told_apart_and_must_all_be_there(tmp_path):
    three = describe_models(model_folder(tmp_path))
    four = describe_models(model_folder(tmp_path, nets=4))
    assert three == "MTCNN a665a459 without L-Net"  # The SHA-256 of "123" starts so.
    assert four == "MTCNN 03ac6742 with L-Net"
    (tmp_path / "det4.prototxt").unlink()
    with pytest.raises(InputError, match=r"det4\.prototxt is missing"):
        describe_models(tmp_path)


def test_suppression_by_the_union_and_by_the_smaller_box():
    large, inside, shifted, apart = [1, 1, 20, 20], [5, 5, 9, 9], [3, 1, 22, 20], [41, 1, 60, 20]
    found = np.array([large, inside, shifted, apart], float)
    scores = np.array([0.8, 0.7, 0.6, 0.9])
    assert boxes.overlaps(found, found[0]) == pytest.approx([1, 25 / 400, 18 / 22, 0])
    assert boxes.suppress(found, scores, 0.7).tolist() == [3, 0, 1]
    assert boxes.suppress(found, scores, 0.85).tolist() == [3, 0, 1, 2]
    assert boxes.suppress_nested(found, scores, 0.7).tolist() == [3, 0]


def test_a_crop_is_black_beyond_each_border():
    photo = np.random.default_rng(0).integers(1, 256, (6, 8, 3), np.uint8)
    framed = np.pad(photo, ((10, 10), (10, 10), (0, 0)))
    corners = [(2, 1), (-2, -1), (6, 4), (-6, 0), (9, 7)]  # In pixels from 0.
    squares = np.array([[x + 1, y + 1, x + 4, y + 4] for x, y in corners])
    expected = [framed[y + 10 : y + 14, x + 10 : x + 14] for x, y in corners]
    assert np.array_equal(boxes.crops(photo, squares, 4), expected)


def test_every_level_is_on_a_sheet_once_where_p_nets_windows_start():
    random = np.random.default_rng(0)
    sizes = [(250, 250), (901, 333), (47, 1200), (19, 300), (401, 399), (611, 620)]
    photos = [random.integers(256, size=(*size, 3), dtype=np.uint8) for size in sizes]
    levels = pyramid.levels(photos, 20, 0.709)
    first_photo = [level.height for level in levels if level.photo == 0]
    assert first_photo == [150, 107, 76, 54, 38, 27, 20, 14]

    seen = []
    for image, contents in pyramid.sheets(photos, levels):
        for placed in contents:
            level = placed.level
            rows, columns = placed.cells()
            covered = image[2 * rows.start : 2 * rows.stop + 10]
            covered = covered[:, 2 * columns.start : 2 * columns.stop + 10]
            scaled = resize(photos[level.photo], (level.height, level.width))
            to_even_sides = [(0, level.height % 2), (0, level.width % 2), (0, 0)]
            assert np.array_equal(covered, np.pad(scaled, to_even_sides, "edge"))
            seen.append(level)
    assert sorted(seen) == sorted(levels)


def test_p_net_sees_a_large_photo_in_tiles_and_misses_no_window_at_their_seams(tmp_path):
    corners = [(0, 0), (500, 100), (502, 200), (100, 500), (200, 502), (1004, 1004), (1088, 1008)]
    photo = np.zeros((1020, 1100, 3), np.uint8)
    for x, y in corners:
        photo[y, x] = RED
    shapes = set()

    class Watched(StandIns):
        def det1(self, data):
            shapes.update(data.shape[2:])
            return super().det1(data)

    (faces,) = detect(tmp_path, [photo], Watched())
    assert sorted(map(tuple, faces.boxes[:, :2])) == sorted(corners)
    assert shapes <= set(range(32, 513, 32))


def test_the_real_nets_agree_across_runtimes_threads_and_pickles(real_data):
    folder = real_data / "models/mtcnn"
    photos = [read_image(path) for path in sorted(real_data.glob("lfw/original_fold1/A*/*"))[:4]]
    with calls.entered(in_python=True, shows_progress=False):
        expected = Mtcnn(folder, detector_runtime(None, "pycaffe"), 40).detect(photos)
        compiled = pickle.loads(pickle.dumps(Mtcnn(folder, detector_runtime(None, None), 40)))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda photo: compiled.detect([photo])[0], photos))
    assert compiled.runtime == "openvino"
    assert_close([faces.landmarks for faces in found], [faces.landmarks for faces in expected])
