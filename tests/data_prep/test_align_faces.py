import csv
import json
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import facecaffe
from data_prep.alignment.aligner import Aligner
from data_prep.alignment.job import align_tree
from data_prep.detection.mtcnn import Mtcnn
from face_io.errors import InputError
from face_io.lists.folders import list_folder
from face_io.pixels.images import read_image, resize
from face_io.pixels.photo import Photo
from face_io.text.landmarks import Hint, Hints
from facecaffe.recognition.aligning import make_aligner
from facecaffe.recognition.detection import make_detector
from facecaffe.recognition.runtimes.for_detectors import detector_runtime
from tests.caffe_layers.test_face_data import is_running
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_refused
from tests.support.videos import write_video


def table(folder):
    with open(folder / "alignment.csv", newline="") as file:
        return {row["path"]: row for row in csv.DictReader(file)}


def test_each_fallback_is_used_counted_and_recorded(any_caffe, faces, tmp_path):
    root, photo = tmp_path / "photos", min(faces.glob("*/*"))
    (root / "p").mkdir(parents=True)
    for name in ["five", "three", "box", "damaged", "nothing"]:
        shutil.copy(photo, root / f"p/{name}.png")
    shutil.copy(photo, root / "=sum.png")
    (root / "p/empty.jpg").touch()
    points = Hints(faces / "labels.csv").get(str(photo.relative_to(faces))).points()
    (tmp_path / "marks").write_text(f"p/five.png {' '.join(map(str, points.ravel()))}")
    box = {"bounding_box": {"x": 8, "y": 10, "width": 80, "height": 100}}
    three = {key: {"x": x, "y": y} for key, (x, y) in zip("102", points)}
    (root / "p/three.png.json").write_text(json.dumps({**box, "landmarks": three}))
    (root / "p/box.png.JSON").write_text(json.dumps(box))
    (root / "p/damaged.png.json").write_text("{")

    report = any_caffe.tool(
        "align_faces", root, tmp_path / "out", "--landmarks", tmp_path / "marks"
    ).stdout
    assert {path: row["method"] for path, row in table(tmp_path / "out").items()} == {
        "./=sum.png": "centre crop",
        "p/box.png": "given box",
        "p/damaged.png": "centre crop",
        "p/empty.jpg": "unreadable",
        "p/five.png": "five given points",
        "p/nothing.png": "centre crop",
        "p/three.png": "three given points",
    }
    assert report.replace(f"{tmp_path}/", "").splitlines() == [
        "out: 6 faces from 7 photos (given landmarks to 112x96)",
        "  five given points: 1",
        "  three given points: 1",
        "  given box: 1",
        "  centre crop: 3",
        "  unreadable: 1",
        "3 files passed over: not images",
        "2 files had problems:",
        "  p/damaged.png: its JSON file is damaged",
        "  p/empty.jpg: the file is empty",
        "Each photo has a row in out/alignment.csv, in which a centre crop is not really aligned",
    ]
    five, three, whole = (
        read_image(tmp_path / f"out/p/{n}.png").astype(int) for n in ["five", "three", "nothing"]
    )
    assert np.array_equal(whole, read_image(photo))
    assert np.abs(five - three).mean() < np.abs(five - three[::-1]).mean() / 3


def test_a_run_resumes_and_keeps_to_its_settings(faces, tmp_path):
    out, marks = tmp_path / "out", faces / "labels.csv"
    align_tree(Aligner(), faces, out, marks)
    whole = (out / "alignment.csv").read_text()
    ledger = (out / ".written.jsonl").read_text()
    (out / ".written.jsonl").write_text(ledger[: ledger.index("synthetic0002_0001") + 30])
    for file in [out / "alignment.csv", *sorted(out.glob("*/*.png"))[12:]]:  # As after a kill.
        file.unlink()
    (out / "synthetic0000/synthetic0000_0001.png").unlink()
    assert align_tree(Aligner(), faces, out, marks).done_earlier == 11
    assert sorted((out / "alignment.csv").read_text().splitlines()) == sorted(whole.splitlines())

    for target, message in [
        (out, "other settings"),
        (faces / "inside", "overlap"),
        (tmp_path, "other files"),
    ]:
        with pytest.raises(InputError, match=message):
            align_tree(Aligner((112, 112)), faces, target, marks)
    align_tree(Aligner((112, 112)), faces, out, marks, force=True)
    assert read_image(out / "synthetic0000/synthetic0000_0001.png").shape == (112, 112, 3)


