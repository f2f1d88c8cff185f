"""`caffe time`: how long each layer takes."""

from __future__ import annotations

from collections.abc import Iterable
from time import perf_counter

import numpy as np
import torch

from caffe import glog, runtime
from caffe.network.net import Net
from caffe.network.step import Step


def benchmark(net: Net, iterations: int) -> None:
    """Log the mean time of each layer's passes. Fused layers are timed under the first's name."""
    _warm_up(net)
    glog.info("*** Benchmark begins ***")
    glog.info(f"Testing for {iterations} iterations.")
    last = len(net.layers) - 1
    forward_ms = np.zeros(len(net.layers))
    backward_ms = np.zeros(len(net.layers))
    start = _now_ms()
    for iteration in range(iterations):
        began = _now_ms()
        net.release()
        forward_ms[:1] += _now_ms() - began  # Freeing the last pass is part of a forward pass.
        _time_steps(net.schedule.forward_steps(0, last), forward_ms, is_forward=True)
        _time_steps(net.schedule.backward_steps(last, 0), backward_ms, is_forward=False)
        glog.info(f"Iteration: {iteration + 1} forward-backward time: {_now_ms() - began:g} ms.")
    total_ms = _now_ms() - start

    _log_layers(net, forward_ms / iterations, backward_ms / iterations)
    glog.info(f"Average Forward-Backward: {total_ms / iterations:g} ms.")
    glog.info(f"Total Time: {total_ms:g} ms.")
    glog.info("*** Benchmark ends ***")


def _warm_up(net: Net) -> None:
    glog.info("Performing Forward")
    glog.info(f"Initial loss: {float(net.run_forward()):g}")
    glog.info("Performing Backward")
    net.run_backward()


def _time_steps(steps: Iterable[Step], layer_ms: np.ndarray, is_forward: bool) -> None:
    """Run the steps, and add each one's time to the entry of its first layer."""
    start = _now_ms()
    for step in steps:
        if is_forward:
            step.forward()
        else:
            step.backward()
        end = _now_ms()
        layer_ms[step.first] += end - start
        start = end


def _log_layers(net: Net, forward_ms: np.ndarray, backward_ms: np.ndarray) -> None:
    glog.info("Average time per layer: ")
    for node, forward, backward in zip(net.graph.nodes, forward_ms, backward_ms, strict=True):
        glog.info(f"{node.name:>10}\tforward: {forward:g} ms.")
        glog.info(f"{node.name:>10}\tbackward: {backward:g} ms.")
    glog.info(f"Average Forward pass: {forward_ms.sum():g} ms.")
    glog.info(f"Average Backward pass: {backward_ms.sum():g} ms.")


def _now_ms() -> float:
    """Return the time once the device has finished all that it has been given."""
    if runtime.settings.device != "cpu":
        torch.cuda.synchronize(runtime.settings.device)
    return perf_counter() * 1000
