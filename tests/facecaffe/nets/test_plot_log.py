import math

import pytest

import facecaffe
from face_io.pixels.images import read_image
from facecaffe.nets.training_log import read_curves
from tests.engine.test_command import TRAIN, project
from tests.support.checks import assert_refused


def test_curves_from_either_caffes_log(any_caffe, tmp_path):
    (tmp_path / "a $log$").write_text(any_caffe.run("caffe", *TRAIN, cwd=project(tmp_path)).stderr)
    curves = read_curves(tmp_path / "a $log$")
    assert curves["learning rate", "rate"] == {0: 0.1, 2: 0.05, 4: 0.05}
    assert curves["accuracy", "test acc"] == {0: 0, 3: 1, 6: 1}
    assert list(curves["loss", "train total"]) == [0, 2, 4, 6]
    first = [curves["loss", name][0] for name in ["train total", "train loss", "test loss"]]
    assert first == pytest.approx([2 * math.log(3), math.log(3), math.log(3)], rel=1e-5)
    any_caffe.tool("plot_log", "a $log$", "a $log$", cwd=tmp_path)
    assert read_image(tmp_path / "a $log$.png").std() > 5


def test_an_empty_log_says_how_to_save_one(engine, tmp_path):
    (tmp_path / "log").touch()
    assert_refused(engine.tool("plot_log", tmp_path / "log", check=False), "2> train.log")


LOG = """\
Train net output #0: before_any_iteration = 1
Iteration 0, Testing net (#0)
    Test net output #0: accuracy = 0.25
Iteration 0, Testing net (#1)
    Test net output #0: rmse = 4e+00
Iteration 0 (0 iter/s, 1s/10 iters), loss = 3
    Train net output #0: pose_weight = 0.5
    Train net output #1: center = 2 (* 0.5 = 1 loss)
    Train net output #2: pair = 7
    Train net output #3: pair = 8
Iteration 0, lr = 0.1
Iteration 10, loss = 9
Iteration 20, loss = 1
Iteration 10, loss = 2
"""


def test_each_kind_of_output_finds_its_panel_and_a_resumed_run_wins(tmp_path):
    (tmp_path / "log").write_text(LOG)
    plot = facecaffe.plot_log(tmp_path / "log", out=tmp_path / "curves.svg")
    assert [(curve.panel, curve.name, curve.values) for curve in plot.curves] == [
        ("accuracy", "test accuracy", [0.25]),
        ("RMSE", "test #1 rmse", [4]),
        ("loss", "train total", [3, 2, 1]),
        ("task weights", "train pose_weight", [0.5]),
        ("loss", "train center", [2]),
        ("other outputs", "train pair", [7]),
        ("other outputs", "train pair (#3)", [8]),
        ("learning rate", "rate", [0.1]),
    ]
    assert [row["iteration"] for row in plot.rows() if row["name"] == "train total"] == [0, 10, 20]
    assert "task weights" in plot.out.read_text()


def test_a_picture_that_may_be_the_users_is_kept(tmp_path):
    (tmp_path / "log").write_text("Iteration 0, loss = 1")
    (tmp_path / "log.png").write_text("mine")
    (note,) = facecaffe.plot_log(tmp_path / "log", force=True).notes
    assert note.endswith("it is kept as log.png.kept1")
    assert (tmp_path / "log.png.kept1").read_text() == "mine"
    assert not facecaffe.plot_log(tmp_path / "log", force=True).notes
