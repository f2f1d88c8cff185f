"""facecaffe.train as a program meets it: its result, its callback, and what it leaves behind."""

import logging
import os
import signal
import subprocess

import numpy as np
import pytest

import facecaffe
from data_prep.synthetic import write_faces
from tests.support.checks import assert_close, saved_weights
from tests.support.tiny_training import NET, contents, tiny_solver, train_three_times_and_score

CHECKED = "test_iter: 1 test_interval: 2"
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def snapshot_names(iteration):
    return [f"s_iter_{iteration}.caffemodel", f"s_iter_{iteration}.solverstate"]


def test_without_checks_the_weights_are_the_last_snapshots(tmp_path):
    run = facecaffe.train(str(tiny_solver(tmp_path)), every=4)
    assert [run.weights, run.solverstate] == [tmp_path / name for name in snapshot_names(6)]
    assert run.last_weights == run.weights
    assert (run.best_weights, run.best_step, run.check) == (None, None, None)
    assert (run.step, run.ended_by) == (6, "max_iter")

    assert run.losses[0] == pytest.approx(np.log(3))  # The three classes start equal.
    assert (np.diff(run.losses) < 0).all()
    smoothed = [run.losses[0]]
    for loss in run.losses[1:]:
        smoothed.append(0.95 * smoothed[-1] + 0.05 * loss)
    assert [row["step"] for row in run.rows()] == [4, 6]
    assert [row["loss"] for row in run.rows()] == pytest.approx([smoothed[3], smoothed[5]])
    assert run.loss == pytest.approx(smoothed[5])


def test_with_checks_the_weights_are_the_best(tmp_path):
    run = facecaffe.train(tiny_solver(tmp_path, CHECKED, rate=-0.1))  # It only gets worse.
    assert (run.weights, run.best_step) == (tmp_path / "s_best.caffemodel", 2)
    assert run.last_weights == tmp_path / "s_iter_6.caffemodel"
    assert (run.check.step, run.check.watched) == (6, "loss")
    # The data is constant, so a check's loss is that of the following step.
    assert [row["val_loss"] for row in run.rows()[:2]] == pytest.approx(run.losses[[2, 4]])

    run = facecaffe.train(tiny_solver(tmp_path, CHECKED, rate=-0.1), patience=1)
    assert (run.step, run.ended_by) == (4, "patience")
    assert_close(saved_weights(run.last_weights), saved_weights(run.best_weights), 0)


def test_the_callback_sees_every_step_and_only_stop_ends_the_run(tmp_path):
    seen = []

    def callback(now):
        seen.append(now)
        if now.step == 5:
            now.stop()
        return True  # As a progress bar's update does.

    solver = tiny_solver(tmp_path, CHECKED, steps=9, rate=-0.1)
    run = facecaffe.train(solver, callback=callback, patience=5)
    assert [(now.step, now.max_iter) for now in seen] == [(step, 9) for step in range(1, 6)]
    assert [now.check and now.check.step for now in seen] == [None, 2, 2, 4, 4]
    assert [now.outputs["loss"] for now in seen] == pytest.approx(run.losses)
    assert (run.step, run.ended_by) == (5, "callback")
    assert ["val_loss" in row for row in run.rows()] == [True, True, False]

    resumed = facecaffe.train(solver, snapshot=run.solverstate)
    straight = facecaffe.train(tiny_solver(tmp_path / "straight", steps=9, rate=-0.1))
    assert_close(np.concatenate([run.losses, resumed.losses]), straight.losses, 0)


@pytest.mark.parametrize("kind", [RuntimeError, PermissionError, MemoryError])
def test_the_callbacks_exception_goes_on_after_a_snapshot(tmp_path, kind):
    error = kind("mine")

    def callback(now):
        if now.step == 3:
            raise error

    with pytest.raises(kind, match="mine") as raised:
        facecaffe.train(tiny_solver(tmp_path), callback=callback)
    assert raised.value is error
    assert list(contents(tmp_path, "s_iter*")) == snapshot_names(3)


def test_an_interrupt_goes_on_after_a_snapshot_and_the_handlers_are_back(tmp_path):
    def interrupt(now):
        if now.step == 3:
            signal.raise_signal(signal.SIGINT)
            pytest.fail("the callback went on")

    handlers = [signal.getsignal(number) for number in SIGNALS]
    with pytest.raises(KeyboardInterrupt):
        facecaffe.train(tiny_solver(tmp_path), callback=interrupt)
    assert list(contents(tmp_path, "s_iter*")) == snapshot_names(3)
    assert [signal.getsignal(number) for number in SIGNALS] == handlers


def test_several_solvers_are_trained_in_turn_until_the_callback_stops_one(tmp_path):
    a, b, c = [tiny_solver(tmp_path / name, steps=2) for name in "abc"]
    run = facecaffe.train([a, b, c], callback=lambda now: now.solver == b and now.stop())
    assert [(one.solver, one.step) for one in run.runs] == [(a, 2), (b, 1)]
    assert [(row["solver"], row["step"]) for row in run.rows()] == [(a, 1), (a, 2), (b, 1)]
    assert run.weights == tmp_path / "b/s_iter_1.caffemodel"
    assert not contents(tmp_path / "c", "s_*")


