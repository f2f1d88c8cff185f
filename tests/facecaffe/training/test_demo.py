import json
import shlex
import shutil

import facecaffe
from face_eval.verification.pairs import read_pairs
from face_io.lists.folders import list_folder
from face_io.lists.list_files import read_list
from face_io.lists.listing import person_of
from facecaffe.training.starting.holding_out import hold_people_out
from tests.support.checks import assert_close, assert_refused, saved_weights


def test_the_demo_on_ones_own_folder_holds_people_out(any_caffe, faces, tmp_path):
    root = shutil.copytree(faces, tmp_path / "my faces")
    for folder in root.glob("*/"):
        if folder.is_dir():
            (folder / "broken.jpg").touch()
    report = any_caffe.tool("demo", "--faces", root, "--max-iter", 3, cwd=tmp_path).stdout
    assert "accuracy (%)" in report
    assert "These faces are synthetic" not in report
    trained = set(map(person_of, read_list(tmp_path / "demo/train.txt", root).paths))
    tested = set(map(person_of, read_pairs(tmp_path / "demo/pairs.txt").images))
    assert (len(trained), len(tested), len(trained | tested)) == (10, 2, 12)


def test_the_demo_says_that_its_faces_are_synthetic(engine, tmp_path):
    report = engine.run("facecaffe", "demo", "--max-iter", 3, cwd=tmp_path).stdout
    assert "accuracy (%)" in report
    assert "These faces are synthetic" in report


def test_the_demo_clears_no_folder_but_its_own(engine, tmp_path):
    (tmp_path / "precious").touch()
    assert_refused(engine.tool("demo", "--out", tmp_path, check=False), "holds other files")
    assert (tmp_path / "precious").exists()


def test_the_demo_runs_again_and_keeps_what_may_be_the_users(engine, faces, tmp_path):
    words = ["demo", "--faces", faces, "--max-iter", 1]
    engine.tool(*words, cwd=tmp_path)
    (tmp_path / "demo/center/notes.txt").touch()
    assert_refused(engine.tool(*words, cwd=tmp_path, check=False), "center/notes.txt")
    (tmp_path / "demo/center/notes.txt").rename(tmp_path / "demo/center/snapshot_iter_9.caffemodel")
    assert "kept as demo.kept1" in engine.tool(*words, cwd=tmp_path).stdout
    assert (tmp_path / "demo.kept1/center/snapshot_iter_9.caffemodel").exists()


def test_the_commands_that_the_demo_shows_do_what_it_did(engine, faces, tmp_path):
    tried = facecaffe.demo(faces=faces, out=tmp_path / "my demo", max_iter=3)
    weights = saved_weights(tried.weights)
    shutil.rmtree(tmp_path / "my demo/train_lmdb")
    shutil.rmtree(tmp_path / "my demo/center")
    *others, scoring = [shlex.split(line)[1:] for line in tried.commands]
    for words in others:
        engine.tool(*words)
    engine.tool(*scoring, "--json", tmp_path / "scores.json")
    assert_close(saved_weights(tried.weights), weights, 1e-5)
    results = json.loads((tmp_path / "scores.json").read_text())["results"]
    assert [row["accuracy"] for row in results] == [row["accuracy"] for row in tried.rows()]
    assert len(results) == 4


def test_no_copy_of_a_trained_image_is_in_the_pairs(faces, tmp_path):
    root = shutil.copytree(faces, tmp_path / "faces")
    for person in root.glob("synthetic*"):
        shutil.copy(faces / "synthetic0000/synthetic0000_0001.png", person / "copy.png")
    hold_people_out(list_folder(root), tmp_path / "train.txt", tmp_path / "pairs.txt")
    tested = read_pairs(tmp_path / "pairs.txt").images
    assert len(tested) >= 10
    assert not [image for image in tested if "copy" in image]
