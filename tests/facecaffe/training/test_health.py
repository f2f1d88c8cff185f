"""A run that blows up, collapses or does not learn says so, and a healthy one says nothing."""

import gc
import weakref
from dataclasses import replace

import pytest
import torch

import caffe
from facecaffe.nets.training_log import read_curves
from facecaffe.training.driver.health import Health
from facecaffe_files.learning.watch import KEEP_TRAINING
from tests.support.checks import assert_close, assert_refused
from tests.support.pycaffe import parameters
from tests.support.sick_runs import (
    ARCFACE,
    BODY,
    REGRESSION,
    SOFTMAX,
    TRIPLET,
    Run,
    all_watched,
    in_place,
    loss,
    ours,
    product,
    watched,
)

SCORES = product("scores", "feature", 8)
FROZEN = "param { lr_mult: 0 } param { lr_mult: 0 }"
BOUNDED = product("feature", "data", 32) + in_place("TanH", "feature")  # It cannot overflow.
MIXED = (
    SCORES
    + loss(extra='top: "part" loss_weight: 0')
    + 'layer { name: "sum" type: "Power" bottom: "part" top: "sum" loss_weight: 1 }'
)
SUMMED = SCORES + loss(extra='top: "loss" loss_param { normalization: NONE }')
ADVERSARY = """
layer { name: "real" type: "DummyData" top: "real" dummy_data_param {
    shape { dim: 16 } data_filler { type: "constant" value: 1 } } }
"""
MANY = Run(product("scores", "feature", 2000) + loss(), classes=2000, batch_size=32)
RATE_JUMP = 'lr_policy: "multistep" gamma: 1e4'
BLOWN = Run(body=BOUNDED, rate=300, steps=600)

HEALTHY = {
    "softmax": Run(),
    "a few steps that go wrong": replace(BLOWN, steps=30),
    "a margin, far above chance": Run(ARCFACE, noise=2, rate=0.002),
    "a loss that anneals upwards": Run(
        ours("SphereFace", "scores", "feature label", "classes: 8, gamma: 2") + loss(), noise=2
    ),
    "semi-hard triplets": Run(TRIPLET, noise=2),
    "a rare class": Run(classes=2, shares=(0.97, 0.03)),
    "a loss that is a sum": Run(SUMMED, rate=0.001, noise=3),
    "a batch of one": Run(batch_size=1, rate=0.002, steps=200),
    "regression": Run(REGRESSION),
    "a negative weight": Run(SCORES + loss(extra='top: "loss" loss_weight: -1'), BOUNDED, 1),
    "made-up labels": Run(ADVERSARY + SCORES + loss(bottoms="scores real")),
}

# Each has its symptom and its cause, which are said both early and at the end.
SICK = {
    "no rate": (Run(rate=0), "not learning", "base_lr is 0"),
    "a tiny rate": (Run(rate=1e-8), "not learning", "raise base_lr from 1e-08"),
    "frozen": (
        Run(product("scores", "data", 8, extra=FROZEN) + loss(), body=""),
        "not learning",
        "every layer is frozen",
    ),
    "constant inputs": (Run(gain=0, offset=1), "collapsed", "'data' is the same for all"),
    "one label": (Run(classes=1), "every label that was seen is 0", "only that label"),
    "triplets of one label": (Run(TRIPLET, classes=1), "every label", "only that label"),
    "sorted": (Run(is_sorted=True, rate=0.001), "most batches hold a single class", "shuffle"),
    "no filler": (
        Run(body=BODY.replace("xavier", "constant") + in_place("Dropout", "feature")),
        "collapsed",
        "layer 'hidden' start at 0",
    ),
    "wrong labels": (
        Run(has_wrong_labels=True, steps=220),
        "where chance is 2.0",
        "labels belong to the images",
    ),
    "wrong labels in uneven classes": (
        Run(has_wrong_labels=True, steps=220, classes=2, shares=(0.8, 0.2)),
        "where chance is 0.",
        "labels belong to the images",
    ),
    "wrong labels under a margin": (
        Run(ARCFACE, has_wrong_labels=True, steps=220, rate=0.0002),
        "not learning",
        "labels belong to the images",
    ),
    "wrong targets": (
        Run(REGRESSION, has_wrong_labels=True, steps=220),
        "where it started at",
        "labels belong to the images",
    ),
    "unscaled inputs": (
        Run(body=BOUNDED, gain=8, offset=128, steps=220),
        "where chance is",
        "scale it to about -1 to 1",
    ),
    "behind a sum of losses": (Run(MIXED, rate=0), "layer 'loss'", "base_lr is 0"),
    "a loss with no top": (Run(SCORES + loss(extra=""), rate=0), "layer 'loss'", "base_lr is 0"),
    "triplets at their margin": (
        Run(TRIPLET.replace("semihard", "hard"), has_wrong_labels=True, rate=1),
        "'embedding' differs between images",
        "stays at 0.2",
    ),
}