def test_a_listed_path_cannot_lead_out_of_the_output(faces, tmp_path):
    (tmp_path / "list").write_text(
        "synthetic0000/synthetic0000_0001.png\n"
        + f"../{faces.name}/synthetic0000/synthetic0000_0002.png\n"
    )
    with pytest.raises(InputError, match="would lie outside"):
        align_tree(Aligner(), faces, tmp_path / "out", faces / "labels.csv", tmp_path / "list")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["list", "out"]


@pytest.fixture(scope="module")
def aligned(engine, real_data, tmp_path_factory):
    """Of a run that was killed once."""
    out = tmp_path_factory.mktemp("aligned")
    flags = [real_data / "lfw/original_fold1", out, "--mtcnn", real_data / "models/mtcnn"]
    with subprocess.Popen(
        [engine.bin / "python", CHECKOUT / "tools/align_faces.py", *flags]
    ) as run:
        while len(list(out.glob("*/*.jpg"))) < 20:
            assert run.poll() is None
            time.sleep(0.02)
        workers = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        run.kill()
    with pytest.raises(InputError, match="align_faces did not finish"):
        list_folder(out)
    assert "done by an earlier run" in engine.tool("align_faces", *flags).stdout
    assert workers
    assert not any(map(is_running, workers))
    return out


def test_mtcnn_finds_the_main_face_of_lfws_photos(aligned, real_data):
    found, given = Hints(aligned / "alignment.csv"), Hints(real_data / "lfw/lfw_landmark.txt")
    assert len(found.values) == len(list(aligned.glob("*/*.jpg"))) == 807
    errors = np.array(
        [np.linalg.norm(found.get(p).points() - given.get(p).points(), axis=1) for p in found.rows]
    )
    assert np.mean(errors.mean(1) < 10) >= 0.995
    assert np.median(errors) <= 2.5


def test_mobilefacenet_scores_as_well_on_our_crops(
    engine, aligned, real_data, mobilefacenet, lfw_features, tmp_path
):
    lines = (real_data / "lfw/pairs.txt").read_text().splitlines()[1:601]
    (tmp_path / "pairs").write_text("\n".join(lines))
    engine.tool(
        "extract_features", *mobilefacenet, "--images", aligned, "--out", "ours.h5", cwd=tmp_path
    )
    flags = ["--features", "ours.h5", lfw_features, "--json", "out"]
    engine.tool("lfw_eval", "--pairs", "pairs", *flags, cwd=tmp_path)
    ours, reference = json.loads((tmp_path / "out").read_text())["results"]
    assert ours["accuracy"] >= reference["accuracy"] - 0.005
    with h5py.File(tmp_path / "ours.h5") as file:
        assert file.attrs["aligner"].endswith("with L-Net, main face, to 112x96")


def test_stock_caffe_finds_the_same_landmarks(stock, aligned, real_data, tmp_path):
    ours = Hints(aligned / "alignment.csv")
    (tmp_path / "list").write_text("\n".join(sorted(ours.rows)[:20]))
    flags = ["--mtcnn", real_data / "models/mtcnn", "--list", tmp_path / "list"]
    stock.tool("align_faces", real_data / "lfw/original_fold1", tmp_path / "out", *flags)
    theirs = Hints(tmp_path / "out/alignment.csv")
    assert len(theirs.rows) == 20
    assert theirs.values == pytest.approx(
        np.array([ours.get(p).values for p in theirs.rows]), abs=0.02
    )


@pytest.fixture(scope="module")
def portrait(real_data):
    """A photo of one person, and its landmarks."""
    path = "Gary_Gitnick/Gary_Gitnick_0001.jpg"
    points = Hints(real_data / "lfw/lfw_landmark.txt").get(path).points()
    return read_image(real_data / "lfw/original_fold1" / path), points


