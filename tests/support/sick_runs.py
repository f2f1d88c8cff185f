"""Small runs that really train, healthy or broken in one way, for `Caffe.call` on either Caffe."""

import logging
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.log import log
from face_io.models import prototxt
from facecaffe.training.driver.health import Health
from facecaffe.training.driver.watching import loss_of

SIZE = 16


def product(name, bottom, outputs, filler="xavier", extra=""):
    return (
        f'layer {{ name: "{name}" type: "InnerProduct" bottom: "{bottom}" top: "{name}" {extra} '
        f'inner_product_param {{ num_output: {outputs} weight_filler {{ type: "{filler}" }} }} }}\n'
    )


def in_place(kind, blob):
    return f'layer {{ name: "{blob}/{kind}" type: "{kind}" bottom: "{blob}" top: "{blob}" }}\n'


def ours(kind, top, bottoms, options="", extra=""):
    inputs = " ".join(f'bottom: "{name}"' for name in bottoms.split())
    return (
        f'layer {{ name: "{top}" type: "Python" {inputs} top: "{top}" {extra} python_param {{ '
        f'module: "caffe_layers" layer: "{kind}" param_str: "{{{options}}}" }} }}\n'
    )


def loss(kind="SoftmaxWithLoss", bottoms="scores label", extra='top: "loss"'):
    inputs = " ".join(f'bottom: "{name}"' for name in bottoms.split())
    return f'layer {{ name: "loss" type: "{kind}" {inputs} {extra} }}\n'


BODY = product("hidden", "data", 32) + in_place("ReLU", "hidden") + product("feature", "hidden", 32)
SOFTMAX = product("scores", "feature", 8) + loss()
ARCFACE = ours("ArcFace", "scores", "feature label", "classes: 8") + loss()
TRIPLET = ours("L2Normalize", "embedding", "feature") + ours(
    "TripletLoss", "loss", "embedding label", "mining: semihard", extra="loss_weight: 1"
)
REGRESSION = product("points", "feature", 2) + loss("EuclideanLoss", "points target")


@dataclass(frozen=True)
class Run:
    """Points around a centre for each class. `shares` are the classes' probabilities."""

    head: str = SOFTMAX
    body: str = BODY
    rate: float = 0.02
    steps: int = 120
    settings: str = ""
    classes: int = 8
    shares: tuple = ()
    noise: float = 1
    gain: float = 1
    offset: float = 0
    is_sorted: bool = False
    has_wrong_labels: bool = False
    batch_size: int = 16

    def write(self, folder):
        """Return the solver file. Its snapshots have the prefix `s`."""
        folder = Path(folder)
        folder.mkdir(exist_ok=True)
        self._write_data(folder / "data.h5")
        (folder / "files.txt").write_text(f"{folder}/data.h5\n")
        (folder / "net.prototxt").write_text(
            'layer { name: "data" type: "HDF5Data" top: "data" top: "label" top: "target" '
            f'hdf5_data_param {{ source: "{folder}/files.txt" batch_size: {self.batch_size} }} }}\n'
            f"{self.body}{self.head}"
        )
        policy = "" if "lr_policy" in self.settings else 'lr_policy: "fixed"'
        solver = folder / "solver.prototxt"
        solver.write_text(
            f'net: "{folder}/net.prototxt" base_lr: {self.rate} momentum: 0.9 random_seed: 1 '
            f'max_iter: {self.steps} snapshot_prefix: "{folder}/s" {policy} {self.settings}\n'
        )
        return solver

    def _write_data(self, path):
        random = np.random.RandomState(0)
        centres = random.randn(self.classes, SIZE)
        count = 1500 if self.is_sorted else self.steps * self.batch_size
        labels = random.choice(self.classes, count, p=self.shares or None)
        if self.is_sorted:
            labels.sort()
        data = centres[labels] + self.noise * random.randn(count, SIZE)
        order = random.permutation(count) if self.has_wrong_labels else slice(None)
        with h5py.File(path, "w") as file:
            file["data"] = np.float32(data * self.gain + self.offset)
            file["label"] = np.float32(labels[order])
            file["target"] = np.float32(data[order, :2])


class _Listener(logging.Handler):
    def __init__(self):
        super().__init__()
        self.lines = []

    def emit(self, record):
        self.lines.append(record.getMessage())


def watched(run, folder, meddle=None, start=None):
    """Train as `facecaffe train` does. `meddle(solver)` is called before each step."""
    path = run.write(folder)
    param = prototxt.parse(path.read_text(), caffe_pb2.SolverParameter(), path)
    solver = caffe.get_solver(str(path))
    state = start if start and start.suffix == ".solverstate" else None
    if state:
        solver.restore(str(state))
    elif start:
        solver.net.copy_from(str(start))
    health = Health(solver, param, state)
    listener = _Listener()
    error = ""
    log.addHandler(listener)
    try:
        while solver.iter < run.steps:
            if meddle:
                meddle(solver)
            solver.step(1)
            health.after_step(solver, loss_of(solver.net))
    except (InputError, getattr(caffe, "CaffeError", InputError)) as refusal:
        error = str(refusal)
    finally:
        log.removeHandler(listener)
    notes = [] if error else health.last_words()
    return {"early": listener.lines, "error": error, "notes": notes, "steps": solver.iter}


def all_watched(runs, folder):
    numbered = enumerate(runs.items())  # HDF5Data's list cannot hold a name with spaces.
    return {name: watched(run, Path(folder, str(number))) for number, (name, run) in numbered}
