"""What a solver file asks for in its `# facecaffe:` line happens under both of our trainers."""

import json

import numpy as np
import pytest

import facecaffe
from face_io.errors import InputError
from face_io.models.notes import read_solver_note
from facecaffe_files.solver_note import SolverNote
from tests.support.checks import assert_close, assert_refused, saved_weights
from tests.support.tiny_training import tiny_solver


def note(**fields):
    return f"# facecaffe: {json.dumps({'format_version': 1, **fields})}"


def biases(solver, iteration):
    return saved_weights(solver.with_name(f"s_iter_{iteration}.caffemodel"))["fc"][1]


def biases_by_hand(momenta):
    """The tiny net's input is four halves, so its scores are twice its biases."""
    values = np.zeros(3)
    velocity = np.zeros(3)
    for momentum in momenta:
        shares = np.exp(2 * values) / np.exp(2 * values).sum()
        velocity = momentum * velocity + 0.1 * (shares - [0, 1, 0])
        values -= velocity
    return values


def test_the_momentum_rises_alike_under_both_trainers_and_on_resuming(engine, any_caffe, tmp_path):
    solver = tiny_solver(tmp_path, f"{note(final_momentum=0.9)}\nsnapshot: 7", steps=20)
    expected = biases_by_hand([0.5 + 0.4 * (step // 2) / 10 for step in range(20)])
    for flags in [], ["--snapshot", tmp_path / "s_iter_7.solverstate"]:
        engine.run("caffe", "train", "--solver", solver, *flags)
        assert_close(biases(solver, 20), expected, 1e-5)
        (tmp_path / "s_iter_20.caffemodel").unlink()
        any_caffe.tool("train", "--solver", solver, "--every", 9, *flags)
        assert_close(biases(solver, 20), expected, 1e-5)
        assert len(list(tmp_path.glob("s_iter*"))) == 6


def test_a_change_of_momentum_on_stock_leaves_the_starting_weights(stock, tmp_path):
    facecaffe.train(tiny_solver(tmp_path, steps=2))
    start = tmp_path / "s_iter_2.caffemodel"
    original = start.read_bytes()
    solver = tiny_solver(tmp_path, note(final_momentum=0.9), steps=4)
    stock.tool("train", "--solver", solver, "--weights", start)
    assert start.read_bytes() == original


def test_the_noted_weights_are_loaded_unless_others_are_given(engine, tmp_path):
    first = tiny_solver(tmp_path / "first, é", "snapshot: 3")
    facecaffe.train(first)
    start = first.with_name("s_iter_6.caffemodel")
    solver = tiny_solver(tmp_path, note(weights=str(start)), rate=0)
    engine.run("caffe", "train", "-solver", solver)
    assert_close(biases(solver, 6), biases(first, 6), 0)
    facecaffe.train(solver)
    assert_close(biases(solver, 6), biases(first, 6), 0)

    start.unlink()
    assert_refused(engine.run("caffe", "train", "-solver", solver, check=False), start, "missing")
    with pytest.raises(InputError, match="which is missing"):
        facecaffe.train(solver)
    engine.run("caffe", "train", "-solver", solver, "-snapshot", tmp_path / "s_iter_6.solverstate")
    facecaffe.train(solver, weights=first.with_name("s_iter_3.caffemodel"))
    assert_close(biases(solver, 6), biases(first, 3), 0)


def test_check_net_says_what_stock_caffe_needs(small_lmdbs, tmp_path):
    facecaffe.make_prototxt(
        "softmax", data=small_lmdbs[0], out=tmp_path, net="small", max_iter=1, batch_size=4
    )
    facecaffe.train(tmp_path / "solver.prototxt")
    model = tmp_path / "snapshot_iter_1.caffemodel"
    recipe = facecaffe.make_prototxt(
        "center", data=small_lmdbs[0], out=tmp_path / "my run", net="small", finetune=model
    )

    solver, start = recipe.solver, recipe.finetune
    found = facecaffe.check_net(solver)
    assert found.ok
    assert f"needs `-weights '{start}'`" in found.notes[0]
    assert not found.weights_uses[0].unset
    unfitted = facecaffe.check_net(solver, weights=model)
    assert unfitted.weights_uses[0].unset == ["fc6_new", "center_loss"]
    start.unlink()
    assert "which is missing" in facecaffe.check_net(solver).problems[0].message
    rising = tiny_solver(tmp_path, note(final_momentum=0.9))
    assert "will stay at 0.5" in facecaffe.check_net(rising).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        '# facecaffe: {"format_version": 1, "final_momentum": 0.999}\nbase_lr: 1\n',
        '\ufeffbase_lr: 1\r\n  #facecaffe:{"final_momentum": 0.999, "format_version": 1} \r\n',
    ],
)
def test_a_note_is_read_as_written_or_as_typed(tmp_path, text):
    (tmp_path / "solver").write_bytes(text.encode())
    assert read_solver_note(tmp_path / "solver") == SolverNote(final_momentum=0.999)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (note(final_momentum=1.5), "final_momentum is 1.5"),
        (note(weight="w"), "not 'weight'"),
        (note(weights=3), "weights is 3"),
        (note(format_version=2), "newer facecaffe"),
        (note()[:-1], "is damaged"),
        (f"{note(weights='a')}\n{note(weights='b')}", "Keep one"),
    ],
)
def test_a_bad_note_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"solver.prototxt.*{message}"):
        read_solver_note(tiny_solver(tmp_path, text))