def assert_silent(heard):
    assert (heard["early"], heard["error"], heard["notes"]) == ([], "", [])


def assert_warned(heard, *phrases):
    assert not heard["error"]
    assert len(heard["early"]) == len(heard["notes"]) == 1, heard
    for phrase in phrases:
        assert phrase in heard["early"][0]
        assert phrase in heard["notes"][0]


def overturn(solver, start, end):
    """From one iteration to another, make the classifier sure of the wrong answers."""
    weights = solver.net.params["scores"][0].data
    if solver.iter == start:
        weights *= -1000
    if solver.iter == end:
        weights /= -1000


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_run_is_silent(tmp_path, name):
    assert_silent(watched(HEALTHY[name], tmp_path))


@pytest.mark.parametrize("name", SICK)
def test_a_sick_run_gives_its_cause_early_and_at_the_end(tmp_path, name):
    run, *phrases = SICK[name]
    assert_warned(watched(run, tmp_path), *phrases)


def test_whole_pixel_values_are_not_blamed_where_the_weights_start_small(tmp_path):
    body = BOUNDED.replace('type: "xavier"', 'type: "gaussian" std: 0.001')
    heard = watched(Run(body=body, gain=30, rate=1e-12), tmp_path)
    assert_warned(heard, "raise base_lr")
    assert "scale it" not in heard["notes"][0]


def test_stock_caffe_is_judged_alike(stock, tmp_path):
    healthy = ["a margin, far above chance", "a loss that is a sum", "regression"]
    sick = ["frozen", "no filler", "a loss with no top", "triplets at their margin"]
    runs = {name: HEALTHY[name] for name in healthy} | {name: SICK[name][0] for name in sick}
    heard = stock.call(all_watched, {**runs, "blown": BLOWN}, str(tmp_path))
    for name in healthy:
        assert_silent(heard[name])
    for name in sick:
        assert_warned(heard[name], *SICK[name][1:])
    assert "base_lr 300 is too high" in heard["blown"]["error"]


def test_many_classes_may_sit_at_chance_until_the_run_ends(tmp_path):
    heard = watched(replace(MANY, steps=220, rate=0.002), tmp_path)
    assert heard["early"] == []
    assert "7,040 images are too few for 2,000 classes" in heard["notes"][0]


def test_a_margin_that_rises_may_take_the_loss_with_it(tmp_path):
    losses = []

    def widen_margin(solver):
        classifier = solver.net.layer_dict["scores"]
        classifier.options = replace(classifier.options, margin=solver.iter / 440)
        losses.append(solver.net.blobs["loss"].data.item())

    assert_silent(watched(Run(ARCFACE, noise=2.5, rate=0.1, steps=220), tmp_path, widen_margin))
    assert sum(losses[-20:]) > 1.5 * sum(losses[40:60])


def test_units_that_die_are_named_at_once(tmp_path):
    def kill(solver):
        if solver.iter == 60:
            solver.net.params["hidden"][1].data[...] = -1000

    heard = watched(Run(steps=190), tmp_path, kill)
    assert_warned(heard, "features have collapsed", "the units of 'hidden' are dead")


def test_a_blow_up_ends_early_and_names_the_snapshot_before_it(tmp_path):
    run = Run(body=BOUNDED, steps=900, settings=f"{RATE_JUMP} stepvalue: 95 snapshot: 40")
    heard = watched(run, tmp_path)
    assert heard["steps"] < 320
    assert len(heard["early"]) == 1
    assert heard["error"].endswith(f"The last good snapshot is {tmp_path}/s_iter_80.solverstate.")


