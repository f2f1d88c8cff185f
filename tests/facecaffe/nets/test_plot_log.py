import math

import pytest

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
