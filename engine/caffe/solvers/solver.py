"""The training loop, with Caffe's order of events and its log lines."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

from caffe import glog, runtime
from caffe.core import shared_batch
from caffe.errors import CaffeError, located
from caffe.formats import prototxt
from caffe.formats.files import FileName
from caffe.native.data.batches import BatchLayer
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import SolverParameter
from caffe.solvers import divergence, nets, ranks
from caffe.solvers.outputs import describe_outputs, output_values
from caffe.solvers.rates import RateSchedule
from caffe.solvers.snapshots import Snapshots
from caffe.solvers.update import Updater

Request = Literal["stop", "snapshot", "none"]
_STEPS_PER_LOOK = 100


class Solver:
    forced_type: ClassVar[str | None] = None  # pycaffe's SGDSolver and its kin ignore `type`.

    def __init__(self, path: FileName, param: SolverParameter | None = None) -> None:
        """`param` stands in for the file's content, where the caller has already adjusted it."""
        self.param = param = prototxt.read_solver(path) if param is None else param
        param.type = self.forced_type or param.type
        self.path = str(path)
        self._is_first = runtime.solver_rank() == 0
        self._averager: ranks.Averager | None = None
        if param.random_seed >= 0:
            runtime.set_random_seed(param.random_seed)
        with located(self.path):
            if param.iter_size < 1 or param.average_loss < 1:
                raise CaffeError("iter_size and average_loss must be 1 or more")
            self.net = nets.training_net(param)
            self.test_nets = nets.test_nets(param) if self._is_first else []
            for net in self.test_nets:
                net.share_with(self.net)
            self.updater = Updater(param, self.net.graph.learnables)
        self.rates = RateSchedule(param)
        self.iter = 0
        self.restored_weights: str | None = None  # The file that `restore` took them from.
        self.requests: deque[Request] = deque()  # Signal handlers append; the loop takes.
        self._callbacks: list[tuple[Callable[[], None], Callable[[], None]]] = []
        self._losses: deque[Tensor | float] = deque(maxlen=param.average_loss)
        self._snapshots = Snapshots()
        self._stopped = False
        self._last_display = (0, time.perf_counter())
        glog.info("Solver scaffolding done.")

    def add_callback(
        self, on_start: Callable[[], None], on_gradients_ready: Callable[[], None]
    ) -> None:
        self._callbacks.append((on_start, on_gradients_ready))

    def join_ranks(self) -> None:
        """Take on the first rank's weights and state, and from now on average the gradients."""
        blobs = [*(one.blob for one in self.net.graph.learnables), *self.updater.history]
        self.seek(*ranks.copy_from_first(blobs, self.iter, self.rates.current_step))
        self._averager = ranks.Averager(self.net.graph)
        torch.manual_seed(torch.initial_seed() + runtime.solver_rank())  # Each drops its own units.

    def seek(self, iteration: int, rate_step: int) -> None:
        self.iter, self.rates.current_step = iteration, rate_step
        self._last_display = (iteration, time.perf_counter())
        for layer in self.net.layers:
            if isinstance(layer, BatchLayer):
                layer.seek(iteration * self.param.iter_size)

    def solve(self, resume_file: FileName | None = None) -> None:
        param = self.param
        glog.info(f"Solving {self.net.name}")
        glog.info(f"Learning Rate Policy: {param.lr_policy}")
        if resume_file:
            self.restore(resume_file)
        if param.snapshot_after_train and self._is_first:
            self._snapshots.prepare(self)
        is_finished = self.iter >= param.max_iter and self._snapshots.is_saved(self)
        self.step(param.max_iter - self.iter)
        if param.snapshot_after_train and not self._is_due(param.snapshot) and not is_finished:
            self.snapshot()
        self._snapshots.release()
        if self._stopped:
            glog.info("Optimization stopped early.")
            return
        if self._is_due(param.display):
            self._losses.append(self._forward())
            glog.info(f"Iteration {self.iter}, loss = {self._mean_loss():g}")
        if self._is_due(param.test_interval):
            self._test_all()
        glog.info("Optimization Done.")

    def step(self, iterations: int) -> None:
        param = self.param
        with located(self.path):
            self.rates.check()
        if param.snapshot and self._is_first:
            self._snapshots.prepare(self)
        self._losses.clear()
        self._stopped = False
        for remaining in reversed(range(iterations)):
            if self._is_due(param.test_interval) and (self.iter or param.test_initialization):
                self._test_all()
                if self._stopped:
                    return
            self._train_once(show_updates=not remaining or param.snapshot_diff)
            if self._is_due(param.snapshot):
                self.snapshot()
            self._serve_requests()
            if self._stopped:
                return

    def _is_due(self, interval: int) -> bool:
        return interval > 0 and self.iter % interval == 0

    def _train_once(self, show_updates: bool) -> None:
        self.net.clear_param_diffs()
        for on_start, _ in self._callbacks:
            on_start()
        display = self._is_due(self.param.display)
        self.net.debug_info = display and self.param.debug_info
        loss: Tensor | float = 0.0
        for remaining in reversed(range(self.param.iter_size)):
            loss = loss + self._forward()
            send = self._averager.send if self._averager and not remaining else None
            with self._among_ranks():
                self.net.run_backward(send)
        if self._averager:
            self._averager.receive()
        self._losses.append(loss / self.param.iter_size)
        if display:
            self._display()
        for _, on_gradients_ready in self._callbacks:
            on_gradients_ready()
        rate = self.rates.rate(self.iter)
        if display:
            glog.info(f"Iteration {self.iter}, lr = {rate:g}")
        self.updater.apply(rate, self.iter, show_updates)
        self.iter += 1

    def _among_ranks(self) -> AbstractContextManager[None]:
        return shared_batch.among_ranks(ranks.gather if self._averager else None)

    def _mean_loss(self) -> float:
        loss = float(sum(self._losses)) / len(self._losses)
        return ranks.mean(loss)[0] if self._averager else loss

    def _forward(self) -> Tensor | float:
        with self._among_ranks():
            loss = self.net.run_forward()
        # Looking at the loss makes a GPU wait, so there it is done only now and then.
        looks = runtime.settings.device == "cpu" or (self.iter + 1) % _STEPS_PER_LOOK == 0
        if looks and not math.isfinite(loss):
            first = next(divergence.bad_blobs(self.net), "the sum of the losses")
            symptom = f"the loss is {float(loss)}, and the first blob that is not finite is {first}"
            raise divergence.diverged(self.iter, symptom, self._snapshots.last)
        return loss

    def _display(self) -> None:
        now = time.perf_counter()
        done, seconds = self.iter - self._last_display[0], now - self._last_display[1]
        self._last_display = (self.iter, now)
        glog.info(
            f"Iteration {self.iter} ({done / seconds:g} iter/s, {seconds:g}s/{self.param.display} "
            f"iters), loss = {self._mean_loss():g}"
        )
        for index, line in enumerate(describe_outputs(self.net, output_values(self.net))):
            glog.info(f"    Train net output #{index}: {line}")

    def _test_all(self) -> None:
        for index in range(len(self.test_nets)):
            if not self._stopped:
                self._test(index)

    def _test(self, index: int) -> None:
        glog.info(f"Iteration {self.iter}, Testing net (#{index})")
        net, batches = self.test_nets[index], self.param.test_iter[index]
        net.share_with(self.net)
        losses, values = [], []
        for _ in range(batches):
            if not self._averager:  # The other ranks could not be told.
                self._serve_requests()
            if self._stopped or "stop" in self.requests:
                glog.info("Test interrupted.")
                return
            losses.append(float(net.run_forward()))
            values.append(output_values(net))
        if losses and self.param.test_compute_loss:
            glog.info(f"Test loss: {np.mean(losses):g}")
        for number, line in enumerate(describe_outputs(net, np.mean(values, 0)) if values else ()):
            glog.info(f"    Test net output #{number}: {line}")

    def _serve_requests(self) -> None:
        taken = [self.requests.popleft() for _ in range(len(self.requests))]
        wanted: list[float] = ["snapshot" in taken, "stop" in taken]
        # A signal reaches each rank at its own moment, but all must stop after the same step.
        snapshot, stop = ranks.mean(*wanted) if self._averager else wanted
        if snapshot:
            self.snapshot()
        self._stopped |= bool(stop)

    def snapshot(self) -> None:
        if not self._is_first:
            return
        if bad := next(divergence.bad_parameters(self.net), None):
            raise divergence.diverged(self.iter, f"{bad} is not finite", self._snapshots.last)
        self._snapshots.save(self)

    def restore(self, solverstate: FileName) -> None:
        glog.info(f"Restoring previous solver status from {solverstate}")
        self.restored_weights = self._snapshots.restore(self, solverstate)

    def share_weights(self, net: Net) -> None:
        net.share_with(self.net)
