import numpy as np
import pytest

import caffe
from caffe_layers.maths.local import LocalProduct
from tests.engine.layer_cases import layer
from tests.support.checks import assert_close
from tests.support.gradients import LOSS_WEIGHT, examine, our_layer
from tests.support.pycaffe import each, net_over

X = np.random.RandomState(0).randn(2, 2, 5, 4).astype(np.float32) / 2
SQUARES = layer("EuclideanLoss", f"loss_weight: {LOSS_WEIGHT}", "y t", "loss")
GRIDS = {"locally shared": ", grid: [2, 2]", "locally connected": ""}


def local(options):
    return our_layer("LocalConvolution", f"{{outputs: 3, kernel: 2{options}}}", "x", "y")


@pytest.mark.parametrize("grid", [(1, 1), (2, 2), (4, 3)])
def test_each_position_uses_its_own_bank(grid):
    random = np.random.RandomState(1)
    banks = grid[0] * grid[1]
    weights = random.randn(banks, 3, 2, 2, 2)
    bias = random.randn(banks, 3)
    bank_of_row = {1: [0, 0, 0, 0], 2: [0, 0, 1, 1], 4: [0, 1, 2, 3]}[grid[0]]
    bank_of_column = {1: [0, 0, 0], 2: [0, 1, 1], 3: [0, 1, 2]}[grid[1]]
    expected = np.zeros((2, 3, 4, 3))
    for n, output, row, column in np.ndindex(expected.shape):
        bank = bank_of_row[row] * grid[1] + bank_of_column[column]
        window = X[n, :, row : row + 2, column : column + 2]
        expected[n, output, row, column] = (window * weights[bank, output]).sum()
        expected[n, output, row, column] += bias[bank, output]
    assert_close(LocalProduct(X.astype(float), weights, bias, grid).y, expected, 1e-9)


def test_gradients_match_finite_differences(any_caffe):
    inputs = {"x": X, "t": np.random.RandomState(2).randn(2, 3, 4, 3) / 2}
    cases = {name: (local(grid) + SQUARES, inputs, 0.1) for name, grid in GRIDS.items()}
    results = any_caffe.call(each, examine, cases)
    for name, banks in zip(GRIDS, [4, 12]):
        result = results[name]
        diffs = result["parameter diffs"]["LocalConvolution"]
        assert [diff.shape for diff in diffs] == [(banks, 3, 2, 2, 2), (banks, 3)]
        assert_close(result["gradient"], result["numeric gradient"], 1e-3)
        assert_close(diffs, result["numeric parameter gradients"]["LocalConvolution"], 1e-3)
        assert_close(result["parameter diffs twice"]["LocalConvolution"], [2 * d for d in diffs])


def test_a_grid_finer_than_the_output_is_refused():
    with pytest.raises(caffe.CaffeError, match="does not fit its output"):
        net_over(local(", grid: [5, 1]"), {"x": X})
