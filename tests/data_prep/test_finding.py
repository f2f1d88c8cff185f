"""find_faces and cut_face: on drawn blocks, whose places are known, and with the real detectors."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import skimage.data

from data_prep.detection import yunet
from data_prep.detection.faces import BADLY_FOUND, BLURRED, TOO_SMALL, FoundFace
from data_prep.detection.finding import cut_face, find_faces
from data_prep.detection.net_pool import NetPool
from data_prep.detection.quality import problem_of
from face_io.errors import ArgumentError, InputError, MissingFile
from face_io.pixels import images
from face_io.pixels.opencv import cv2
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from facecaffe.recognition.detection import make_detector
from tests.support.block_faces import BlockDetector, points_of, scene


def found_in(size, *faces, min_size=None):
    return find_faces(Photo(scene(size, *faces), "scene"), BlockDetector(), min_size)


def assert_are(found, *faces):
    assert len(found) == len(faces)
    for one, face in zip(found, faces):
        assert np.abs(one.points - points_of(*face)).max() < 0.06 * face[1], face
        assert abs(one.centre - face[0]) < 0.06 * face[1]
        assert one.side == pytest.approx(face[1], rel=0.1)


@pytest.mark.parametrize("roll", [0, 30, -45, 90, -90, 180, 150])
def test_faces_any_way_up_are_given_in_the_stored_photos_pixels(roll):
    faces = [(200 + 140j, 90, roll), (70 + 60j, 40, roll)]
    assert_are(found_in((300, 420), *faces), *faces)


def test_a_face_that_is_upside_down_among_upright_ones_is_not_cut_upside_down():
    faces = [(200 + 150j, 100), (60 + 60j, 70), (350 + 250j, 40, 180)]
    assert_are(found_in((300, 420), *faces), *faces)


def test_an_upright_portrait_takes_one_pass_on_a_reduced_copy():
    detector = BlockDetector()
    find_faces(Photo(scene((250, 250), (125 + 125j, 100)), "portrait"), detector)
    assert detector.sizes == [(160, 160)]


def test_the_main_face_is_chosen_by_size_and_by_place():
    subject = (200 + 300j, 190)
    assert_are(found_in((600, 800), (430 + 300j, 32), subject)[:1], subject)
    central = (125 + 125j, 70)
    assert_are(found_in((250, 250), (205 + 45j, 80), central)[:1], central)


def test_a_face_that_fills_the_frame_is_found():
    face = (450 + 450j, 800)
    assert_are(found_in((900, 900), face), face)


def test_a_panorama_goes_in_tiles_and_gives_each_face_once():
    faces = [(x + 100j, 150 if x % 800 == 0 else 60) for x in range(200, 4000, 200)]
    detector = BlockDetector()
    found = find_faces(Photo(scene((200, 4100), *faces), "panorama"), detector)
    assert_are(sorted(found, key=lambda face: face.box[0]), *faces)
    assert max(width for _, width in detector.sizes) <= 1280


def test_a_crowd_is_swept_more_finely_and_min_size_says_how_finely():
    near = [(x + 50j, 24) for x in (50, 150, 250)]
    far = (150 + 150j, 15)
    assert len(found_in((200, 300), *near, far)) == 4
    large = (60 + 60j, 90)
    assert len(found_in((200, 300), large, far)) == 1
    assert [face.problem for face in found_in((200, 300), large, far, min_size=12)] == [
        None,
        TOO_SMALL,
    ]
    assert len(found_in((200, 300), large, (200 + 100j, 50), min_size=60)) == 1


@pytest.mark.parametrize("size", [(1, 1), (2, 3000), (40, 40)])
def test_an_empty_picture_of_any_shape_has_no_face(size):
    assert found_in(size) == []


def test_faces_that_cannot_be_judged_say_why():
    sharp = scene((200, 200), (100 + 100j, 200))
    face = FoundFace(np.array([40, 40, 120, 120]), points_of(100 + 100j, 120), 0.93)

    def problem(image, **changes):
        return problem_of(Photo(image, "photo"), face._replace(**changes))

    assert problem(sharp) is None
    assert problem(cv2.GaussianBlur(sharp, (0, 0), 7)) == BLURRED
    assert problem(sharp // 30) == BLURRED
    assert problem(sharp[:, :110]) == BADLY_FOUND
    assert problem(sharp, points=face.points[[3, 1, 2, 0, 4]]) == BADLY_FOUND
    assert problem(sharp, confidence=0.85) == BADLY_FOUND


@pytest.mark.parametrize(("side", "scale"), [(100, 1), (700, 1 / 8)])
def test_a_face_is_cut_from_enough_pixels_and_no_more(side, scale):
    image = scene((800, 800), (400 + 400j, side))
    photo = Photo.from_content(images.encode_image(image, lossless=False), "photo")
    points = points_of(400 + 400j, side)
    whole = geometry.warp(image, geometry.fit(points), (112, 96))
    assert np.abs(cut_face(photo, points, (112, 96)) - whole.astype(int)).mean() < 15
    assert photo.at_least(0.01).scale == scale  # A decoding that it holds already.


@pytest.mark.parametrize("shift", [150 + 90j, -40 - 30j, 380 + 280j, 9000j])
def test_a_warp_that_reads_only_its_blocks_equals_one_of_the_whole_image(shift):
    image = np.random.default_rng(0).integers(0, 256, (301, 403, 3), np.uint8)
    to_image = geometry.Similarity(2.8 + 1j, shift)
    blocks = images.resize(image[:300, :402], (100, 134))
    expected = geometry.warp(blocks, geometry.scaling(1 / 3).after(to_image), (30, 20))
    assert np.abs(geometry.warp(image, to_image, (30, 20)) - expected.astype(int)).max() <= 1


def test_a_pool_loads_a_net_only_when_all_are_lent():
    pool = NetPool(object)
    with pool.borrowed() as first, pool.borrowed() as second:
        assert first is not second
    with pool.borrowed() as again:
        assert again in (first, second)


def test_a_missing_or_damaged_detector_is_refused_with_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("FACECAFFE_MODELS", str(tmp_path / "none"))
    with pytest.raises(MissingFile, match="download"):
        make_detector()
    for name in "yunet", "mtcnn":
        (tmp_path / name).mkdir()
        with pytest.raises((MissingFile, InputError), match=f"is missing.*download.*{name}"):
            make_detector(tmp_path / name)
    (tmp_path / "yunet" / yunet.MODEL_FILE).write_text("<html>")
    with pytest.raises(InputError, match=r"is damaged.*download"):
        make_detector(tmp_path / "yunet")
    with pytest.raises(InputError, match="holds no detector"):
        make_detector(tmp_path)
    with pytest.raises(ArgumentError, match="not both"):
        make_detector(Path("yunet"), tmp_path)


@pytest.fixture(scope="module")
def portrait(real_data):
    return images.read_image(min(real_data.glob("lfw/original_fold1/*/*.jpg")))


@pytest.mark.parametrize("name", ["yunet", "mtcnn"])
def test_the_real_detectors_find_a_turned_face_and_none_in_gravel(
    real_data, portrait, tmp_path, name
):
    shutil.copytree(real_data / "models" / name, tmp_path / "mine")
    detector = pickle.loads(pickle.dumps(make_detector(tmp_path / "mine")))
    assert detector.description.lower().startswith(name)
    upright = find_faces(Photo(portrait, "upright"), detector)[0]
    assert upright.problem is None
    assert abs(upright.centre - (125 + 125j)) < 15
    for turns in 1, 2:
        turned = find_faces(Photo(np.rot90(portrait, turns).copy(), "turned"), detector)[0]
        back = geometry.centred(1j**turns, portrait.shape, portrait.shape)
        assert np.abs(turned.moved(back).points - upright.points).max() < 8
    gravel = images.with_channels(skimage.data.gravel()[:300, :300, None], 3)
    assert find_faces(Photo(gravel, "gravel"), detector) == []


def test_threads_share_yunet_quietly_and_leave_opencv_as_it_was(real_data, portrait, capfd):
    threads = cv2.getNumThreads()
    detector = make_detector(real_data / "models/yunet")
    crops = [portrait[:, start:].copy() for start in range(0, 60, 5)]
    alone = [detector.detect(crop)[0].points for crop in crops]
    with ThreadPoolExecutor(4) as pool:
        together = [faces[0].points for faces in pool.map(detector.detect, crops)]
    assert np.array_equal(together, alone)
    assert cv2.getNumThreads() == threads
    assert capfd.readouterr() == ("", "")
