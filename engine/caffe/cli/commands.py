"""What each of the `caffe` commands does."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from caffe import glog, runtime
from caffe.cli.timing import benchmark
from caffe.cli.training import solve
from caffe.errors import CaffeError
from caffe.formats import prototxt
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import TEST, Phase, SolverParameter
from caffe.solvers import launch, ranks
from caffe.solvers.outputs import describe_outputs, output_names, output_values
from caffe.solvers.solver import starting_weights


@contextmanager
def memory_explained() -> Iterator[None]:
    """Turn a GPU's lack of memory into a CaffeError."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise CaffeError(
            "the GPU is out of memory. Lower batch_size, and raise iter_size to make up."
        ) from None


def train(flags: Namespace) -> None:
    """Train alone, as one rank of a job, or by starting a rank for each of several GPUs."""
    _require_files(flags, "solver")
    if flags.snapshot and flags.weights:
        raise CaffeError("give -snapshot to resume or -weights to fine-tune, not both")
    param = prototxt.read_solver(flags.solver)
    weights = _weights_to_load(flags, param)
    if flags.level:
        param.train_state.level = flags.level
    param.train_state.stage.extend(_split(flags.stage))
    gpus = _gpu_ids(flags.gpu or _solver_gpu(param))
    if ranks.launched_ranks() > 1:
        _choose_device(_gpu_of_this_rank(gpus, named_by_flag=bool(flags.gpu)))
        if os.environ["RANK"] != "0":
            glog.init_log(2)  # One rank's progress is enough, so the others log only errors.
        with ranks.joined():
            solve(flags, param, weights)
    elif len(gpus) > 1:
        _start_a_rank_for_each(gpus)
    else:
        _choose_device(gpus)
        solve(flags, param, weights)


def _weights_to_load(flags: Namespace, param: SolverParameter) -> list[str]:
    """Take the solver's `weights` out of it, and return them unless a flag overrides them."""
    of_solver = starting_weights(param)
    param.ClearField("weights")
    return _split(flags.weights) if flags.weights or flags.snapshot else of_solver


def _gpu_of_this_rank(gpus: list[int], named_by_flag: bool) -> list[int]:
    """Return a list of this rank's one GPU, or an empty list for the CPU."""
    rank = int(os.environ.get("LOCAL_RANK", 0))
    count = int(os.environ.get("LOCAL_WORLD_SIZE", 0))
    if named_by_flag and len(gpus) < count:
        raise CaffeError(f"this machine runs {count} ranks, so -gpu must name that many GPUs")
    if not gpus:
        return []
    # A solver's device_id names only one GPU, so without -gpu each rank takes that of its number.
    return [gpus[rank]] if named_by_flag else [rank]


def _start_a_rank_for_each(gpus: list[int]) -> None:
    for gpu in gpus:
        runtime.require_gpu(gpu)
    if len(set(gpus)) < len(gpus):
        raise CaffeError(f"-gpu names a GPU twice: {gpus}")
    command = [sys.executable, "-m", "caffe", *sys.argv[1:]]
    sys.exit(launch.launch(command, len(gpus)))


def test(flags: Namespace) -> None:
    """Log a model's outputs for each of some batches, and then their means."""
    _require_files(flags, "model", "weights")
    _require_iterations(flags)
    net = _net(flags, TEST)
    glog.info(f"Running for {flags.iterations} iterations.")
    losses = []
    values = []
    for batch in range(flags.iterations):
        losses.append(float(net.run_forward()))
        values.append(output_values(net))
        for name, value in zip(output_names(net), values[-1], strict=True):
            glog.info(f"Batch {batch}, {name} = {value:g}")
    glog.info(f"Loss: {np.mean(losses):g}")
    for line in describe_outputs(net, np.mean(values, 0)):
        glog.info(line)


def time(flags: Namespace) -> None:
    """Log how long each layer's forward and backward pass takes."""
    _require_files(flags, "model")
    _require_iterations(flags)
    benchmark(_net(flags, Phase.Value(flags.phase or "TRAIN")), flags.iterations)


def device_query(flags: Namespace) -> None:
    """Log the properties of the GPUs that -gpu names, or of all."""
    gpus = _gpu_ids(flags.gpu) if flags.gpu else range(runtime.gpu_count())
    glog.info(f"Querying GPUs {flags.gpu or 'all'}: PyTorch sees {runtime.gpu_count()}")
    for gpu in gpus:
        runtime.set_device(gpu)
        runtime.set_mode_gpu()
        found = torch.cuda.get_device_properties(gpu)
        glog.info(f"Device id:                     {gpu}")
        glog.info(f"Major revision number:         {found.major}")
        glog.info(f"Minor revision number:         {found.minor}")
        glog.info(f"Name:                          {found.name}")
        glog.info(f"Total global memory:           {found.total_memory}")
        glog.info(f"Number of multiprocessors:     {found.multi_processor_count}")


def _require_files(flags: Namespace, *names: str) -> None:
    for name in names:
        if not getattr(flags, name):
            raise CaffeError(f"`caffe {flags.command}` needs -{name} FILE")


def _require_iterations(flags: Namespace) -> None:
    if flags.iterations <= 0:
        raise CaffeError(f"`caffe {flags.command}` needs -iterations above 0")


def _split(text: str | None) -> list[str]:
    """Return the parts of a flag's value that commas separate."""
    return [part for part in (text or "").split(",") if part]


def _net(flags: Namespace, phase: int) -> Net:
    state = {"level": flags.level, "stages": _split(flags.stage)}
    return load_net(flags.model, phase, flags.weights, flags.gpu, **state)


def load_net(model: str, phase: int, weights: str | None, gpu: str | None, **state: Any) -> Net:
    """Return a net on its device. `weights` and `gpu` are as the flags of those names give them."""
    _choose_device(_gpu_ids(gpu))
    net = Net(model, phase, **state)
    for path in _split(weights):
        net.copy_from(path)
    return net


def _gpu_ids(text: str | None) -> list[int]:
    if text == "all":
        # Where there is no GPU, asking for the first leads to the message that says so.
        return list(range(runtime.gpu_count() or 1))
    if not all(part.isdecimal() for part in _split(text)):
        raise CaffeError(f"-gpu is {text!r}; give a GPU's number, such as 0")
    return [int(part) for part in _split(text)]


def _solver_gpu(param: SolverParameter) -> str | None:
    """Return the GPU that the solver asks for, as a value of -gpu, or None for the CPU."""
    if not param.HasField("solver_mode") or param.solver_mode != SolverParameter.GPU:
        return None
    if not runtime.gpu_count():
        glog.warning("The solver says solver_mode: GPU, but PyTorch sees none.")
        return None
    return str(param.device_id)


def _choose_device(gpus: list[int]) -> None:
    """Run on the first of these GPUs, or on the CPU if there are none."""
    if not gpus:
        glog.info("Use CPU.")
        return
    runtime.set_device(gpus[0])
    runtime.set_mode_gpu()
    torch.backends.cudnn.benchmark = True  # A command's shapes stay the same.
    glog.info(f"Using GPUs {gpus[0]}")
