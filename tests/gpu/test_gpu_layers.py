"""Each layer and each solver on a GPU, against stock Caffe's stored outputs or against the CPU."""

import re

import numpy as np
import pytest

import caffe_layers
from tests.engine.layer_cases import layer
from tests.engine.parity.data import DATA
from tests.engine.parity.layers import LAYERS, run_layers
from tests.engine.parity.recurrent import RECURRENT
from tests.engine.parity.solvers import SOLVERS
from tests.gpu import our_layer_cases
from tests.support import pycaffe
from tests.support.checks import assert_close

SUITES = {suite.name: suite for suite in (LAYERS, RECURRENT, DATA, SOLVERS)}
X = np.random.RandomState(0).randn(2, 3, 4, 5).astype(np.float32)
# Stock Caffe 1.0 lacks the native Clip and Swish.
AGAINST_THE_CPU = {
    **our_layer_cases.CASES,
    "native Clip": (layer("Clip", "clip_param { min: -1 max: 1 }"), {"x": X}, 0, True),
    "native Swish": (layer("Swish", "swish_param { beta: 2 }"), {"x": X}, 0, True),
}


@pytest.mark.parametrize(
    ("suite", "case"), [(name, case) for name, suite in SUITES.items() for case in suite.cases]
)
def test_it_matches_stock(gpu, suite, case):
    with gpu.in_use():
        found = SUITES[suite].on_engine(case)
    assert_close(found, SUITES[suite].stored(case))


@pytest.mark.parametrize("case", AGAINST_THE_CPU)
def test_it_matches_the_cpu(gpu, case):
    expected = run_layers(*AGAINST_THE_CPU[case])
    with gpu.in_use():
        found = run_layers(*AGAINST_THE_CPU[case])
    assert_close(found, expected)


def test_every_python_layer_has_a_case():
    texts = "".join(text for text, *_ in our_layer_cases.CASES.values())
    in_the_recipes = {"FaceData", "KeypointData"}
    assert {*re.findall(r'layer: "(\w+)"', texts), *in_the_recipes} == set(caffe_layers._MODULES)


def test_dropout_drops_its_share_anew_and_in_both_passes(gpu):
    dropout = layer("Dropout", "dropout_param { dropout_ratio: 0.75 }")
    with gpu.in_use():
        first, second = pycaffe.successive_passes(dropout, {"x": np.ones((100, 100))}, "y", 2)
    values, gradient = first
    assert set(values.flat) == {0, 4}
    assert values.mean() == pytest.approx(1, abs=0.1)
    assert np.array_equal(gradient, values)
    assert not np.array_equal(second[0], values)