def test_it_logs_and_prints_nothing(tmp_path, caplog, capfd):
    with caplog.at_level(logging.INFO, "facecaffe"):
        facecaffe.train(tiny_solver(tmp_path, CHECKED))
    assert f"Best: {tmp_path}/s_best.caffemodel, from iteration 6" in caplog.messages
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": "p"}, "`pairs` and `images` go together"),
        ({"weights": "w", "snapshot": "s"}, "only one of `weights` and `snapshot`"),
        ({"patience": 2}, "nothing to watch. Give `pairs`"),
        ({"callback": 3}, "`callback` must be a function"),
    ],
)
def test_mistakes_are_named_as_python_has_them(tmp_path, options, message):
    with pytest.raises(facecaffe.InputError, match=message):
        facecaffe.train(tiny_solver(tmp_path), **options)


def test_a_process_trains_again_and_scores_and_nothing_is_left(any_caffe, faces, tmp_path):
    facecaffe.build_lmdb(faces, tmp_path / "db", resize=(28, 24))
    write_faces(tmp_path / "test", people=6, images_each=4, seed=1)
    facecaffe.make_pairs(tmp_path / "test", tmp_path / "pairs.txt")
    seen = any_caffe.call(train_three_times_and_score, tmp_path)
    assert_close(*seen["losses"], 0)
    assert 0.3 < seen["accuracy"] <= 1
    assert any(name.startswith("process") for name in seen["during"])
    assert str(tmp_path / "run/.snapshot_iter_N.lock") in seen["during"]
    assert seen["after an error"] == set()
    assert seen["at the end"] == set()
    assert not list(tmp_path.rglob(".*.lock"))


@pytest.mark.parametrize("trainer", ["caffe", "python"])
def test_training_does_not_import_a_users_data_prep(any_caffe, small_lmdbs, tmp_path, trainer):
    data, val = small_lmdbs
    recipe = facecaffe.make_prototxt(
        "center", data=data, val=val, out=tmp_path / "run", net="small", max_iter=2, batch_size=8
    )
    write_faces(tmp_path / "test", people=6, images_each=4, seed=1)
    facecaffe.make_pairs(tmp_path / "test", tmp_path / "pairs.txt")
    (tmp_path / "data_prep.py").write_text("raise RuntimeError('this one belongs to the user')")
    call = "facecaffe.train('run/solver.prototxt', pairs='pairs.txt', images='test')"
    script = f"import facecaffe; {call}"
    words = {"caffe": ["train", "-solver", recipe.solver], "python": ["-c", script]}[trainer]
    path = f"{tmp_path}{os.pathsep}{any_caffe.env['PYTHONPATH']}"
    done = subprocess.run(
        [any_caffe.bin / trainer, *words],
        env={**any_caffe.env, "PYTHONPATH": path},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert recipe.final_weights.exists()


def test_an_earlier_result_follows_its_files_when_a_later_run_takes_their_names(tmp_path):
    first = facecaffe.train(tiny_solver(tmp_path, CHECKED, rate=0.1))
    before = [path.read_bytes() for path in (first.weights, first.last_weights, first.solverstate)]
    second = facecaffe.train(tiny_solver(tmp_path, CHECKED, rate=0.01))
    after = [path.read_bytes() for path in (first.weights, first.last_weights, first.solverstate)]
    assert after == before
    assert first.weights.parent == tmp_path / "earlier-run-1"
    assert second.weights.read_bytes() != before[0]
    assert "earlier-run-1" in second.notes[0]


def test_a_callback_keeps_its_draws_but_cannot_move_the_run(tmp_path, monkeypatch):
    solver = tiny_solver(tmp_path)
    solver.write_text(solver.read_text().replace(f"{tmp_path}/", ""))
    (tmp_path / "plots").mkdir()
    monkeypatch.chdir(tmp_path)
    draws = []

    def callback(now):
        draws.append(np.random.random())
        os.chdir("plots")

    for _ in range(2):
        assert facecaffe.train(solver, callback=callback).weights.exists()
    assert os.listdir(tmp_path / "plots") == []
    assert len(set(draws)) == 12

    monkeypatch.chdir("plots")
    with pytest.raises(facecaffe.MissingFile, match="train from where it was made"):
        facecaffe.train(solver)


def test_a_foreign_state_or_a_missing_gpu_is_an_error_and_no_abort(any_caffe, tmp_path):
    tiny_solver(tmp_path / "own")
    tiny_solver(tmp_path / "adam", 'type: "Adam"')
    tiny_solver(tmp_path / "wider", net=NET.replace("num_output: 3", "num_output: 4"))
    (tmp_path / "mine.py").write_text(
        """
import facecaffe
others = [facecaffe.train(f"{name}/solver.prototxt").solverstate for name in ("adam", "wider")]
print(facecaffe.train("adam/solver.prototxt", snapshot=others[0]).step)
for options in [{"snapshot": others[0]}, {"snapshot": others[1]}, {"gpu": 99}]:
    try:
        facecaffe.train("own/solver.prototxt", **options)
    except facecaffe.InputError as error:
        print("does not fit" in str(error), "GPU" in str(error).upper())
"""
    )
    done = any_caffe.run("python", "mine.py", cwd=tmp_path)
    assert done.stdout.splitlines() == ["6", "True False", "True False", "False True"]
