"""Verification during training: on held-out people, and on any number of other sets."""

import shutil

import numpy as np
import pytest

import facecaffe
from data_prep.synthetic import write_faces
from face_io.datasets import open_faces
from face_io.datasets.contents import record_of
from facecaffe.training.driver import pair_sets
from facecaffe.training.driver.pair_sets import draw_pairs, open_set
from tests.support.packed_files import pairs_among, write_bin


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    """Six strangers, as `faces`, `pairs.txt`, `list.txt` and `set.h5`."""
    folder = tmp_path_factory.mktemp("others")
    write_faces(folder / "faces", people=6, images_each=4, seed=1)
    facecaffe.make_pairs(folder / "faces", folder / "pairs.txt")
    facecaffe.make_list(folder / "faces", out=folder / "list.txt")
    facecaffe.build_h5(folder / "faces", folder / "set.h5", resize=(28, 24), gray=True)
    return folder


@pytest.fixture(scope="module")
def database(faces, tmp_path_factory):
    return facecaffe.build_lmdb(faces, tmp_path_factory.mktemp("db") / "db", resize=(28, 24)).path


def recipe(data, out, **options):
    small = {"net": "small", "max_iter": 4, "batch_size": 8}
    return facecaffe.make_prototxt("softmax", data=data, out=out, **small, **options)


def test_fine_tuning_shows_each_set_from_start_to_end(database, others, tmp_path):
    start = facecaffe.train(recipe(database, tmp_path / "a", hold_out=4).solver, every=4).weights
    tuning = recipe(database, tmp_path / "b", hold_out=4)
    sets = [f"{others}/pairs.txt:{others}/faces", others / "set.h5"]
    run = facecaffe.train(tuning.solver, weights=start, verify_on=sets, every=2)
    held_out, on_pairs, on_h5 = run.scores
    assert (held_out["set"], on_h5["set"]) == ("held-out people", f"{others}/set.h5")

    accuracies = {row["step"]: row["val_accuracy"] for row in run.rows()}
    assert run.best_step == max(accuracies, key=accuracies.get)
    assert held_out["best"] == pytest.approx(accuracies[run.best_step])
    assert on_h5["last"] == pytest.approx(run.rows()[-1][f"val_accuracy on {others}/set.h5"])
    same = {"images": others / "faces", "model": tuning.deploy, "pca": "none", "runtime": "pycaffe"}
    for moment, weights in [("start", start), ("best", run.weights), ("last", run.last_weights)]:
        scored = facecaffe.lfw_eval(others / "pairs.txt", weights=weights, **same)
        assert on_pairs[moment] == pytest.approx(scored.accuracy)

    compared = facecaffe.compare_runs([tmp_path / "a", tmp_path / "b"])
    assert compared.scores[0]["best"] == held_out["start"]
    assert compared.notes == []
    assert "data" not in compared.differences
    assert str(database) in compared.histories[str(tmp_path / "b")][0]["settings"]["data"]


def test_stock_caffe_verifies_on_held_out_people_with_no_flag(stock, database, tmp_path):
    solver = recipe(database, tmp_path, hold_out=4).solver
    shown = stock.tool("train", "--solver", solver, "--every", 4).stdout
    assert "Watching held-out people: 120 pairs of 24 faces" in shown
    assert "Iteration 0: verification accuracy" in shown
    assert (tmp_path / "snapshot_best.caffemodel").exists()


def test_trained_people_are_refused_before_a_step(faces, database, others, tmp_path):
    solver = recipe(database, tmp_path / "a").solver
    with pytest.raises(facecaffe.OverlapError, match=r"12 of its 12 people .* 72 of its 72 images"):
        facecaffe.train(solver, verify_on=[others / "faces", faces])
    assert not list(tmp_path.glob("a/snapshot*"))
    first = facecaffe.train(solver, verify_on=faces, allow_overlap=True, every=4)
    assert "Overlap allowed" in first.notes[-1]

    # The starting weights know the people whom the second stage holds out.
    with pytest.raises(facecaffe.OverlapError, match="held-out people shares 4 of its 4 people"):
        facecaffe.train(recipe(database, tmp_path / "b", hold_out=4).solver, weights=first.weights)


