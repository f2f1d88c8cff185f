"""A recipe's three files: solver, train_val and deploy."""

from __future__ import annotations

from pathlib import Path

from google.protobuf import text_format

from caffe.proto import caffe_pb2
from facecaffe.training.recipes.nets import Nets
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.solver_note import SolverNote

SOLVER, TRAIN_VAL, DEPLOY = "solver.prototxt", "train_val.prototxt", "deploy.prototxt"
SNAPSHOT = "snapshot"


def prefix_in(folder: Path) -> Prefix:
    return Prefix((folder / SNAPSHOT).as_posix())


def recipe_patterns(folder: str) -> list[str]:
    """Glob patterns of what make_prototxt and `caffe train` write there."""
    texts = [SOLVER, TRAIN_VAL, DEPLOY]
    names = [*texts, *(f".{name}.*" for name in texts), f"{SNAPSHOT}_iter_*"]
    return [f"{folder}/{name}" for name in names]


def final_weights(folder: Path, max_iter: int, as_h5: bool = False) -> Path:
    weights, _ = prefix_in(folder).snapshot(max_iter, as_h5)
    return Path(weights)


def prototxts(
    nets: Nets, folder: Path, finetune: Path | None = None, as_h5: bool = False
) -> dict[str, str]:
    """The text of each file. As everywhere in Caffe, paths count from the working directory."""
    note = SolverNote(nets.settings.final_momentum, finetune.as_posix() if finetune else None)
    solver = _solver(nets, folder)
    if as_h5:
        solver.snapshot_format = solver.HDF5
    return {
        TRAIN_VAL: text_format.MessageToString(nets.train_val()),
        DEPLOY: nets.deploy().text(),
        SOLVER: note.text() + text_format.MessageToString(solver, use_index_order=True),
    }


def _solver(nets: Nets, folder: Path) -> caffe_pb2.SolverParameter:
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
        snapshot_prefix=prefix_in(folder).text,
        random_seed=settings.seed,
    )
    if settings.solver != "SGD":
        solver.type = settings.solver
    if settings.solver == "AdaGrad":
        solver.ClearField("momentum")
    if settings.linear_rate or not settings.rate_drops:
        solver.ClearField("gamma")
        solver.ClearField("stepvalue")
        solver.lr_policy = "poly" if settings.linear_rate else "fixed"
    if settings.linear_rate:
        solver.power = 1
    if nets.test_batches:
        solver.test_iter.append(nets.test_batches)
        # Caffe tests the final weights only if the interval divides max_iter.
        fitting = (n for n in range(interval, interval // 4, -1) if settings.max_iter % n == 0)
        solver.test_interval = next(fitting, settings.max_iter)
        solver.test_initialization = False
    return solver