@pytest.mark.parametrize("nets", [3, 4])
def test_photos_of_every_shape_in_one_batch(real_data, portrait, tmp_path, nets):
    for file in (real_data / "models/mtcnn").glob(f"det[1-{nets}].*"):
        shutil.copyfile(file, tmp_path / file.name)
    photo, points = portrait
    cases = [
        (np.pad(photo, ((30, 0), (1000, 70), (0, 0))), [points + np.array([1000, 30])]),
        (np.pad(photo, ((401, 0), (0, 0), (0, 0))), [points + np.array([0, 401])]),
        (photo[:, 92:], [points - [92, 0]]),
        (photo[:10, :10], []),
        (photo[:1], []),
        (np.full((300, 200, 3), 128, np.uint8), []),
        (np.hstack([photo, photo]), [points, points + np.array([250, 0])]),
    ]
    detections = Mtcnn(tmp_path, detector_runtime(None, None), 20).detect(
        [photo for photo, _ in cases]
    )
    assert len(detections) == len(cases)
    for faces, (_, expected) in zip(detections, cases):
        found = faces.landmarks[np.argsort(faces.boxes[:, 0])]
        assert len(found) == len(expected)
        assert np.abs(found - np.reshape(expected, (-1, 5, 2))).max(initial=0) < 6


def test_which_of_two_faces_is_taken(real_data, portrait):
    photo, mtcnn = portrait[0], real_data / "models/mtcnn"
    small = np.pad(resize(photo, (150, 150)), ((50, 50), (0, 250), (0, 0)))
    both = np.hstack([photo, small])  # The large face is near x = 125, and the small one central.

    def nose(hint, **settings):
        aligner = make_aligner((112, 96), make_detector(mtcnn), **settings)
        face = aligner.align(Photo(both, "both"), hint)
        assert face.faces == 2
        return face.method, face.hint.values[4]

    def box(x):
        return Hint([*[np.nan] * 10, x, 70, 100, 120])

    assert nose(Hint(), face="central") == ("detected", pytest.approx(325, abs=10))
    assert nose(Hint(), face="largest") == nose(box(75)) == ("detected", pytest.approx(125, abs=10))
    assert nose(box(500))[0] == "given box"


def test_the_usual_models_follow_a_person_past_a_cut(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("FACECAFFE_MODELS", str(real_data / "models"))
    photos = real_data / "lfw/original_fold1"
    subject = [read_image(file) for file in sorted(photos.glob("Hugo_Chavez/*"))[:3]]
    other = read_image(min(photos.glob("Pervez_Musharraf/*")))
    shots = [other, subject[0], np.rot90(subject[1]).copy(), 0 * other, subject[2]]
    video = write_video(tmp_path / "a.mp4", shots, per_second=1)
    aligned = facecaffe.align_faces(video, tmp_path / "out")
    assert aligned.methods == ["somebody else", "detected", "detected", "no face", "detected"]


def test_the_real_models_from_a_script_with_no_guard(any_caffe, real_data, tmp_path):
    photos = real_data / "lfw/original_fold1"
    paths = [photo.relative_to(photos).as_posix() for photo in sorted(photos.glob("*/*.jpg"))]
    (tmp_path / "list").write_text("\n".join(paths[:17]))  # Enough for two workers.
    (tmp_path / "script.py").write_text(f"""
import facecaffe
photos, models = {str(photos)!r}, {str(real_data / "models/mtcnn")!r}
print(facecaffe.align_faces(photos, "out", mtcnn=models, list="list", workers=2).by_method)
""")
    done = any_caffe.run("python", "-u", "script.py", cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("{'detected': 17}\n", "")


def test_missing_models_point_to_the_download(engine, faces, tmp_path):
    done = engine.tool("align_faces", faces, tmp_path / "out", "--mtcnn", tmp_path, check=False)
    assert_refused(done, "det1.caffemodel is missing", "facecaffe download mtcnn")
