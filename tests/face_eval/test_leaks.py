"""Nothing that was trained on is scored or validated as if it were unseen."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import caffe
import facecaffe
from caffe_layers.data.training import training_of
from data_prep.lists.splitting import originals
from data_prep.synthetic import write_faces
from face_io.datasets import open_faces
from face_io.errors import InputError, OverlapError
from face_io.features import read_features
from face_io.lists.list_files import read_list
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import TrainingRecord
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.feature_job import extract_to_file
from facecaffe.training.tailoring import Request, write_recipe
from facecaffe_files import model_notes
from tests.support.checks import assert_refused

SMALL = {"resize": (28, 24)}


def train(recipe, data, out, start=None, **options):
    write_recipe(Request(recipe, data, out, "small", batch_size=8, finetune=start, **options))
    solver = caffe.get_solver(out / "solver.prototxt")
    if start:
        solver.net.copy_from(start)
    solver.step(2)
    solver.net.save(out / "w.caffemodel")
    return ModelChoice(out / "deploy.prototxt", out / "w.caffemodel")


def flags(choice):
    return ["--model", choice.model, "--weights", choice.weights]


@pytest.fixture(scope="module")
def sets(faces, tmp_path_factory):
    """A model of the first four images of each of `faces`, whose training set is then deleted."""
    at = tmp_path_factory.mktemp("sets")
    write_faces(at / "strangers", people=8, images_each=4, seed=1)
    shutil.copytree(faces, at / "trained", ignore=shutil.ignore_patterns("*_000[56].png"))
    shutil.copytree(faces, at / "same_people", ignore=shutil.ignore_patterns("*_000[1-4].png"))
    shutil.copytree(at / "strangers", at / "with_copies")
    for number, person in enumerate(sorted(at.glob("with_copies/*/"))[1:4]):
        shutil.copy(faces / f"synthetic000{number}/synthetic000{number}_0001.png", person / "x.png")
    facecaffe.build_lmdb(at / "trained", at / "db", **SMALL)
    choice = train("softmax", at / "db", at / "run")
    shutil.rmtree(at / "db")
    for name in ("strangers", "same_people", "with_copies"):
        extract_to_file(choice, at / name, at / f"{name}.h5")
    extract_to_file(choice, faces, at / "all.h5")
    return at, choice


@pytest.mark.parametrize(
    ("name", "counts"),
    [("same_people", "12 of its 12 people"), ("with_copies", "3 of its 35 images")],
)
def test_pairs_of_trained_people_or_copies_stop_with_counts(engine, sets, tmp_path, name, counts):
    at, choice = sets
    engine.tool("make_pairs", at / name, tmp_path / "pairs")
    words = ["lfw_eval", "--pairs", tmp_path / "pairs", "--json", tmp_path / "out.json"]
    for source in (["--features", at / f"{name}.h5"], ["--images", at / name, *flags(choice)]):
        assert_refused(engine.tool(*words, *source, check=False), counts, "--allow-overlap")
    assert not (tmp_path / "out.json").exists()

    shown = engine.tool(*words, *source, "--allow-overlap", "--csv", tmp_path / "out.csv").stdout
    overlap = json.loads((tmp_path / "out.json").read_text())["overlap"]
    assert counts in shown
    assert overlap["allowed"]
    assert overlap[counts.split()[-1]] == int(counts.split()[0])
    assert (tmp_path / "out.csv").read_text().endswith(",allowed\n")


def test_strangers_are_scored_with_no_remark(sets, tmp_path):
    at, choice = sets
    pairs = facecaffe.make_pairs(at / "strangers", tmp_path / "pairs").path
    stored = facecaffe.lfw_eval(pairs, features=at / "strangers.h5", json=tmp_path / "o")
    assert stored.notes == []
    assert "overlap" not in json.loads((tmp_path / "o").read_text())
    model = {"model": choice.model, "weights": choice.weights, "images": at / "strangers"}
    assert facecaffe.lfw_eval(pairs, **model).fold_accuracies == stored.fold_accuracies


def test_energy_and_cfp_check_their_pairs(faces, sets, tmp_path):
    _, choice = sets
    paths = sorted(str(path.relative_to(faces)) for path in faces.glob("*/*_000[56].png"))
    pairs = [(paths[n], paths[n + 1], n % 2 == 0) for n in range(20)]
    model = {"model": choice.model, "weights": choice.weights, "images": faces}
    with pytest.raises(OverlapError, match="11 of its 11 people"):
        facecaffe.cfp_eval({"FF": pairs, "FP": pairs}, **model)
    plot = {"out": tmp_path / "e.png", "heads": "fc6", "pairs": pairs, "keep": 5}
    with pytest.raises(OverlapError, match="11 of its 11 people"):
        facecaffe.energy(**plot, **model)
    profile = facecaffe.energy(**plot, **model, allow_overlap=True)
    assert [row["dimensions"] for row in profile.rows()] == [5]
    assert profile.notes[0].startswith("Overlap allowed")


def test_scorers_and_megaface(engine, sets, tmp_path):
    at, _ = sets
    words = ["fit_scorer", "--features", at / "all.h5", "--out", tmp_path / "s.h5"]
    assert_refused(engine.tool(*words, check=False), "12 of its 12 people", "48 of its 72 images")
    assert "people the model was trained on" in engine.tool(*words, "--allow-overlap").stdout
    for probes, distractors, counts in [
        ("same_people", "strangers", "12 of its 12 people"),
        ("strangers", "all", "48 of its 72 images"),
    ]:
        with pytest.raises(OverlapError, match=counts):
            facecaffe.megaface_eval(
                probes=at / f"{probes}.h5", distractors=at / f"{distractors}.h5"
            )


def test_ijba_checks_the_faces_of_its_templates_and_no_others(sets, tmp_path):
    at, _ = sets
    paths = read_features(at / "with_copies.h5").paths
    (tmp_path / "verify_comparisons_1.csv").write_text("0,1\n")

    def score(faces):
        rows = [f"{n},7,{path},{n}\n" for n, path in enumerate(faces)]
        header = "TEMPLATE_ID,SUBJECT_ID,FILE,MEDIA_ID\n"
        (tmp_path / "verify_metadata_1.csv").write_text(header + "".join(rows))
        return facecaffe.ijba_eval(tmp_path, features=at / "with_copies.h5")

    assert score([path for path in paths if not path.endswith("x.png")]).notes == []
    with pytest.raises(OverlapError, match="3 of its 35 images"):
        score(paths)


def test_a_closed_set_runs_unless_its_probes_were_seen(sets, tmp_path):
    at, _ = sets
    for name, number in [("gallery", 1), ("seen", 2), ("unseen", 6)]:
        paths = (f"synthetic{n:04}/synthetic{n:04}_000{number}.png\n" for n in range(12))
        (tmp_path / name).write_text("".join(paths))
    enrolled = {"features": at / "all.h5", "gallery": tmp_path / "gallery"}
    assert facecaffe.gallery_eval(**enrolled, probes=tmp_path / "unseen").probes == 12
    with pytest.raises(OverlapError, match=r"12 of its 12 images.*was trained on"):
        facecaffe.gallery_eval(**enrolled, probes=tmp_path / "seen")

    facecaffe.fit_scorer(features=at / "all.h5", out=tmp_path / "s.h5", allow_overlap=True)
    with pytest.raises(OverlapError, match=r"12 of its 12 images.*was fitted on"):
        facecaffe.gallery_eval(**enrolled, probes=tmp_path / "unseen", fitted=tmp_path / "s.h5")


def test_fine_tuning_keeps_what_the_first_stage_saw(sets, tmp_path):
    at, first = sets
    facecaffe.build_h5(at / "strangers", tmp_path / "set.h5", **SMALL)
    second = train("normface", tmp_path / "set.h5", tmp_path, first.weights)
    record = training_of(second.weights).record
    assert (len(record.people), len(record.images)) == (12 + 8, 48 + 32)

    net = caffe.Net(second.model, caffe.TEST, weights=second.weights)
    net.save_hdf5(tmp_path / "w.h5")
    net.copy_from(tmp_path / "w.h5")
    assert len(training_of(tmp_path / "w.h5").record.images) == 80


def test_on_stock_caffe(stock, faces, sets, tmp_path):
    facecaffe.build_lmdb(faces, tmp_path / "db", **SMALL)
    write_recipe(Request("softmax", tmp_path / "db", tmp_path, "small", max_iter=2, batch_size=8))
    solver, weights = tmp_path / "solver.prototxt", tmp_path / "snapshot_iter_2.caffemodel"
    stock.run("caffe", "train", "-solver", solver)
    assert not model_notes.read(weights)
    assert len(training_of(weights).record.images) == 72
    (tmp_path / "db").rename(tmp_path / "moved")
    assert "which is not here" in training_of(weights).doubt

    (tmp_path / "moved").rename(tmp_path / "db")
    first = train("softmax", sets[0] / "strangers", tmp_path / "first").weights
    model_notes.append(weights, model_notes.read(first))  # Stock must load weights with notes.
    stock.tool("train", "--solver", solver, "--weights", weights)
    shutil.rmtree(tmp_path / "db")
    assert len(training_of(weights).record.images) == 72 + 32


def test_watching_trained_people_stops_before_training(engine, faces, small_lmdbs, tmp_path):
    write_recipe(Request("softmax", small_lmdbs[0], tmp_path, "small", max_iter=2, batch_size=8))
    engine.tool("make_pairs", faces, tmp_path / "pairs")
    words = ["--solver", tmp_path / "solver.prototxt", "--pairs", tmp_path / "pairs"]
    assert_refused(engine.tool("train", *words, "--images", faces, check=False), "12 of its 12")
    assert not list(tmp_path.glob("snapshot*"))


@pytest.mark.parametrize("recipe", ["center", "triplet", "deepid2", "multitask", "gender"])
def test_validation_on_training_images_stops_every_recipe(faces, small_lmdbs, tmp_path, recipe):
    labels = faces / "labels.csv" if recipe in ("multitask", "gender") else None
    facecaffe.build_h5(faces, tmp_path / "all.h5", resize=(56, 48))
    request = {"val": tmp_path / "all.h5", "labels": labels}
    with pytest.raises(InputError, match="50 of its 72 images"):
        write_recipe(Request(recipe, small_lmdbs[0], tmp_path, "small", **request))
    request["overlaps"] = Overlaps(allowed=True)
    written = write_recipe(Request(recipe, small_lmdbs[0], tmp_path, "small", **request))
    assert "Overlap allowed" in " ".join(written.notes)


def test_sets_without_fingerprints_are_compared_by_their_pixels(small_lmdbs, tmp_path):
    old = shutil.copytree(small_lmdbs[0], tmp_path / "old")
    (old / "fingerprints.npy").unlink()
    write_recipe(Request("softmax", old, tmp_path / "a", "small", small_lmdbs[1]))
    with pytest.raises(InputError, match="50 of its 50 images"):
        write_recipe(Request("softmax", old, tmp_path / "b", "small", small_lmdbs[0]))


def test_gender_needs_strangers_but_pose_does_not(engine, faces, sets, tmp_path):
    header, *rows = (faces / "labels.csv").read_text().splitlines()
    for name, numbers in [("train.csv", "1234"), ("test.csv", "56")]:
        chosen = [row for row in rows if row.partition(".png")[0][-1] in numbers]
        (tmp_path / name).write_text("\n".join([header, *chosen]))
    facecaffe.build_lmdb(sets[0] / "trained", tmp_path / "db", **SMALL)
    for task, status in [("gender", 1), ("pose", 0)]:
        options = {"tasks": [task], "labels": tmp_path / "train.csv"}
        choice = train("gender", tmp_path / "db", tmp_path / task, **options)
        done = engine.tool(
            "classify", tmp_path / "test.csv", "--root", faces, *flags(choice), check=False
        )
        assert done.returncode == status
        assert ("12 of its 12 people" in done.stderr) == bool(status)
    done = engine.tool(
        "classify", tmp_path / "train.csv", "--root", faces, *flags(choice), check=False
    )
    assert_refused(done, "48 of its 48 images")


def test_keypoints(engine, faces, tmp_path):
    sets = {"val": tmp_path / "val.h5", "val_fraction": 0.25, **SMALL}
    facecaffe.build_h5(faces / "labels.csv", tmp_path / "train.h5", **sets)
    with pytest.raises(InputError, match="54 of its 54 images"):
        train("keypoints", tmp_path / "train.h5", tmp_path, val=tmp_path / "train.h5")
    choice = train("keypoints", tmp_path / "train.h5", tmp_path, val=tmp_path / "val.h5")
    assert "RMSE" in engine.tool("predict_keypoints", tmp_path / "val.h5", *flags(choice)).stdout
    done = engine.tool("predict_keypoints", faces / "labels.csv", *flags(choice), check=False)
    assert_refused(done, "54 of its 72 images")


def test_a_number_is_a_person_only_within_its_folder():
    record = TrainingRecord.of(["7", "8", "Some_Name"], "here", np.zeros(0, np.uint64))
    overlaps = Overlaps()
    assert overlaps.known_people(["7", "9"], "here", record.people) == ["7"]
    assert not overlaps.doubts
    assert overlaps.known_people(["7", "some name"], "there", record.people) == ["some name"]
    assert "1 people have the numbers" in overlaps.doubts[0]


@pytest.fixture
def twins(faces, tmp_path):
    """Half of the images are there again under another name, and some under another person."""
    root = Path(shutil.copytree(faces, tmp_path / "twins"))
    for number, file in enumerate(sorted(root.glob("*/*.png"))[::2]):
        folder = root / "synthetic0003" if number % 4 == 0 else file.parent
        shutil.copy(file, folder / f"IMG_{number}.png")
    return root


def contents(root, paths):
    return {(root / path).read_bytes() for path in paths}


@pytest.mark.parametrize("by", ["image", "person"])
def test_a_split_list_keeps_identical_images_on_one_side(twins, tmp_path, by):
    facecaffe.make_list([twins], out=tmp_path / "lists/all")
    parts = tmp_path / "train", tmp_path / "val"
    report = facecaffe.split_list(tmp_path / "lists/all", *parts, by=by, val_fraction=0.4)
    training, val = (read_list(part, twins).paths for part in parts)
    assert not contents(twins, training) & contents(twins, val)
    assert len(contents(twins, training + val)) == 72
    assert report.copies_left_out == 108 - len(training + val)


def test_so_does_a_builder(twins, tmp_path):
    settings = {"val": tmp_path / "val", "val_fraction": 0.4, **SMALL}
    facecaffe.build_lmdb(twins, tmp_path / "train", **settings)
    training, val = (open_faces(tmp_path / name).paths for name in ("train", "val"))
    assert not contents(twins, training) & contents(twins, val)
    assert len(contents(twins, training + val)) == 72


def test_copies_of_copies_are_one_group():
    paths = ["a/1.jitter2.png", "a/1.png", "b/9.png", "b/9.jitter1.png", "c/x.png", "d/1", "d/2"]
    fingerprints = np.array([5, 1, 1, 6, 6, 0, 0], np.uint64)
    assert originals(paths, fingerprints).tolist() == [1, 1, 1, 1, 1, 5, 6]


def test_gender_is_not_validated_on_other_images_of_the_same_people(faces, small_lmdbs, tmp_path):
    training, val = small_lmdbs
    people = len(set(open_faces(val).labels))
    request = Request("gender", training, tmp_path, "small", val, labels=faces / "labels.csv")
    with pytest.raises(InputError, match=f"{people} of its {people} people.*--by person"):
        write_recipe(request)


def test_the_record_follows_fine_tuning_between_the_caffes(stock, sets, tmp_path):
    at, _ = sets
    for name in ("trained", "strangers", "same_people"):
        facecaffe.build_lmdb(at / name, tmp_path / f"{name}.db", **SMALL)

    def on_stock(name, start=None):
        options = {"max_iter": 1, "batch_size": 8, "finetune": start}
        write_recipe(
            Request("softmax", tmp_path / f"{name}.db", tmp_path / name, "small", **options)
        )
        start = ["-weights", start] if start else []
        stock.run("caffe", "train", "-solver", tmp_path / name / "solver.prototxt", *start)
        return tmp_path / name / "snapshot_iter_1.caffemodel"

    first = on_stock("trained")
    second = train("softmax", tmp_path / "strangers.db", tmp_path / "second", first).weights
    third = on_stock("same_people", second)
    record, doubt = training_of(third)
    assert (len(record.images), doubt) == (48 + 32 + 24, "")

    # Another set of the same name is not taken for the one that was trained on.
    facecaffe.build_lmdb(at / "strangers", tmp_path / "trained.db", force=True, **SMALL)
    first.touch()
    assert training_of(first) == (
        None,
        f"{first} was trained on {tmp_path}/trained.db, which has changed",
    )
    first.unlink()
    assert "no longer there" in training_of(third).doubt


def test_validation_is_held_against_the_starting_weights(engine, sets, tmp_path):
    at, first = sets
    split = {"val": tmp_path / "val", "val_fraction": 0.25, **SMALL}
    facecaffe.build_lmdb(at / "trained", tmp_path / "db", **split)
    request = ["softmax", tmp_path / "db", tmp_path, "small", tmp_path / "val"]
    with pytest.raises(InputError, match=r"12 of its 12 images.*w\.caffemodel"):
        write_recipe(Request(*request, finetune=first.weights))
    write_recipe(Request(*request))
    words = ["--solver", tmp_path / "solver.prototxt", "--weights", first.weights]
    assert_refused(engine.tool("train", *words, check=False), "12 of its 12 images")


def test_a_set_built_again_is_compared_again(any_caffe, faces, small_lmdbs, tmp_path):
    data = shutil.copytree(small_lmdbs[0], tmp_path / "db")
    write_recipe(Request("softmax", data, tmp_path, "small", small_lmdbs[1], max_iter=1))
    facecaffe.build_lmdb(faces, data, resize=(56, 48), force=True)
    done = any_caffe.run("caffe", "train", "-solver", tmp_path / "solver.prototxt", check=False)
    assert_refused(done, "22 of its 22 images")


def test_unrelated_sets_may_number_their_people_alike(faces, sets, tmp_path):
    for name, source in [("one", faces), ("two", sets[0] / "strangers")]:
        rows = ["path,gender"]
        for number, person in enumerate(sorted(source.glob("*/*_0001.png"))):
            shutil.copytree(person.parent, tmp_path / name / str(number))
            rows.append(f"{name}/{number}/{person.name},{number % 2}")
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
    request = Request(
        "gender", tmp_path / "one.csv", tmp_path / "out", "small", tmp_path / "two.csv"
    )
    assert "8 people have the numbers" in " ".join(write_recipe(request).notes)


def test_a_probe_may_not_be_a_gallery_image_under_another_name(engine, sets, tmp_path):
    at, choice = sets
    root = shutil.copytree(at / "strangers", tmp_path / "faces")
    enrolled = sorted(root.glob("*/*_0001.png"))
    shutil.copy(enrolled[0], enrolled[0].with_name("again.png"))
    (tmp_path / "gallery").write_text("\n".join(str(one.relative_to(root)) for one in enrolled))
    extract_to_file(choice, root, tmp_path / "f.h5")
    words = ["--features", tmp_path / "f.h5", "--gallery", tmp_path / "gallery"]
    assert_refused(engine.tool("gallery_eval", *words, check=False), "1 of its 25 images")


def test_an_importers_table_is_split_by_content_too(engine, twins, tmp_path):
    engine.tool("import_faces", "megaface", twins, "--out", tmp_path / "imported")
    parts = tmp_path / "train.csv", tmp_path / "val.csv"
    facecaffe.split_list(tmp_path / "imported/faces.csv", *parts, val_fraction=0.4)
    training, val = (open_faces(part, twins).paths for part in parts)
    assert not contents(twins, training) & contents(twins, val)
