"""What changes from pass to pass: the warm-up, and a margin that comes in."""

import numpy as np
import pytest

from tests.support.gradients import our_layer
from tests.support.pycaffe import each, successive_passes

INPUTS = {"x": np.random.RandomState(0).randn(4, 3).astype(np.float32), "label": np.arange(4)}
RISING = [0.25, 0.5, 0.75, 1, 1]


@pytest.fixture(scope="module")
def passes(any_caffe):
    margin = "{classes: 4, scale: 1, margin: 0.4, margin_steps: 4}"
    layers = {
        "apart": (our_layer("WarmUp", "{steps: 4}", "x", "y"), "y"),
        "in place": (our_layer("WarmUp", "{steps: 4}", "x", "x"), "x"),
        "margin": (our_layer("CosFace", margin, "x label", "y"), "y"),
        "none": (our_layer("CosFace", "{classes: 4, scale: 1, margin: 0}", "x label", "y"), "y"),
    }
    cases = {name: (text, INPUTS, top, 5) for name, (text, top) in layers.items()}
    return any_caffe.call(each, successive_passes, cases)


@pytest.mark.parametrize("case", ["apart", "in place"])
def test_the_warm_up_lets_more_and_more_of_the_gradient_through(passes, case):
    for (values, gradient), share in zip(passes[case], RISING):
        assert np.array_equal(values, INPUTS["x"])
        assert (gradient == share).all()


def test_the_margin_rises_evenly_and_then_stays(passes):
    plain, _ = passes["none"][0]
    for (logits, _), share in zip(passes["margin"], RISING):
        assert plain - logits == pytest.approx(0.4 * share * np.eye(4), abs=1e-6)
