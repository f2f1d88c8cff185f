import json
import re

import pytest

import facecaffe
from data_prep.synthetic import write_faces
from tests.support.checks import assert_close, assert_refused, saved_weights


@pytest.fixture
def solver(small_lmdbs, tmp_path):
    train, val = small_lmdbs
    facecaffe.make_prototxt(
        "center", data=train, out=tmp_path, net="small", val=val, max_iter=20, batch_size=16
    )
    return tmp_path / "solver.prototxt"


def test_it_trains_as_caffe_does_and_keeps_the_best(any_caffe, engine, solver, tmp_path):
    pairs, last = tmp_path / "pairs.txt", tmp_path / "snapshot_iter_20.caffemodel"
    faces = tmp_path / "others"
    write_faces(faces, people=12, images_each=6, seed=1)
    engine.tool("make_pairs", faces, pairs)
    any_caffe.run("caffe", "train", "-solver", solver)
    by_caffe, watched = saved_weights(last), ["--pairs", pairs, "--images", faces]
    last.unlink()
    shown = any_caffe.tool("train", "--solver", solver, *watched, "--every", 10).stdout
    assert_close(saved_weights(last), by_caffe, 1e-6)

    scores = dict(re.findall(r"Iteration (\d+).*verification accuracy (\S+)%", shown))
    assert list(scores) == ["0", "10", "20"]
    del scores["0"]
    best = ["--model", tmp_path / "deploy.prototxt", "--weights"]
    best += [tmp_path / "snapshot_best.caffemodel", "--pca", "none"]
    engine.tool("lfw_eval", *watched, *best, "--json", tmp_path / "best.json")
    accuracy = json.loads((tmp_path / "best.json").read_text())["headline"]["accuracy"]
    assert 100 * accuracy == pytest.approx(max(map(float, scores.values())), abs=0.01)


def test_patience_stops_a_run_that_does_not_improve_and_it_resumes(engine, solver, tmp_path):
    solver.write_text(re.sub(r"base_lr: \S+", "base_lr: -0.01", solver.read_text()))
    shown = engine.tool("train", "--solver", solver, "--every", 2, "--patience", 2).stdout
    best = json.loads((tmp_path / "snapshot_best.json").read_text())["iteration"]
    assert "stopping early" in shown
    state = tmp_path / f"snapshot_iter_{best + 4}.solverstate"
    shown = engine.tool("train", "--solver", solver, "--snapshot", state, "--every", 2).stdout
    assert re.findall(r"Iteration (\d+)", shown) == [str(n) for n in range(best + 4, 21, 2)]
    assert f"from iteration {best}" in shown


def test_mistakes_show_before_training(engine, solver, faces, tmp_path):
    (tmp_path / "pairs.txt").write_text("a/1.jpg a/2.jpg 1\na/1.jpg b/1.jpg 0\n" * 10)
    for flags, message in [
        (["--pairs", tmp_path / "pairs.txt", "--images", faces], "a/1.jpg"),
        (["--snapshot", solver], "not a .solverstate"),
    ]:
        assert_refused(engine.tool("train", "--solver", solver, *flags, check=False), message)
    assert not list(tmp_path.glob("snapshot*"))
