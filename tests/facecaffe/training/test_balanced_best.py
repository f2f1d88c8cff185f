import json
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import caffe
import facecaffe
from facecaffe.training.driver import watching
from tests.support.tiny_training import tiny_solver

NET = """
layer { name: "d" type: "HDF5Data" top: "x" top: "label"
    hdf5_data_param { source: "%s" batch_size: 5 } }
layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc"
    inner_product_param { num_output: 2 } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss"
    loss_param { ignore_label: -1 } }
layer { name: "a" type: "Accuracy" bottom: "fc" bottom: "label" top: "gender_accuracy"
    accuracy_param { ignore_label: -1 } }
"""
# Seven of one class, two of the other and one of neither, in two batches.
X = [0, 1, 2, 3, 4, 5, 7, 6, 8, 9]
LABELS = [0, 0, 0, 0, 0, 0, 0, 1, 1, -1]


@pytest.fixture
def solver(tmp_path):
    with h5py.File(tmp_path / "d.h5", "w", libver=("earliest", "v110")) as file:
        file["x"] = np.float32(X)[:, None]
        file["label"] = np.float32(LABELS)
    (tmp_path / "list").write_text(f"{tmp_path}/d.h5\n")
    net = NET % (tmp_path / "list")
    return tiny_solver(tmp_path, "test_iter: 2 test_interval: 2", rate=0.001, net=net)


def test_a_net_that_gives_one_class_ranks_below_any_other(solver):
    net = caffe.Net(solver.with_name("net.prototxt"), caffe.TEST)

    def check(slope, threshold):
        net.params["fc"][0].data[1] = slope
        net.params["fc"][1].data[1] = -slope * threshold
        return watching.TestNetWatch(2, None)(SimpleNamespace(net=net, test_nets=[net], iter=1))

    assert check(1, 3.5).score == pytest.approx((4 / 7 + 1) / 2)
    assert check(-1, 3.5).score == pytest.approx(3 / 7 / 2)
    constant = check(1, 100)
    assert (constant.watched, constant.value) == ("balanced_accuracy", 0.5)
    assert constant.figures["gender_accuracy"] == pytest.approx(0.75)
    assert constant.score < 0


def test_the_tool_says_when_no_check_saw_more_than_one_class(any_caffe, solver):
    shown = any_caffe.tool("train", "--solver", solver).stdout
    assert "validation balanced_accuracy 0.5, gender_accuracy 0.75" in shown
    assert "gave all images one class" in shown
    assert json.loads(solver.with_name("s_best.json").read_text())["measure"] == watching.BALANCED


def test_with_one_class_to_validate_on_the_latest_weights_are_the_best(solver):
    with h5py.File(solver.with_name("d.h5"), "r+") as file:
        file["label"][...] = 0
    run = facecaffe.train(solver)
    assert [row["val_balanced_accuracy"] for row in run.rows()] == [1, 1, 1]
    assert run.best_step == 6
