import os
import signal

import pytest

import facecaffe
from face_io.errors import Stopped
from facecaffe.training.driver import watching
from facecaffe.training.recipes.prototxts import latest_state
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_close, saved_weights
from tests.support.tiny_training import contents, tiny_solver

TRAIN = ["python", "-u", CHECKOUT / "tools/train.py", "--solver"]


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_the_group_gives_a_snapshot_that_resumes_exactly(
    any_caffe, small_lmdbs, tmp_path, sent
):
    settings = {"net": "hidden", "max_iter": 5600, "batch_size": 4, "lr": 0.001}
    facecaffe.make_prototxt("softmax", data=small_lmdbs[0], out=tmp_path, **settings)
    solver = tmp_path / "solver.prototxt"
    run = any_caffe.start(*TRAIN, solver, "--every", 2, start_new_session=True)
    next(line for line in run.stdout if "Iteration 2," in line)
    run.stdout.close()  # As when the terminal is gone.
    os.killpg(run.pid, sent)
    assert "Traceback" not in run.stderr.read()
    assert run.wait(60) == 128 + sent

    state = latest_state(tmp_path)
    steps = int(state.stem.split("_")[2]) + 2
    solver.write_text(solver.read_text().replace("max_iter: 5600", f"max_iter: {steps}"))
    results = []
    for flags in ["--snapshot", state], []:
        any_caffe.tool("train", "--solver", solver, *flags)
        results.append(saved_weights(tmp_path / f"snapshot_iter_{steps}.caffemodel"))
    assert_close(*results, 0)


def test_a_signal_cuts_a_check_short(tmp_path, monkeypatch):
    look = watching.TestNetWatch.__call__

    def endless(watch, solver):
        if solver.iter == 4:
            signal.raise_signal(signal.SIGTERM)
            pytest.fail("the check went on")
        return look(watch, solver)

    monkeypatch.setattr(watching.TestNetWatch, "__call__", endless)
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(Stopped) as raised:
        facecaffe.train(tiny_solver(tmp_path, "test_iter: 1 test_interval: 2"))
    assert raised.value.signal_number == signal.SIGTERM
    assert list(contents(tmp_path, "s_iter*")) == ["s_iter_4.caffemodel", "s_iter_4.solverstate"]
    assert signal.getsignal(signal.SIGTERM) == handler

    monkeypatch.undo()
    solver = tmp_path / "solver.prototxt"
    assert facecaffe.train(solver, resume=True, callback=lambda now: now.stop()).best_step == 4


def test_under_nohup_training_goes_on(engine, tmp_path):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    run = engine.start(*TRAIN, tiny_solver(tmp_path, steps=10**8), preexec_fn=nohup)
    next(line for line in run.stdout if "Iteration 1000," in line)
    run.send_signal(signal.SIGHUP)
    next(line for line in run.stdout if "Iteration 3000," in line)
    run.terminate()
    run.communicate(timeout=60)
    assert run.returncode == 128 + signal.SIGTERM


def test_caffe_train_snapshots_though_its_log_is_closed(engine, tmp_path):
    run = engine.start("caffe", "train", "-solver", tiny_solver(tmp_path, steps=10**8))
    next(line for line in run.stderr if "Solving" in line)
    run.stderr.close()
    run.terminate()
    run.wait(60)
    assert len(contents(tmp_path, "s_iter*")) == 2
