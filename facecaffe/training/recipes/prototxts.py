"""A recipe's three files: solver, train_val and deploy."""

from __future__ import annotations

from pathlib import Path

from google.protobuf import text_format

from caffe.proto import caffe_pb2
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.recipes.settings import RecipeSettings
from facecaffe_files.snapshot_names import Prefix, is_solver_state, latest
from facecaffe_files.solver_note import SolverNote

SOLVER = "solver.prototxt"
TRAIN_VAL = "train_val.prototxt"
DEPLOY = "deploy.prototxt"
START = "start.caffemodel"  # A model to fine-tune from, with the new heads fitted to it.
_SNAPSHOT = "snapshot"


def prefix_in(folder: Path) -> Prefix:
    """Return the snapshot prefix of the recipe in this folder."""
    return Prefix((folder / _SNAPSHOT).as_posix())


def recipe_patterns(folder: str) -> list[str]:
    """Return glob patterns for all that make_prototxt and `caffe train` write in this folder."""
    texts = [SOLVER, TRAIN_VAL, DEPLOY]
    hidden_records = [f".{name}.*" for name in texts]
    names = [*texts, *hidden_records, f"{_SNAPSHOT}_iter_*"]
    return [f"{folder}/{name}" for name in names]


def final_weights(folder: Path, max_iter: int, as_h5: bool = False) -> Path:
    """Return the name that the weights of the recipe in this folder will have at its end."""
    weights, _ = prefix_in(folder).snapshot(max_iter, as_h5)
    return Path(weights)


def latest_state(folder: Path) -> Path | None:
    """Return the .solverstate from which the recipe in this folder resumes, if it has one.

    Caffe writes a state after its weights, so a state stands for a whole snapshot.
    """
    return latest(filter(is_solver_state, prefix_in(folder).snapshot_files()))


def prototxts(
    nets: Nets, folder: Path, finetune: Path | None = None, as_h5: bool = False
) -> dict[str, str]:
    """Return the text of each file, by its name. `as_h5` asks for HDF5 snapshots.

    As everywhere in Caffe, the paths in them count from the working directory.
    """
    starting_weights = finetune.as_posix() if finetune else None
    note = SolverNote(nets.settings.final_momentum, starting_weights)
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
    solver = caffe_pb2.SolverParameter(
        net=(folder / TRAIN_VAL).as_posix(),
        max_iter=settings.max_iter,
        weight_decay=settings.weight_decay,
        display=min(100, max(settings.max_iter // 10, 1)),
        snapshot=min(1000, max(settings.max_iter // 4, 100)),
        snapshot_prefix=prefix_in(folder).text,
        random_seed=settings.seed,
    )
    if settings.solver != "SGD":
        solver.type = settings.solver
    if settings.solver != "AdaGrad":
        solver.momentum = 0.9
    _set_rates(solver, settings)
    if nets.test_batches:
        solver.test_iter.append(nets.test_batches)
        solver.test_interval = _test_interval(settings.max_iter, longest=solver.snapshot)
        solver.test_initialization = False
    return solver


def _set_rates(solver: caffe_pb2.SolverParameter, settings: RecipeSettings) -> None:
    solver.base_lr = settings.base_lr
    if settings.linear_rate:
        solver.lr_policy = "poly"
        solver.power = 1
    elif settings.rate_drops:
        solver.lr_policy = "multistep"
        solver.gamma = 0.1
        steps = {max(1, round(share * settings.max_iter)) for share in settings.rate_drops}
        solver.stepvalue.extend(sorted(steps))
    else:
        solver.lr_policy = "fixed"


def _test_interval(max_iter: int, longest: int) -> int:
    """Caffe tests the final weights only if the interval divides max_iter."""
    for interval in range(longest, longest // 4, -1):
        if max_iter % interval == 0:
            return interval
    return max_iter
