"""Public sets in the layouts in which they are published."""

import base64
import json

import numpy as np
import pytest
import scipy.io

import facecaffe
from data_prep.importers.entries import ImportedFace, Skip
from data_prep.importers.imdb_wiki import read_imdb_wiki
from data_prep.importers.megaface import read_megaface
from data_prep.importers.ms_celeb import read_ms_celeb
from face_io.lists.folders import scan_images
from face_io.lists.list_files import read_list
from face_io.pixels.images import encode_image, read_image


def jpeg(height, width, value=90):
    return encode_image(np.full((height, width, 3), value, np.uint8), lossless=False)


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def test_each_layout_of_ms_celeb(tmp_path):
    images = [jpeg(8, 8, value) for value in (10, 60, 110, 160)]
    data = [base64.b64encode(image).decode() for image in images]
    rows = [
        ["m.01", "4", "http://a", "http://b", "FaceId-1", "AAAA", data[0]],
        ["m.02", "Dev Set", "http://a", "FaceId-0", "AAAA", data[1]],
        ["m.03", "Thumb Nail", "17", "http://a", "http://b", data[2]],
        ["m.04/9-FaceId-2.jpg", data[3], "m.04", "9", "http://a"],
        ["m.05", "Name Only"],
    ]
    (tmp_path / "a.tsv").write_text("".join("\t".join(row) + "\r\n" for row in rows))
    *faces, skip = read_ms_celeb([tmp_path / "a.tsv"], tmp_path / "out", False).entries
    assert faces == [
        ImportedFace("m.01/4-FaceId-1.jpg", "m.01", [""]),
        ImportedFace("m.02/FaceId-0.jpg", "m.02", ["Dev Set"]),
        ImportedFace("m.03/17.jpg", "m.03", ["Thumb Nail"]),
        ImportedFace("m.04/9-FaceId-2.jpg", "m.04", [""]),
    ]
    assert [(tmp_path / "out" / face.path).read_bytes() for face in faces] == images
    assert isinstance(skip, Skip)
    assert skip.what.endswith("line 5")


@pytest.mark.parametrize(
    ("sizes", "boxes"),
    [
        (
            [(300, 400), (900, 700), (900, 1200)],
            [[10, 20, 50, 50], [5, 5, 200, 200], [700, 0, 400, 400]],
        ),
        (
            [(90, 90), (360, 360), (450, 450)],
            [[20, 20, 50, 50], [80, 80, 200, 200], [100, 100, 250, 250]],
        ),
    ],
    ids=["full photos", "crops, one of them shrunk"],
)
def test_imdb_wikis_boxes_suit_the_images_that_are_there(tmp_path, sizes, boxes):
    def cells(values):
        array = np.empty((1, len(values)), object)
        array[0, :] = list(values)
        return array

    paths = [f"07/{n}.jpg" for n in range(3)]
    for path, size in zip(paths, sizes):
        put(tmp_path / path, jpeg(*size))
    locations = [[11, 21, 60, 70], [6, 6, 205, 205], [701, 1, 1100, 400]]
    struct = {
        "full_path": cells(paths),
        "name": cells(["A", "B", "C"]),
        "gender": [0.0, 1, 1],
        "face_score": [3.0] * 3,
        "second_face_score": [np.nan] * 3,
        "face_location": cells([np.array([one], float) for one in locations]),
        "dob": [715000] * 3,
        "photo_taken": [2000] * 3,
    }
    scipy.io.savemat(tmp_path / "imdb.mat", {"imdb": struct})
    faces = list(read_imdb_wiki(tmp_path / "imdb.mat", 1).entries)
    assert np.allclose([face.values[3:] for face in faces], boxes)


def test_facescrubs_photos_without_an_ending_or_with_a_wrong_one(tmp_path):
    root = tmp_path / "photos"
    paths = ["A Jr./A Jr._1", "A Jr./A Jr._2.png", "B C/B C_3", "B C/B C_4.JPG"]
    box = {"x": 10, "y": 10, "width": 40, "height": 40}
    for path in paths:
        put(root / path, jpeg(60, 60))
        put(root / f"{path}.json", json.dumps({"bounding_box": box}).encode())
    put(root / "B C/README", b"Not an image")
    facecaffe.import_faces("megaface", root, out=tmp_path / "out")
    listing = read_list(tmp_path / "out/list.txt", root)
    assert listing.people_by_path() == {path: path.partition("/")[0] for path in paths}
    facecaffe.align_faces(root, tmp_path / "aligned", landmarks=tmp_path / "out/faces.csv")
    assert scan_images(tmp_path / "aligned")[0] == paths
    assert read_image(tmp_path / "aligned" / paths[0])[60, 48].tolist() == [90] * 3


def test_megafaces_batches_are_not_people(tmp_path):
    accounts = ["10011@N00", "10022@N05", "20033@N00"]
    for account in accounts:
        put(tmp_path / account[:3] / account / "5_0.jpg", jpeg(8, 8))
    assert [face.person for face in read_megaface(tmp_path).entries] == accounts
