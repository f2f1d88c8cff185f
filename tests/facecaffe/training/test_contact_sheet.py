import shutil

import numpy as np
import pytest

import facecaffe
from face_io.pixels import images
from face_io.pixels.images import read_image
from tests.support.tiny_training import held_by_this_process


def test_an_unreadable_image_keeps_its_place_and_is_noted(faces, tmp_path):
    for person in "synthetic0000", "synthetic0001":
        shutil.copytree(faces / person, tmp_path / "few" / person)
    images = sorted(tmp_path.glob("few/*/*"))
    images[1].write_text("no image")
    sheet = facecaffe.contact_sheet(tmp_path / "few", tmp_path / "sheet.png", count=7)
    captions = [row["caption"] for row in sheet.rows()]
    assert captions[:2] == ["0 synthetic0000", "unreadable: 0 synthetic0000"]
    assert captions[6:] == ["1 synthetic0001"]
    assert np.array_equal(sheet.tiles[6].image, read_image(images[6]))
    assert images[1].name in sheet.notes[0]
    assert sheet.path.read_bytes().startswith(b"\x89PNG")


def test_a_keypoint_layers_points_are_drawn_and_its_loaders_end(crowd, tmp_path):
    recipe = facecaffe.make_prototxt("keypoints", data=crowd / "train.h5", out=tmp_path)
    before = held_by_this_process(tmp_path)
    sheet = facecaffe.contact_sheet(recipe.train_val, tmp_path / "sheet.png", count=3)
    assert held_by_this_process(tmp_path) <= before
    assert sheet.images == 3
    for tile in sheet.tiles:
        eye1, eye2, nose, _, _ = tile.points
        assert 0 < eye1[0] < eye2[0] < 36
        assert 0 < eye1[1] < nose[1] < 42


def test_mistakes_are_refused(small_lmdbs, faces, tmp_path):
    out = tmp_path / "sheet.png"
    with pytest.raises(facecaffe.ArgumentError, match="`count` is 1024 at most"):
        facecaffe.contact_sheet(faces, out, count=1025)
    with pytest.raises(facecaffe.InputError, match="`landmarks` goes with a list"):
        facecaffe.contact_sheet(small_lmdbs[0], out, landmarks=faces / "labels.csv")


def test_a_cameras_photo_is_shrunk_with_its_landmarks(tmp_path):
    (tmp_path / "photos/Ann").mkdir(parents=True)
    photo = images.encode_image(np.zeros((1024, 2048, 3), np.uint8), lossless=False)
    (tmp_path / "photos/Ann/1.jpg").write_bytes(photo)
    (tmp_path / "boxes.txt").write_text("Ann/1.jpg 800 400 200 240\n")
    sheet = facecaffe.contact_sheet(
        tmp_path / "photos", tmp_path / "sheet.png", landmarks=tmp_path / "boxes.txt"
    )
    [tile] = sheet.tiles
    assert tile.image.shape == (256, 512, 3)
    assert tile.hint.box.tolist() == [200, 100, 50, 60]
