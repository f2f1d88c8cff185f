import itertools

import pytest

import caffe
from tests.engine.parity.solvers import FIXED, SETTINGS, SOLVERS, solver_text, train
from tests.support.checks import assert_close
from tests.support.pycaffe import parameters, randomize_parameters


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


def test_the_solver_has_the_class_of_its_type(tmp_path):
    (tmp_path / "solver").write_text(solver_text(f'{FIXED} type: "Adam"'))
    assert type(caffe.get_solver(tmp_path / "solver")) is caffe.AdamSolver


@pytest.mark.parametrize("kind", ["SGD", "Adam"])
def test_a_loop_with_apply_update_trains_as_step_does(tmp_path, kind):
    policy = 'lr_policy: "multistep" stepvalue: 2 gamma: 0.5'
    (tmp_path / "solver").write_text(solver_text(f'{policy} type: "{kind}"'))
    stepped, looped = (caffe.get_solver(tmp_path / "solver") for _ in range(2))
    for solver in (stepped, looped):
        randomize_parameters(solver.net)
        for name in solver.net.inputs:
            solver.net.blobs[name].data[...] = 1
        solver.param.base_lr = 0.125
    stepped.step(3)
    rates = []
    for _ in range(3):
        looped.net.clear_param_diffs()
        looped.net.forward()
        looped.net.backward()
        rates.append(looped.lr)
        looped.apply_update()
    assert (looped.iter, rates) == (3, [0.125, 0.125, 0.0625])
    assert_close(parameters(looped.net), parameters(stepped.net))


def test_a_tiny_rate_keeps_its_size():
    def update(rate):
        solver = solver_text(FIXED).replace("base_lr: 0.02", f"base_lr: {rate}")
        return train(solver, steps=1)["diff"]["a"][0]

    assert_close(update("1e-9") * 1e9, update("1"), 1e-5)