def test_a_second_stage_cannot_hold_out_more_people_than_the_first(database, tmp_path):
    start = facecaffe.train(recipe(database, tmp_path / "a", hold_out=4).solver, every=4).weights
    with pytest.raises(facecaffe.OverlapError, match=r"2 of its 6 people .* first stage's"):
        recipe(database, tmp_path / "b", hold_out=6, finetune=start)
    assert not (tmp_path / "b").exists()
    allowed = recipe(database, tmp_path / "b", hold_out=6, finetune=start, allow_overlap=True)
    assert any("Overlap allowed" in note for note in allowed.notes)

    fewer = recipe(database, tmp_path / "c", hold_out=3, finetune=start)
    assert not any("Overlap" in note for note in fewer.notes)
    facecaffe.train(fewer.solver, weights=start)
    differences = facecaffe.compare_runs([tmp_path / "a", tmp_path / "c"]).differences
    assert differences["layer train_data: hold_out"] == ["4", "3"]
    assert "_new" not in str(list(differences))
    assert not [name for name in differences if name.endswith((": top", ": bottom"))]


def test_a_file_such_as_lfw_bin_is_a_set(faces, database, tmp_path):
    packed = write_bin(tmp_path / "lfw.bin", pairs_among(faces, 20))
    made = recipe(database, tmp_path / "a")
    run = facecaffe.train(made.solver, pairs=packed, every=4)
    same = {"model": made.deploy, "weights": run.weights, "pca": "none", "runtime": "pycaffe"}
    assert run.check.value == facecaffe.lfw_eval(packed, **same).accuracy
    assert "lfw.bin names nobody" in run.notes[-1]


def test_the_pairs_are_right_bounded_and_always_the_same(faces, monkeypatch):
    monkeypatch.setattr(pair_sets, "MOST_FACES", 30)
    monkeypatch.setattr(pair_sets, "_MOST_PEOPLE", 10)
    whole = open_faces(faces)
    drawn = draw_pairs(whole, "set")
    label_of = {whole.image(row).tobytes(): label for row, label in enumerate(whole.labels)}
    labels = np.array([label_of[face.tobytes()] for face in drawn.faces])
    assert np.unique(labels, return_counts=True)[1].tolist() == [3] * 10
    first, second = labels[drawn.pairs.members].T
    assert ((first == second) == drawn.pairs.same).all()
    assert drawn.pairs.same.mean() == 0.5
    assert draw_pairs(whole, "again").measure == drawn.measure


def test_copies_and_unreadable_images_are_left_out_and_counted(others, tmp_path):
    folder = shutil.copytree(others / "faces", tmp_path / "faces")
    first, second, third = sorted(folder.glob("*/*.png"))[1:4]
    shutil.copy(first, first.with_name("z.png"))
    second.write_text("no image")
    for person in ["a", "b"]:
        (tmp_path / "trained" / person).mkdir(parents=True)
        shutil.copy(third, tmp_path / "trained" / person)
    drawn = draw_pairs(open_faces(folder), "set", record_of(open_faces(tmp_path / "trained")))
    assert len(drawn.faces) == 22
    assert [note[:2] for note in drawn.left_out] == ["1 "] * 3


def test_a_list_finds_its_images_or_says_how(others, tmp_path):
    measure = open_set(others / "faces").measure
    assert open_set(others / "list.txt").measure == measure
    moved = shutil.copy(others / "list.txt", tmp_path / "a:b.txt")
    assert open_set(tmp_path / f"a:b.txt:{others}/faces").measure == measure
    for named, message in [
        (moved, "give it as .*b.txt:FOLDER"),
        (shutil.copy(others / "pairs.txt", tmp_path / "p.txt"), "give it as .*p.txt:FOLDER"),
        (tmp_path / "p.txt:nowhere", "there is no folder nowhere"),
        (tmp_path / "nothing", "does not exist"),
    ]:
        with pytest.raises(facecaffe.Error, match=message):
            open_set(named)