def test_a_spike_that_recovers_ends_nothing(tmp_path):
    run = Run(steps=260, rate=0.002, body=BOUNDED, settings="clip_gradients: 1")
    assert_silent(watched(run, tmp_path, lambda solver: overturn(solver, 100, 130)))


def test_a_blow_up_can_be_made_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv(KEEP_TRAINING, "1")
    assert_warned(watched(replace(BLOWN, steps=260), tmp_path), "Training has blown up")


def test_a_loss_that_is_not_finite_has_its_cause_too(tmp_path):
    heard = watched(Run(REGRESSION, gain=30, offset=128), tmp_path)
    assert "training diverged" in heard["error"]
    assert "input of layer 'hidden' runs from" in heard["error"]


@pytest.mark.parametrize("head", [SOFTMAX, REGRESSION], ids=["softmax", "regression"])
def test_runs_that_start_trained_are_silent(tmp_path, head):
    watched(Run(head, noise=0.3, settings="snapshot: 120"), tmp_path)
    resumed = Run(head, noise=0.3, steps=240, rate=1e-9)
    assert_silent(watched(resumed, tmp_path, start=tmp_path / "s_iter_120.solverstate"))
    harder = Run(head, noise=2, steps=220, rate=1e-4)
    assert_silent(watched(harder, tmp_path, start=tmp_path / "s_iter_120.caffemodel"))


def test_the_watch_keeps_no_solver_alive(tmp_path):
    solver = caffe.get_solver(Run().write(tmp_path))
    health = Health(solver, solver.param)
    alive = weakref.ref(solver)
    gc.disable()
    try:
        del solver
        assert alive() is None
    finally:
        gc.enable()
    assert health.last_words() == []


def test_caffe_train_fails_on_a_blow_up_and_keeps_its_snapshots(engine, tmp_path):
    settings = f"{RATE_JUMP} stepvalue: 70 snapshot: 50"
    solver = Run(body=BOUNDED, steps=140, settings=settings).write(tmp_path)
    done = engine.run("caffe", "train", "-solver", solver, check=False)
    assert_refused(done, "has blown up", f"good snapshot is {tmp_path}/s_iter_50.solverstate")
    assert {file.stem for file in tmp_path.glob("*.caffemodel")} == {"s_iter_50", "s_iter_100"}


def test_caffe_train_warns_twice_in_a_log_that_still_parses(engine, tmp_path):
    solver = Run(rate=0, settings="display: 60").write(tmp_path)
    log = engine.run("caffe", "train", "-solver", solver).stderr
    warnings = [line for line in log.splitlines() if "base_lr is 0" in line]
    assert [line[0] for line in warnings] == ["W", "W"]
    (tmp_path / "log").write_text(log)
    assert list(read_curves(tmp_path / "log")["loss", "train total"]) == [0, 60, 120]


def test_step_neither_judges_nor_trains_otherwise_than_solve(tmp_path, capfd):
    run = Run(body=BODY + in_place("Dropout", "feature"))
    solved = caffe.get_solver(run.write(tmp_path / "solved"))
    solved.solve()
    stepped = caffe.get_solver(run.write(tmp_path / "stepped"))
    stepped.step(run.steps)
    assert_close(parameters(solved.net), parameters(stepped.net), 0)
    caffe.get_solver(BLOWN.write(tmp_path / "blown")).step(260)
    assert "blown up" not in capfd.readouterr().err


def test_few_steps_read_a_value_back(tmp_path, monkeypatch):
    """On a GPU, each of these would be a wait."""
    solver = caffe.get_solver(Run(steps=400).write(tmp_path))
    reading_steps = set()

    def spy_on(method):
        plain = getattr(torch.Tensor, method)

        def spy(tensor):
            reading_steps.add(solver.iter)
            return plain(tensor)

        monkeypatch.setattr(torch.Tensor, method, spy)

    monkeypatch.setattr("caffe.solvers.solver.math.isfinite", lambda _: True)  # The CPU's check.
    for method in "__float__", "tolist", "item":
        spy_on(method)
    solver.solve()
    assert 20 < len(reading_steps) < 40
