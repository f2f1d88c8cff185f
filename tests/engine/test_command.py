import shutil
import signal
import subprocess

import pytest

import caffe
from tests.engine.parity.commands import (
    ADAM_SOLVERS,
    COMMANDS,
    NET,
    SHARING_NET,
    SOLVER,
    TRAIN,
    messages,
    project,
)
from tests.support.checks import assert_close, assert_refused, saved_weights


@pytest.fixture(scope="module")
def trained(tmp_path_factory, engine):
    folder = project(tmp_path_factory.mktemp("trained"))
    engine.run("caffe", *TRAIN, cwd=folder)
    return folder


def assert_resumed_at_four(log):
    """This net has no randomness, so a run that started over would end with the same weights."""
    assert "Iteration 4, lr = " in log
    assert "Iteration 2, lr = " not in log


def test_train_test_and_time_log_and_save_what_stock_does():
    case = "train, test and time"
    assert_close(COMMANDS.on_engine(case), COMMANDS.stored(case))


def test_a_moved_snapshot_resumes(engine, trained, tmp_path):
    (tmp_path / "moved").mkdir()
    for file in trained.glob("s_iter_4.*"):
        shutil.copy(file, tmp_path / "moved")
    folder = project(tmp_path, SOLVER.replace('"s"', '"new/folder/s"'))
    done = engine.run("caffe", *TRAIN, "-snapshot", "moved/s_iter_4.solverstate", cwd=folder)
    assert_resumed_at_four(done.stderr)
    model = "s_iter_6.caffemodel"
    assert_close(saved_weights(folder / "new/folder" / model), saved_weights(trained / model), 0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_signals_snapshot_and_stop(engine, tmp_path, stop):
    solver = SOLVER.replace("max_iter: 6", "max_iter: 1000000").replace("snapshot: 4", "")
    command = [engine.bin / "caffe", *TRAIN]
    with subprocess.Popen(
        command, cwd=project(tmp_path, solver), stderr=subprocess.PIPE, text=True
    ) as run:
        for awaited, sent in [("lr = ", signal.SIGHUP), ("solver state", 0), ("lr = ", stop)]:
            next(line for line in run.stderr if awaited in line)
            run.send_signal(sent)
        assert "Optimization stopped early." in run.stderr.read()
    assert run.returncode == 0
    assert len(list(tmp_path.glob("*.solverstate"))) == 2


def test_a_label_out_of_range_stops_training(engine, tmp_path):
    done = engine.run("caffe", *TRAIN, cwd=project(tmp_path, label=3), check=False)
    assert_refused(done, "layer 'loss'", "got label 3, but there are 3 classes")


def test_divergence_stops_training_and_keeps_the_good_snapshot(engine, tmp_path):
    solver = SOLVER.replace("base_lr: 0.1", "base_lr: 1e6 weight_decay: 1")
    done = engine.run(
        "caffe", *TRAIN, cwd=project(tmp_path, solver.replace("r: 6", "r: 60")), check=False
    )
    assert_refused(
        done, "diverged", "'fc', from layer 'fc'", "good snapshot is s_iter_4.solverstate"
    )
    assert [file.name for file in tmp_path.glob("*.caffemodel")] == ["s_iter_4.caffemodel"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-weights whole.caffemodel", "has weights for none of the net's layers"),
        ("-weights cut.caffemodel", "cut.caffemodel is not a caffemodel, or it is cut off"),
        ("-weights none.caffemodel", "cannot read none.caffemodel"),
        ("-snapshot whole.caffemodel", "whole.caffemodel is not a solver state"),
        ("-weights a -snapshot b", "not both"),
        ("-gpu 99", "GPU 99 was asked for"),
    ],
)
def test_wrong_files_and_flags_are_refused(engine, trained, tmp_path, flags, message):
    model = (trained / "s_iter_6.caffemodel").read_bytes()
    (tmp_path / "whole.caffemodel").write_bytes(model)
    (tmp_path / "cut.caffemodel").write_bytes(model[:-9])
    folder = project(tmp_path, net=NET.replace('name: "fc"', 'name: "other"'))
    assert_refused(engine.run("caffe", *TRAIN, *flags.split(), cwd=folder, check=False), message)


def test_more_ranks_than_gpus_are_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(caffe.runtime, "gpu_count", lambda: 1)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pytest.raises(caffe.CaffeError, match=r"GPU 1 .* machine's 2 ranks .*--nproc-per-node"):
        caffe.runtime.require_gpu(1)


def test_the_command_says_whose_it_is_and_runs_on_no_other_caffe(engine, tmp_path):
    assert "facecaffe" in engine.run("caffe", "--version").stdout
    (tmp_path / "caffe").mkdir()
    (tmp_path / "caffe/__init__.py").touch()
    environment = {**engine.env, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [engine.bin / "caffe", "train"], env=environment, capture_output=True, text=True
    )
    assert_refused(done, f"`import caffe` finds {tmp_path}")


def resume(caffe, folder, case, files):
    """Return how a run ends that goes on from these snapshot files."""
    project(folder, ADAM_SOLVERS[case], SHARING_NET)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (state,) = folder.glob("*.solverstate*")
    log = caffe.run("caffe", *TRAIN, "-snapshot", state.name, cwd=folder).stderr
    assert_resumed_at_four(log)
    return messages(log, "Iteration 6, Testing")


@pytest.mark.parametrize("case", ADAM_SOLVERS)
def test_the_engine_resumes_stocks_adam_snapshots(engine, tmp_path, case):
    straight = COMMANDS.stored(case)
    assert_close(resume(engine, tmp_path, case, straight["files"]), straight["ending"])


@pytest.mark.parametrize("case", ADAM_SOLVERS)
def test_stock_resumes_the_engines_adam_snapshots(stock, tmp_path, case):
    straight = COMMANDS.on_engine(case)
    assert_close(resume(stock, tmp_path, case, straight["files"]), straight["ending"])


def test_several_test_nets_and_stages_log_as_on_stock():
    ours = COMMANDS.on_engine("test nets and stages")
    assert "Test net output ##: p = #\n" in ours["wording"]
    assert_close(ours, COMMANDS.stored("test nets and stages"))


def test_debug_info_shows_each_blob(engine, tmp_path):
    log = engine.run("caffe", *TRAIN, cwd=project(tmp_path, SOLVER + " debug_info: true")).stderr
    assert "[Forward] Layer d, top blob x data: 0.5\n" in log
    assert "[Backward] Layer fc, param blob 1 diff: 0.888889\n" in log


def test_glogs_flags(engine, tmp_path):
    log = engine.run(
        "caffe", "--alsologtostderr", *TRAIN, "-log_dir=logs", cwd=project(tmp_path)
    ).stderr
    assert "Optimization Done" in log
    assert (tmp_path / "logs/caffe.INFO").read_text() == log


def test_a_flag_overrides_the_solvers_weights(engine, trained, tmp_path):
    model = trained / "s_iter_6.caffemodel"
    log = engine.run("caffe", *TRAIN, cwd=project(tmp_path, f'{SOLVER} weights: "{model}"')).stderr
    assert log.count(f"Finetuning from {model}") == 1
    project(tmp_path, f'{SOLVER} weights: "missing.caffemodel"')
    engine.run("caffe", *TRAIN, "-snapshot", "s_iter_4.solverstate", cwd=tmp_path)
    engine.run("caffe", *TRAIN, "-weights", model, "-snapshot=", cwd=tmp_path)
