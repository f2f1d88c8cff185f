"""A solver frees the diffs that nobody can look at, and trains to the same bits."""

import numpy as np
import pytest

import caffe
from tests.engine.layer_cases import layer
from tests.support.pycaffe import parameters

FILLED = 'weight_filler { type: "xavier" }'
CONVOLUTION = f"convolution_param {{ num_output: 4 kernel_size: 3 pad: 1 {FILLED} }}"
DATA = 'shape { dim: [2, 3, 6, 6] } shape { dim: [2, 5] } data_filler { type: "gaussian" }'
NET = "".join(
    [
        layer("DummyData", f"dummy_data_param {{ {DATA} }}", "", "x target"),
        layer("Convolution", CONVOLUTION, "x", "a"),
        layer("BatchNorm", "", "a", "a"),
        layer("Scale", "", "a", "a"),
        layer("PReLU", "", "a", "a"),
        layer("Convolution", CONVOLUTION, "a", "b", name="second"),
        layer("ELU", "", "b", "b"),
        layer("Eltwise", "", "a b", "sum"),
        layer("LRN", "loss_weight: 0.01", "sum", "normed"),
        layer("InnerProduct", f"inner_product_param {{ num_output: 5 {FILLED} }}", "normed", "y"),
        layer("EuclideanLoss", "", "y target", "loss"),
    ]
)


@pytest.fixture
def new_solver(tmp_path):
    settings = 'base_lr: 0.01 momentum: 0.9 lr_policy: "fixed" random_seed: 1 iter_size: 2'
    (tmp_path / "solver").write_text(f"net_param {{ {NET} }} {settings}")
    return lambda: caffe.get_solver(tmp_path / "solver")


def test_freeing_changes_no_weight_and_the_last_step_keeps_its_diffs(new_solver):
    keeping = new_solver()
    for _ in range(4):
        keeping.step(1)
    freeing = new_solver()
    freeing.step(4)
    np.testing.assert_equal(parameters(freeing.net), parameters(keeping.net))
    for name in "a", "b", "sum", "y":
        assert keeping.net.blobs[name].diff.any()
        np.testing.assert_equal(freeing.net.blobs[name].diff, keeping.net.blobs[name].diff)


def test_the_last_display_of_solve_leaves_the_diffs(new_solver):
    stepped = new_solver()
    stepped.step(4)
    solved = new_solver()
    solved.param.max_iter = 4
    solved.param.display = 2
    solved.param.snapshot_after_train = False
    solved.solve()
    np.testing.assert_equal(solved.net.blobs["b"].diff, stepped.net.blobs["b"].diff)


def test_a_program_that_never_looks_keeps_none(new_solver):
    solver = new_solver()
    solver.shows_diffs = False
    solver.step(2)
    for name in "a", "b", "sum", "y":
        assert solver.net.blobs[name].diff_storage.untouched
    assert solver.net.blobs["loss"].diff == 1


def test_a_callback_finds_the_diffs_in_every_step(new_solver):
    solver = new_solver()
    found = []
    solver.add_callback(lambda: None, lambda: found.append(solver.net.blobs["b"].host_diff.any()))
    solver.step(3)
    assert found == [True] * 3
