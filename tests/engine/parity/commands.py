"""What `caffe train`, `caffe test` and `caffe time` log and save, for a toy net."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any

from tests.engine.parity.suite import CommandSuite
from tests.support.caffes import Caffe
from tests.support.checks import saved_weights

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
LOG_LINE = re.compile(r"^I\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ [\w.]+:\d+\] (.*)$", re.MULTILINE)

STAGED_SOLVER = f"""{SOLVER} test_iter: [1, 3] test_net: "net.prototxt"
test_state {{}} test_state {{ stage: "extra" }} test_state {{ level: 1 }}"""
STAGED_NET = f"""{NET}
layer {{ name: "p" type: "Softmax" bottom: "fc" top: "p" include {{ stage: "extra" }} }}
layer {{ name: "m" type: "Reduction" bottom: "x" top: "m" include {{ min_level: 1 }} }}"""

# This net has a shared blob and a blob without axes, which snapshots store in their own ways.
_SHARED = 'param { name: "w" } inner_product_param { num_output: 3 }'
SHARING_NET = f"""{NET.replace("inner_product_param { num_output: 3 }", _SHARED)}
layer {{ name: "twin" type: "InnerProduct" bottom: "x" top: "twin" {_SHARED} }}
layer {{ name: "gain" type: "Scale" bottom: "twin" top: "z" loss_weight: 1
         scale_param {{ num_axes: 0 }} }}"""
ADAM_SOLVERS = {
    "binary snapshots": f'{SOLVER} type: "Adam"',
    "HDF5 snapshots": f'{SOLVER} type: "Adam" snapshot_format: HDF5',
}


def project(folder: Path, solver: str = SOLVER, net: str = NET, label: int = 1) -> Path:
    """Write solver.prototxt and net.prototxt into the folder, and return it."""
    folder.mkdir(exist_ok=True)
    (folder / "net.prototxt").write_text(net.replace("LABEL", str(label)))
    (folder / "solver.prototxt").write_text(solver)
    return folder


def messages(log: str, first: str) -> dict[str, Any]:
    """Return the log's wording and its numbers, from the line that starts with `first` on."""
    lines = LOG_LINE.findall(log)
    start = next(index for index, line in enumerate(lines) if line.startswith(first))
    text = "\n".join(lines[start:])
    text = re.sub(r"Ignoring source layer.*\n", "", text)  # Stock says so before every test.
    text = re.sub(r"\(\S+ iter/s, \S+s/", "(", text)
    return {
        "wording": re.sub(NUMBER, "#", text),
        "numbers": [float(number) for number in re.findall(NUMBER, text)],
    }


def _train_test_and_time(caffe: Caffe, folder: Path) -> dict[str, Any]:
    flags = ["--model=net.prototxt", "-iterations", "2"]
    training = caffe.run("caffe", *TRAIN, cwd=folder)
    testing = caffe.run("caffe", "test", *flags, "-weights=s_iter_4.caffemodel", cwd=folder)
    timing = caffe.run("caffe", "time", *flags, cwd=folder)
    return {
        "train": messages(training.stderr, "Solving"),
        "weights": saved_weights(folder / "s_iter_6.caffemodel"),
        "test": messages(testing.stderr, "Running"),
        "time": messages(timing.stderr, "Performing")["wording"],
    }


def _train_at_level_one(caffe: Caffe, folder: Path) -> dict[str, Any]:
    return messages(caffe.run("caffe", *TRAIN, "-level", 1, cwd=folder).stderr, "Solving")


def _snapshot_midway(caffe: Caffe, folder: Path) -> dict[str, Any]:
    """Return the files of the snapshot at iteration 4, and how the run went on to end."""
    log = caffe.run("caffe", *TRAIN, cwd=folder).stderr
    return {
        "files": {file.name: file.read_bytes() for file in sorted(folder.glob("s_iter_4.*"))},
        "ending": messages(log, "Iteration 6, Testing"),
    }


_SCENARIOS = {
    "three commands": _train_test_and_time,
    "level one": _train_at_level_one,
    "snapshot": _snapshot_midway,
}


def run_scenario(caffe: Caffe, scenario: str, solver: str, net: str) -> dict[str, Any]:
    """Run the scenario of that name in a new folder that holds the solver and the net."""
    with tempfile.TemporaryDirectory() as folder:
        return _SCENARIOS[scenario](caffe, project(Path(folder), solver, net))


CASES = {
    "train, test and time": ["three commands", SOLVER, NET],
    "test nets and stages": ["level one", STAGED_SOLVER, STAGED_NET],
    **{name: ["snapshot", solver, SHARING_NET] for name, solver in ADAM_SOLVERS.items()},
}
COMMANDS = CommandSuite("commands", run_scenario, CASES)
