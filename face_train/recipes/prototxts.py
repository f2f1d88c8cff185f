"""A recipe's three files: solver, train_val and deploy."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from google.protobuf import text_format

from caffe.proto import caffe_pb2
from face_io.models.deploy import Deploy
from face_train.recipes.nets import PREPROCESSING, Nets

SOLVER, TRAIN_VAL, DEPLOY = "solver.prototxt", "train_val.prototxt", "deploy.prototxt"
SNAPSHOT = "snapshot"


def final_weights(folder: Path, max_iter: int) -> Path:
    return folder / f"{SNAPSHOT}_iter_{max_iter}.caffemodel"


def prototxts(nets: Nets, folder: Path, test_batches: int = 0) -> dict[str, str]:
    """The text of each file. As everywhere in Caffe, paths count from the working directory."""
    return {
        TRAIN_VAL: text_format.MessageToString(nets.train_val()),
        DEPLOY: Deploy(nets.deploy(), replace(PREPROCESSING, patch=nets.settings.patch)).text(),
        SOLVER: text_format.MessageToString(
            _solver(nets, folder, test_batches), use_index_order=True
        ),
    }


def _solver(nets: Nets, folder: Path, test_batches: int) -> caffe_pb2.SolverParameter:
    """It sets no solver_mode, so `caffe train` uses the CPU unless it is given -gpu."""
    settings = nets.settings
    interval = min(1000, max(settings.max_iter // 4, 100))
    solver = caffe_pb2.SolverParameter(
        net=(folder / TRAIN_VAL).as_posix(),
        base_lr=settings.base_lr,
        lr_policy="multistep",
        gamma=0.1,
        stepvalue=sorted(
            {max(1, round(share * settings.max_iter)) for share in settings.rate_drops}
        ),
        max_iter=settings.max_iter,
        momentum=0.9,
        weight_decay=settings.weight_decay,
        display=min(100, max(settings.max_iter // 10, 1)),
        snapshot=interval,
        snapshot_prefix=(folder / SNAPSHOT).as_posix(),
        random_seed=settings.seed,
    )
    if settings.solver == "AdaGrad":  # It has no momentum, and lowers its own rate.
        solver.type, solver.lr_policy = settings.solver, "fixed"
        solver.ClearField("momentum")
        solver.ClearField("gamma")
    if test_batches:
        solver.test_iter.append(test_batches)
        # Caffe tests the final weights only if the interval divides max_iter.
        fitting = (n for n in range(interval, interval // 4, -1) if settings.max_iter % n == 0)
        solver.test_interval = next(fitting, settings.max_iter)
        solver.test_initialization = False
    return solver
