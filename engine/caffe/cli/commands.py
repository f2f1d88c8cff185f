"""What each of the `caffe` commands does."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from time import perf_counter

import numpy as np
import torch

from caffe import glog, runtime
from caffe.cli.training import solve
from caffe.errors import CaffeError
from caffe.formats import prototxt
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import TEST, Phase, SolverParameter
from caffe.solvers import launch, ranks
from caffe.solvers.outputs import describe_outputs, output_names, output_values


def train(flags: Namespace) -> None:
    _require(flags, "solver")
    if flags.snapshot and flags.weights:
        raise CaffeError("give -snapshot to resume or -weights to fine-tune, not both")
    param = prototxt.read_solver(flags.solver)
    if flags.level:
        param.train_state.level = flags.level
    param.train_state.stage.extend(_split(flags.stage))
    gpus = _gpu_ids(flags.gpu or _solver_gpu(param) or "")
    if ranks.launched_ranks() > 1:
        _choose_device(_gpu_of_this_rank(gpus, bool(flags.gpu)))
        if os.environ["RANK"] != "0":
            glog.init_log(2)
        with ranks.joined():
            solve(flags, param, _split(flags.weights))
    elif len(gpus) > 1:
        _start_a_rank_for_each(gpus)
    else:
        _choose_device(gpus)
        solve(flags, param, _split(flags.weights))


def _gpu_of_this_rank(gpus: list[int], given: bool) -> list[int]:
    rank, count = (int(os.environ.get(f"LOCAL_{name}", 0)) for name in ("RANK", "WORLD_SIZE"))
    if given and len(gpus) < count:
        raise CaffeError(f"this machine runs {count} ranks, so -gpu must name that many GPUs")
    return gpus and [gpus[rank] if given else rank]


def _start_a_rank_for_each(gpus: list[int]) -> None:
    for gpu in gpus:
        runtime.require_gpu(gpu)
    if len(set(gpus)) < len(gpus):
        raise CaffeError(f"-gpu names a GPU twice: {gpus}")
    command = [sys.executable, "-m", "caffe", *sys.argv[1:]]
    sys.exit(launch.launch(command, len(gpus)))


def test(flags: Namespace) -> None:
    _require(flags, "model", "weights", "iterations")
    net = _net(flags, TEST)
    glog.info(f"Running for {flags.iterations} iterations.")
    losses, values = [], []
    for batch in range(flags.iterations):
        losses.append(float(net.run_forward()))
        values.append(output_values(net))
        for name, value in zip(output_names(net), values[-1], strict=True):
            glog.info(f"Batch {batch}, {name} = {value:g}")
    glog.info(f"Loss: {np.mean(losses):g}")
    for line in describe_outputs(net, np.mean(values, 0)):
        glog.info(line)


def time(flags: Namespace) -> None:
    """Layers that run fused are timed under the first one's name."""
    _require(flags, "model", "iterations")
    net = _net(flags, Phase.Value(flags.phase))
    glog.info("Performing Forward")
    glog.info(f"Initial loss: {float(net.run_forward()):g}")
    glog.info("Performing Backward")
    net.run_backward()

    last = len(net.layers) - 1
    layer_ms = np.zeros((last + 1, 2))
    glog.info("*** Benchmark begins ***")
    glog.info(f"Testing for {flags.iterations} iterations.")
    start = _now_ms()
    for iteration in range(flags.iterations):
        began = _now_ms()
        before = began
        net.release()
        for step in net.schedule.forward_steps(0, last):
            step.forward()
            after = _now_ms()
            layer_ms[step.first, 0] += after - before
            before = after
        for step in net.schedule.backward_steps(last, 0):
            step.backward()
            after = _now_ms()
            layer_ms[step.first, 1] += after - before
            before = after
        glog.info(f"Iteration: {iteration + 1} forward-backward time: {before - began:g} ms.")
    total = _now_ms() - start

    layer_ms /= flags.iterations
    glog.info("Average time per layer: ")
    for node, (forward, backward) in zip(net.graph.nodes, layer_ms, strict=True):
        glog.info(f"{node.name:>10}\tforward: {forward:g} ms.")
        glog.info(f"{node.name:>10}\tbackward: {backward:g} ms.")
    glog.info(f"Average Forward pass: {layer_ms[:, 0].sum():g} ms.")
    glog.info(f"Average Backward pass: {layer_ms[:, 1].sum():g} ms.")
    glog.info(f"Average Forward-Backward: {total / flags.iterations:g} ms.")
    glog.info(f"Total Time: {total:g} ms.")
    glog.info("*** Benchmark ends ***")


def device_query(flags: Namespace) -> None:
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


def _require(flags: Namespace, *names: str) -> None:
    for name in names:
        value = getattr(flags, name)
        if not value or (isinstance(value, int) and value < 0):
            detail = " above 0" if name == "iterations" else " FILE"
            raise CaffeError(f"`caffe {flags.command}` needs -{name}{detail}")


def _split(text: str | None) -> list[str]:
    return [part for part in (text or "").split(",") if part]


def _net(flags: Namespace, phase: int) -> Net:
    _choose_device(_gpu_ids(flags.gpu or ""))
    net = Net(flags.model, phase, level=flags.level, stages=_split(flags.stage))
    for path in _split(flags.weights):
        net.copy_from(path)
    return net


def _gpu_ids(text: str) -> list[int]:
    if text == "all":
        return list(range(runtime.gpu_count() or 1))
    if not all(part.isdecimal() for part in _split(text)):
        raise CaffeError(f"-gpu is {text!r}; give a GPU's number, such as 0")
    return [int(part) for part in _split(text)]


def _solver_gpu(param: SolverParameter) -> str | None:
    if not param.HasField("solver_mode") or param.solver_mode != SolverParameter.GPU:
        return None
    if not runtime.gpu_count():
        glog.warning("The solver says solver_mode: GPU, but PyTorch sees none.")
        return None
    return str(param.device_id)


def _choose_device(gpus: list[int]) -> None:
    """Only training can use several."""
    if not gpus:
        glog.info("Use CPU.")
        return
    runtime.set_device(gpus[0])
    runtime.set_mode_gpu()
    torch.backends.cudnn.benchmark = True  # A command's shapes stay the same.
    glog.info(f"Using GPUs {gpus[0]}")


def _now_ms() -> float:
    if runtime.settings.device != "cpu":
        torch.cuda.synchronize(runtime.settings.device)
    return perf_counter() * 1000
