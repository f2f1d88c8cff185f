import re
import shutil
import signal
import subprocess

import pytest

from tests.support.checks import assert_close, assert_refused, saved_weights

NET = """name: "toy"
layer { name: "d" type: "DummyData" top: "x" top: "label"
        dummy_data_param { shape { dim: [4, 3] } shape { dim: 4 }
                           data_filler { value: 0.5 } data_filler { value: LABEL } } }
layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc"
        inner_product_param { num_output: 3 } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss"
        loss_weight: 2 }
layer { name: "acc" type: "Accuracy" bottom: "fc" bottom: "label" top: "acc"
        include { phase: TEST } }
"""
SOLVER = """net: "net.prototxt" base_lr: 0.1 momentum: 0.9 lr_policy: "multistep" gamma: 0.5
stepvalue: [2, 5] max_iter: 6 display: 2 average_loss: 3 test_iter: 2 test_interval: 3
test_compute_loss: true snapshot: 4 snapshot_prefix: "s" solver_mode: CPU"""
TRAIN = ["train", "-solver", "solver.prototxt"]
NUMBER = r"-?\d+\.?\d*(?:e[-+]\d+)?"


def project(folder, solver=SOLVER, net=NET, label=1):
    folder.mkdir(exist_ok=True)
    (folder / "net.prototxt").write_text(net.replace("LABEL", str(label)))
    (folder / "solver.prototxt").write_text(solver)
    return folder


def messages(log, after):
    """The log from a given line on: its wording, and its numbers."""
    lines = re.findall(r"^I\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ [\w.]+:\d+\] (.*)$", log, re.M)
    text = "\n".join(lines[next(i for i, line in enumerate(lines) if line.startswith(after)) :])
    text = re.sub(r"Ignoring source layer.*\n", "", text)  # Stock says so before every test.
    text = re.sub(r"\(\S+ iter/s, \S+s/", "(", text)
    return re.sub(NUMBER, "#", text), [float(number) for number in re.findall(NUMBER, text)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, engine):
    folder = project(tmp_path_factory.mktemp("trained"))
    return folder, engine.run("caffe", *TRAIN, cwd=folder).stderr


def test_train_logs_and_saves_what_stock_does(stock, trained, tmp_path):
    folder, log = trained
    wording, numbers = messages(stock.run("caffe", *TRAIN, cwd=project(tmp_path)).stderr, "Solving")
    assert messages(log, "Solving") == (wording, pytest.approx(numbers, rel=1e-4))
    model = "s_iter_6.caffemodel"
    assert_close(saved_weights(folder / model), saved_weights(tmp_path / model))


def test_test_and_time_log_what_stock_does(stock, engine, trained):
    def both(*flags):
        return [one.run("caffe", *flags, cwd=trained[0]).stderr for one in (engine, stock)]

    flags = ["--model=net.prototxt", "-iterations", "2"]
    ours, theirs = (
        messages(log, "Running") for log in both("test", *flags, "-weights=s_iter_4.caffemodel")
    )
    assert ours == (theirs[0], pytest.approx(theirs[1], rel=1e-4))
    ours, theirs = (messages(log, "Performing") for log in both("time", *flags))
    assert ours[0] == theirs[0]


def test_a_moved_snapshot_resumes(engine, trained, tmp_path):
    (tmp_path / "moved").mkdir()
    for file in trained[0].glob("s_iter_4.*"):
        shutil.copy(file, tmp_path / "moved")
    folder = project(tmp_path, SOLVER.replace('"s"', '"new/folder/s"'))
    engine.run("caffe", *TRAIN, "-snapshot", "moved/s_iter_4.solverstate", cwd=folder)
    model = "s_iter_6.caffemodel"
    assert_close(saved_weights(folder / "new/folder" / model), saved_weights(trained[0] / model), 0)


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
    model = (trained[0] / "s_iter_6.caffemodel").read_bytes()
    (tmp_path / "whole.caffemodel").write_bytes(model)
    (tmp_path / "cut.caffemodel").write_bytes(model[:-9])
    folder = project(tmp_path, net=NET.replace('name: "fc"', 'name: "other"'))
    assert_refused(engine.run("caffe", *TRAIN, *flags.split(), cwd=folder, check=False), message)


def test_the_command_says_whose_it_is_and_runs_on_no_other_caffe(engine, tmp_path):
    assert "facecaffe" in engine.run("caffe", "--version").stdout
    (tmp_path / "caffe").mkdir()
    (tmp_path / "caffe/__init__.py").touch()
    environment = {**engine.env, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [engine.bin / "caffe", "train"], env=environment, capture_output=True, text=True
    )
    assert_refused(done, f"`import caffe` finds {tmp_path}")


@pytest.mark.parametrize("ending", ["", ".h5"])
def test_adam_snapshots_resume_on_the_other_caffe(engine, stock, tmp_path, ending):
    solver = f'{SOLVER} type: "Adam" snapshot_format: {"HDF5" if ending else "BINARYPROTO"}'
    shared = 'param { name: "w" } inner_product_param { num_output: 3 }'
    net = NET.replace("inner_product_param { num_output: 3 }", shared)
    net += f'layer {{ name: "twin" type: "InnerProduct" bottom: "x" top: "twin" {shared} }}'
    net += (
        'layer { name: "gain" type: "Scale" bottom: "twin" top: "z" loss_weight: 1 scale_param { '
        "num_axes: 0 } }"
    )
    for first, second in [(engine, stock), (stock, engine)]:
        folder = project(tmp_path / first.name, solver, net)
        straight = first.run("caffe", *TRAIN, cwd=folder).stderr
        resumed = second.run(
            "caffe", *TRAIN, "-snapshot", f"s_iter_4.solverstate{ending}", cwd=folder
        )
        wording, numbers = messages(straight, "Iteration 6, Testing")
        assert messages(resumed.stderr, "Iteration 6, Testing") == (
            wording,
            pytest.approx(numbers, rel=1e-4),
        )


def test_several_test_nets_and_stages_log_as_on_stock(engine, stock, tmp_path):
    solver = SOLVER + ' test_iter: [1, 3] test_net: "net.prototxt"'
    solver += ' test_state {} test_state { stage: "extra" } test_state { level: 1 }'
    net = (
        NET + 'layer { name: "p" type: "Softmax" bottom: "fc" top: "p" include { stage: "extra" } }'
    )
    net += 'layer { name: "m" type: "Reduction" bottom: "x" top: "m" include { min_level: 1 } }'
    folder = project(tmp_path, solver, net)
    ours, theirs = (
        messages(one.run("caffe", *TRAIN, "-level", 1, cwd=folder).stderr, "Solving")
        for one in (engine, stock)
    )
    assert "p = #" in ours[0]
    assert ours == (theirs[0], pytest.approx(theirs[1], rel=1e-4))


def test_debug_info_shows_each_blob(engine, tmp_path):
    log = engine.run("caffe", *TRAIN, cwd=project(tmp_path, SOLVER + " debug_info: true")).stderr
    assert "[Forward] Layer d, top blob x data: 0.5" in log
    assert "[Backward] Layer fc, param blob 1 diff: 0.888889" in log


def test_glogs_flags(engine, tmp_path):
    log = engine.run(
        "caffe", "--alsologtostderr", *TRAIN, "-log_dir=logs", cwd=project(tmp_path)
    ).stderr
    assert "Optimization Done" in log
    assert (tmp_path / "logs/caffe.INFO").read_text() == log
