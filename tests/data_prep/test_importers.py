import base64
import csv
import datetime
import json

import numpy as np
import pytest
import scipy.io

import facecaffe
from face_io.errors import ArgumentError
from face_io.lists.folders import list_folder
from face_io.lists.list_files import read_list
from face_io.pixels.images import encode_image
from face_io.text.landmarks import Hints
from tests.support.checks import assert_refused


def touch(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()


def imported(one_caffe, folder, *arguments):
    """The report, who each path shows, and the table's rows."""
    report = one_caffe.tool("import_faces", *arguments, "--out", "out", cwd=folder).stdout
    listing = read_list(folder / "out/list.txt", folder)
    with open(folder / "out/faces.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return report, {path: listing.names[n] for path, n in zip(listing.paths, listing.labels)}, rows


def ms_celeb_line(person, image):
    return f"{person}\t4\thttp://a\thttp://b\tFaceId-0\tAAAA\t{image}\r\n"


def test_ms_celeb(any_caffe, tmp_path):
    jpeg = encode_image(np.zeros((9, 9, 3), np.uint8), lossless=False)
    image = base64.b64encode(jpeg).decode()
    lines = [
        ms_celeb_line("m.01", image),
        ms_celeb_line("m.01", image),
        ms_celeb_line("../up", image),
        ms_celeb_line("m.02", image[:40]),
        "\n",
    ]
    (tmp_path / "a.tsv").write_text(
        "".join(lines) + f"m.03\t=Zoë\thttp://a\tFaceId-1\tAAAA\t{image}\n"
    )
    report, people, rows = imported(any_caffe, tmp_path, "ms-celeb", "a.tsv")
    assert people == {
        "m.01/4-FaceId-0.jpg": "m.01",
        "m.01/4-FaceId-0-1.jpg": "m.01",
        "m.03/FaceId-1.jpg": "m.03",
    }
    assert list_folder(tmp_path / "out-images").paths == sorted(people)
    assert (tmp_path / "out-images/m.03/FaceId-1.jpg").read_bytes() == jpeg
    assert rows[2]["name"] == "'=Zoë"
    assert report.splitlines() == [
        "out/list.txt: 3 images of 2 people, with paths from out-images",
        "out/faces.csv: a row for each",
        "2 skipped, listed in out/skipped.txt:",
        "  its identifiers cannot be used as file names: 1",
        "  the image is not a whole JPEG in base64: 1",
    ]
    assert (
        "a.tsv, line 4: the image is not a whole JPEG" in (tmp_path / "out/skipped.txt").read_text()
    )


def test_umdfaces_stills_and_frames(any_caffe, tmp_path):
    touch(tmp_path, "stills/ann/1.jpg", "stills/bo/1.jpg", "videos/ann/clip/7.jpg")
    names = [f"P{n}{axis}" for n in range(1, 22) for axis in "XY"]
    header = ",".join(["SUBJECT_ID,FILE,FACE_X,FACE_Y,FACE_WIDTH,FACE_HEIGHT", *names])
    points = ",".join(f"{n},{n}.5" for n in range(1, 22))
    for folder, files in [
        ("stills", ["ann/1.jpg", "bo/1.jpg", "bo/gone.jpg"]),
        ("videos", ["ann/clip/7.jpg"]),
    ]:
        (tmp_path / folder / "u.csv").write_text(
            "\n".join([header, *(f"9,{f},1.5,2,30,40,{points}" for f in files)])
        )
    report, people, _ = imported(any_caffe, tmp_path, "umdfaces", "stills/u.csv", "videos/u.csv")
    assert people == {
        "stills/ann/1.jpg": "ann",
        "stills/bo/1.jpg": "bo",
        "videos/ann/clip/7.jpg": "ann",
    }
    assert "the image is missing: 1\n" in report
    hint = Hints(tmp_path / "out/faces.csv").get("videos/ann/clip/7.jpg")
    assert hint.points().tolist() == [[n, n + 0.5] for n in (8, 11, 15, 18, 20)]
    assert hint.box.tolist() == [1.5, 2, 30, 40]


def test_imdb_wiki(any_caffe, tmp_path):
    def cells(values):
        array = np.empty((1, len(values)), object)
        array[0, :] = list(values)
        return array

    paths = [f"00/{n}.jpg" for n in range(6)]
    nan = np.nan
    touch(tmp_path, *paths)
    struct = {
        "full_path": cells(paths),
        "name": cells(["Zoë B", "Bo", "C", "D", "E", "F"]),
        "gender": [0, 1, nan, 1, 1, 1],
        "face_score": [3, 2, 3, -np.inf, 0.5, 3],
        "second_face_score": [nan] * 5 + [1],
        "face_location": cells([np.array([[11.0, 21, 40, 60]])] * 6),
        "dob": [datetime.date(1980, month, 1).toordinal() + 366 for month in (2, 11, 1, 1, 1, 1)],
        "photo_taken": [2010] * 6,
    }
    scipy.io.savemat(tmp_path / "wiki.mat", {"wiki": struct})
    report, people, rows = imported(any_caffe, tmp_path, "imdb-wiki", "wiki.mat")
    assert people == {"00/0.jpg": "Zoë B", "00/1.jpg": "Bo"}
    assert [(row["gender"], row["age"]) for row in rows] == [("0", "30"), ("1", "29")]
    assert Hints(tmp_path / "out/faces.csv").get("00/0.jpg").box.tolist() == [10, 20, 30, 40]
    for reason in ["gender is unknown", "no face was found", "below 1", "a second face"]:
        assert f"{reason}: 1\n" in report
    assert_refused(
        any_caffe.tool(
            "import_faces", "imdb-wiki", paths[0], "--out", "x", cwd=tmp_path, check=False
        ),
        "is not IMDB-WIKI's",
    )


def test_multi_pie(engine, tmp_path):
    touch(
        tmp_path,
        "s1/05_1/001_01_01_051_07.png",
        "s2/002_03_02_110_19.png",
        "s2/002_04_03_191_00.png",
        "logo.png",
    )
    report, people, rows = imported(engine, tmp_path, "multi-pie", ".")
    assert list(people.values()) == ["001", "002", "002"]
    found = [[row[name] for name in ("yaw", "pose", "illumination", "expression")] for row in rows]
    assert found == [["0", "6", "7", "0"], ["-90", "0", "0", "1"], ["45", "9", "0", "5"]]
    assert "\n1 skipped" in report


def test_facescrub(engine, tmp_path):
    touch(tmp_path, "A B/A B_1.png", "A B/A B_2.jpg")
    marks = {"0": {"x": 9, "y": 2}, "1": {"x": 1, "y": 2}, "2": {"x": 5, "y": 6}}
    (tmp_path / "A B/A B_1.png.json").write_text(json.dumps({"landmarks": marks}))
    _, people, _ = imported(engine, tmp_path, "megaface", ".")
    assert people == {"A B/A B_1.png": "A B", "A B/A B_2.jpg": "A B"}
    assert Hints(tmp_path / "out/faces.csv").get("A B/A B_1.png").points(3).tolist() == [
        [1, 2],
        [9, 2],
        [5, 6],
    ]


@pytest.mark.parametrize(
    ("format", "path", "row"),
    [
        ("cmu-faces", "at33/at33_up_sad_open_2.pgm", "at33,up,sad,open"),
        ("yale-b", "yaleB01/yaleB01_P00A-005E+10.pgm", "yaleB01,-5,10"),
        ("cfp", "Images/007/profile/01.jpg", "007,profile"),
    ],
)
def test_labels_in_file_names(tmp_path, format, path, row):
    touch(tmp_path / "set", path, "logo.png")
    result = facecaffe.import_faces(format, tmp_path / "set", out=tmp_path / "out")
    header, *rows = result.table.read_text().splitlines()
    assert header.split(",") == ["path", "person", *result.columns]
    assert rows == [f"{path},{row}"]
    assert result.skipped == {f"not named as in {format}": 1}
    assert result.skipped_list.read_text() == f"logo.png: not named as in {format}\n"


def test_ijb_a_links_each_subject_of_an_image_once(tmp_path):
    touch(tmp_path / "set", "img/1.jpg")
    header = "SUBJECT_ID,FILE,FACE_X,FACE_Y,FACE_WIDTH,FACE_HEIGHT\n"
    (tmp_path / "a.csv").write_text(f"{header}7,img/1.jpg,1,2,3,4\n8,img/1.jpg,5,6,7,8\n")
    (tmp_path / "b.csv").write_text(f"{header}7,img/1.jpg,1,2,3,4\n7,img/gone.jpg,1,2,3,4\n")
    sources = [tmp_path / name for name in ("set", "a.csv", "b.csv")]
    result = facecaffe.import_faces("ijb-a", sources, out=tmp_path / "out")
    assert (result.images, result.people, result.root) == (2, 2, tmp_path / "out-images")
    assert result.skipped == {"the image is missing": 1}
    assert (result.root / "8/img/1.jpg").samefile(tmp_path / "set/img/1.jpg")
    assert Hints(result.table).get("8/img/1.jpg").box.tolist() == [5, 6, 7, 8]


def test_a_stopped_call_frees_the_folder_of_images(tmp_path, monkeypatch):
    jpeg = encode_image(np.zeros((9, 9, 3), np.uint8), lossless=False)
    source = tmp_path / "a.tsv"
    source.write_text(ms_celeb_line("m.01", base64.b64encode(jpeg).decode()))

    def stop(path):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("data_prep.importers.job.path_cell", stop)
        # A notebook keeps the traceback, and with it all that the call held.
        with pytest.raises(KeyboardInterrupt) as kept:
            facecaffe.import_faces("ms-celeb", source, out=tmp_path / "out")
    assert facecaffe.import_faces("ms-celeb", source, out=tmp_path / "out").images == 1, kept


def test_arguments_that_do_not_go_together(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(ArgumentError, match="cfp takes one source"):
        facecaffe.import_faces("cfp", [tmp_path / "a", tmp_path / "b"], out=out)
    with pytest.raises(ArgumentError, match="lies inside"):
        facecaffe.import_faces("ms-celeb", tmp_path / "a.tsv", out=out, images=out / "images")
