import itertools

import pytest

import caffe
from tests.engine.parity.solvers import FIXED, SETTINGS, SOLVERS, solver_text, train
from tests.support.checks import assert_close


@pytest.mark.parametrize("name", SETTINGS)
def test_twenty_steps_match_stock(name):
    assert_close(SOLVERS.on_engine(name), SOLVERS.stored(name))


def test_every_setting_makes_a_difference():
    """A limit that is never reached, or a step that never comes, would leave its code untested."""
    for pair in itertools.combinations(SETTINGS, 2):
        one, other = (SOLVERS.stored(name)["data"] for name in pair)
        with pytest.raises(AssertionError, match="Not equal to tolerance"):
            assert_close(one, other, 1e-3)  # This is ten times what the engine is allowed.


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('lr_policy: "cosine"', "lr_policy is 'cosine'; use one of fixed"),
        ('lr_policy: "step"', "needs a stepsize"),
        (f'{FIXED} type: "Lion"', "type is 'Lion'"),
        (f'{FIXED} type: "AdaGrad"', "AdaGrad has no momentum"),
        (f"{FIXED} test_iter: 1", "needs a test_interval"),
        (f'{FIXED} net: "other"', "set exactly one of net"),
    ],
)
def test_a_bad_solver_is_refused(tmp_path, settings, message):
    (tmp_path / "solver").write_text(solver_text(settings))
    with pytest.raises(caffe.CaffeError, match=f"solver: .*{message}"):
        caffe.get_solver(tmp_path / "solver").step(1)


def test_a_tiny_rate_keeps_its_size():
    def update(rate):
        solver = solver_text(FIXED).replace("base_lr: 0.02", f"base_lr: {rate}")
        return train(solver, steps=1)["diff"]["a"][0]

    assert_close(update("1e-9") * 1e9, update("1"), 1e-5)
