"""Files as the release b997a79 wrote them open whole, and newer ones are refused by name."""

import csv
import json
import os
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import caffe
import facecaffe
from data_prep.alignment.aligner import Aligner
from data_prep.alignment.job import align_tree
from data_prep.cropping import crop_patches
from data_prep.offline_jitter import jitter_faces
from face_eval.matcher import Matcher
from face_eval.megaface.devkit import export_bins, import_bins
from face_io.datasets import open_faces
from face_io.datasets.keypoint_faces import KeypointFaces
from face_io.errors import InputError
from face_io.features import merge_features, read_features
from face_io.lists.label_table import LabelTable
from face_io.lists.list_files import read_list
from face_io.models.deploy import read_deploy
from face_io.pixels.images import read_image
from face_io.placing.jitter import Jitter
from face_io.provenance.training_record import TrainingRecord
from face_io.text.landmarks import Hints
from face_io.writing.image_folder import aligner_of
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import extract_located
from facecaffe.training.tailoring import Request, write_recipe
from facecaffe_files import best_record
from tests.support.checks import assert_close, saved_weights

PEOPLE = [f"synthetic000{n}" for n in range(8)]
PATHS = [f"{name}/{name}_000{n}.png" for name in PEOPLE for n in (1, 2, 3)]
PHOTOS, ALIGNED, MARKS = Path("photos"), Path("aligned"), Path("photos/labels.csv")


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    """Unpacked into the working folder, as if it had been written there."""
    with tarfile.open(Path(__file__).with_name("b997a79.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    for record in tmp_path.glob("*/made-by.json"):
        written = record.stat().st_mtime_ns
        record.write_text(record.read_text().replace("/tmp/sample", str(tmp_path)))
        os.utime(record, ns=(written, written))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("name", "gray"), [("raw", False), ("encoded", True), ("faces.h5", False)])
def test_training_sets(name, gray):
    faces = open_faces(Path(name))
    assert faces.names == PEOPLE
    assert sorted(faces.paths) == PATHS
    for row, path in enumerate(faces.paths):
        assert faces.names[faces.labels[row]] == path.partition("/")[0]
        assert np.array_equal(faces.image(row), read_image(ALIGNED / path, gray))


def test_keypoint_sets_and_tables():
    faces, hints = KeypointFaces(Path("points.h5")), Hints(MARKS)
    assert faces.points.names == ("eye1", "eye2", "nose", "mouth1", "mouth2")
    assert faces.points.mirror == (1, 0, 2, 4, 3)
    given = np.array([hints.get(path).points() for path in faces.paths])
    assert_close(faces.points.to_pixels(faces.labels, (28, 24)), given, 1e-5)
    assert_close(Hints(ALIGNED / "alignment.csv").values[:, :10], hints.values[:, :10], 1e-5)
    table = LabelTable(Path("imported/faces.csv"))
    assert (table.paths, sorted(set(table.people()))) == (PATHS, PEOPLE)


@pytest.mark.parametrize("name", ["all.txt", "imported/list.txt"])
def test_lists(name):
    listing = read_list(Path(name), ALIGNED)
    assert listing.people_by_path() == {path: path.partition("/")[0] for path in PATHS}


def test_prototxts():
    gender = read_deploy(Path("gender/deploy.prototxt"))
    assert gender.outputs.tasks[0].classes == ("female", "male")
    assert (gender.preprocessing.mean, gender.preprocessing.scale) == ((127.5,), 1 / 128)
    assert read_deploy(Path("keypoints/deploy.prototxt")).outputs.points.mirror == (1, 0, 2, 4, 3)
    for recipe in ("gender", "keypoints"):
        caffe.get_solver(f"{recipe}/solver.prototxt").step(1)


def test_snapshots_resume_to_the_same_weights(any_caffe):
    last = Path("tiny/snapshot_iter_4.caffemodel")
    expected = saved_weights(last)
    assert best_record.read(Path("tiny/snapshot_best.json")).iteration in (2, 4)
    last.unlink()
    words = ["--solver", "tiny/solver.prototxt", "--snapshot", "tiny/snapshot_iter_2.solverstate"]
    any_caffe.tool("train", *words, cwd=Path.cwd())
    assert_close(saved_weights(last), expected, 1e-5)


def test_feature_files_shards_and_bins():
    stored = read_features(Path("features.h5"))
    choice = ModelChoice(Path("tiny/deploy.prototxt"), Path("tiny/snapshot_iter_4.caffemodel"))
    fresh, _ = extract_located(choice, ALIGNED, PATHS)
    merge_features([Path("shard2.h5"), Path("shard1.h5")], Path("merged.h5"), False)
    for other in (fresh, read_features(Path("merged.h5"))):
        assert other.paths == stored.paths
        assert_close(other.features, stored.features, 1e-5)
        assert_close(other.mirror_features, stored.mirror_features, 1e-5)
    assert sorted(set(stored.people())) == PEOPLE
    assert stored.origin["aligner"] == aligner_of(ALIGNED)
    assert aligner_of(ALIGNED) == "mostly five given points; given landmarks to 14x12"

    import_bins(Path("bins"), Path("back.h5"), "_tiny.bin", False)
    back = read_features(Path("back.h5"))
    both = np.hstack([stored.features, stored.mirror_features])
    assert_close(back.features, both / np.linalg.norm(both, axis=1, keepdims=True), 1e-5)
    assert back.origin == stored.origin


def test_pairs_and_scorers_give_the_same_figures(engine):
    flags = ["--features", "features.h5", "--json"]
    engine.tool("lfw_eval", *flags, "a.json", "--pairs", "pairs.txt", "--pca", "none")
    engine.tool("gallery_eval", *flags, "b.json", "--gallery", "two.txt", "--fitted", "scorer.h5")
    now, then = (json.loads(Path(name).read_text()) for name in ("a.json", "scores.json"))
    assert now["results"][0]["folds"] == then["results"][0]["folds"]
    assert now["results"][0]["threshold"] == pytest.approx(then["results"][0]["threshold"])
    now, then = (json.loads(Path(name).read_text()) for name in ("b.json", "ranks.json"))
    assert {key: now[key] for key in then} == then
    with h5py.File("scorer.h5") as file:
        assert Matcher.load(Path("scorer.h5")).threshold(0.1)[0] == file["rates"][0, 1]


FOLDERS = {
    "aligned": lambda out, force: align_tree(Aligner((14, 12)), PHOTOS, out, MARKS, force=force),
    "patches": lambda out, force: crop_patches(
        "eye", PHOTOS, out, MARKS, listed=Path("two.txt"), force=force
    ),
    "jittered": lambda out, force: jitter_faces(
        ALIGNED, out, (2, 2), Jitter(0.03, 3, 0.02, 0), Path("two.txt"), force=force
    ),
    "bins": lambda out, force: export_bins(Path("features.h5"), out, "_tiny.bin", None, force),
}


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_is_taken_over_but_not_the_users_file_in_it(name, force):
    folder = Path(name)
    files = sorted(folder.glob("*/*"))
    own = files[0].with_name(f"mine{'_tiny.bin' if name == 'bins' else '.png'}")
    own.write_text("the only copy")
    with pytest.raises(InputError, match="mine"):
        FOLDERS[name](folder, True)
    assert own.read_text() == "the only copy"
    own.unlink()
    FOLDERS[name](folder, force)
    assert sorted(folder.glob("*/*")) == files
    assert json.loads((folder / "made-by.json").read_text())["format_version"] == 2


def test_force_still_replaces_the_other_outputs():
    facecaffe.build_lmdb(ALIGNED, Path("raw"), gray=True, force=True)
    facecaffe.build_h5(ALIGNED, Path("faces.h5"), gray=True, force=True)
    assert open_faces(Path("raw")).shape == open_faces(Path("faces.h5")).shape == (1, 14, 12)
    facecaffe.make_list([Path("jittered")], out=Path("all.txt"), force=True)
    assert Path("all.txt.names.txt").read_text().split() == PEOPLE[:2]
    write_recipe(Request("softmax", Path("raw"), Path("gender"), "small", force=True))
    assert not read_deploy(Path("gender/deploy.prototxt")).outputs.tasks


@pytest.mark.parametrize(("version", "message"), [(99, "newer facecaffe"), ("one", "damaged")])
def test_every_version_is_checked(version, message):
    for name in ("faces.h5", "points.h5", "features.h5", "scorer.h5"):
        with h5py.File(name, "r+") as file:
            file.attrs["format_version"] = version
    field = f'"format_version": {json.dumps(version)}'
    for name in ("aligned/made-by.json", "tiny/deploy.prototxt", "tiny/snapshot_best.json"):
        Path(name).write_text(Path(name).read_text().replace('"format_version": 1', field))
    for name in ("raw/about.json", ".all.txt.written.json"):
        Path(name).write_text(f"{{{field}}}")
    readers = [
        lambda: open_faces(Path("faces.h5")),
        lambda: open_faces(Path("raw")),
        lambda: KeypointFaces(Path("points.h5")),
        lambda: read_features(Path("features.h5")),
        lambda: Matcher.load(Path("scorer.h5")),
        lambda: aligner_of(ALIGNED),
        lambda: read_deploy(Path("tiny/deploy.prototxt")),
        lambda: best_record.read(Path("tiny/snapshot_best.json")),
        lambda: facecaffe.make_list([PHOTOS], out=Path("all.txt"), force=True),
    ]
    for reader in readers:
        with pytest.raises(ValueError, match=message):
            reader()


def test_a_newer_training_record_is_refused():
    note = TrainingRecord.of(["a"], "", np.array([1], np.uint64)).as_note()
    with pytest.raises(InputError, match="newer facecaffe"):
        TrainingRecord.from_notes([note.replace(b"on\x01", b"on\x02")], "w")


def test_a_renamed_person_does_not_stay_in_an_old_folder():
    for root in (PHOTOS, ALIGNED):
        (root / PEOPLE[0]).rename(root / "renamed")
    for file in (Path("two.txt"), MARKS):
        file.write_text(file.read_text().replace(f"{PEOPLE[0]}/", "renamed/"))
    FOLDERS["jittered"](Path("jittered"), False)
    assert open_faces(Path("jittered")).names == ["renamed", PEOPLE[1]]
    with pytest.raises(InputError, match=PATHS[0]):  # Nothing shows that the tool wrote it.
        FOLDERS["patches"](Path("patches"), False)


def test_a_killed_alignment_goes_on():
    record, table = ALIGNED / "made-by.json", ALIGNED / "alignment.csv"
    whole = table.read_text()
    record.write_text(record.read_text().replace('"complete": true', '"complete": false'))
    table.write_text(whole[: len(whole) // 2])
    FOLDERS["aligned"](ALIGNED, False)
    before, after = (list(csv.DictReader(text.splitlines())) for text in (whole, table.read_text()))
    assert [{column: row[column] for column in before[0]} for row in after] == before
