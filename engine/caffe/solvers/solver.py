"""The training loop, with Caffe's order of events and its log lines."""

from __future__ import annotations

import math
import os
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
from caffe.core.vectors import NetVec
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
from caffe.solvers.watching import view_of
from facecaffe_files.learning.view import NetView
from facecaffe_files.learning.watch import BlownUp, LearningWatch

# These are the things that a signal can ask a running solver to do.
SignalEffect = Literal["stop", "snapshot", "none"]

# Looking at the loss makes a GPU wait, so there it is checked only once in this many iterations.
_GPU_CHECK_INTERVAL = 100


def starting_weights(param: SolverParameter) -> list[str]:
    """Return the models that a solver's `weights` name. One entry may list several, with commas."""
    names = [name.strip() for entry in param.weights for name in os.fsdecode(entry).split(",")]
    return [name for name in names if name]


class Solver:
    """Trains a net as a solver prototxt says. `caffe.get_solver` returns one. For example::

        solver = caffe.get_solver("solver.prototxt")
        solver.net.copy_from("start.caffemodel")
        solver.step(100)
        print(solver.iter, solver.net.blobs["loss"].data)
        solver.solve()  # This goes on to max_iter, and writes a snapshot.

    Attributes:
        net: The net that is trained.
        test_nets: The nets that are tested, which share its parameters.
        iter: The number of iterations done so far.
        param: The SolverParameter.
        restored_weights: The model that `restore` has loaded, if any.
        requests: What signal handlers have asked for. The loop serves it after each iteration.
        advice_on_divergence: Gives the cause for the error of a loss that is not finite, if
            something has watched the run.
        shows_diffs: Whether callbacks, and a script after `step`, find the diffs as Caffe leaves
            them. A program that never looks saves time and memory by setting it to False.
    """

    forced_type: ClassVar[str | None] = None  # pycaffe's SGDSolver and its kin ignore `type`.

    def __init__(self, path: FileName, param: SolverParameter | None = None) -> None:
        """`param` stands in for the file's content, where the caller has already adjusted it."""
        if param is None:
            param = prototxt.read_solver(path)
        param.type = self.forced_type or param.type
        self.param = param
        self.path = str(path)
        self._is_first_rank = runtime.solver_rank() == 0
        self._averager: ranks.Averager | None = None
        if param.random_seed >= 0:
            runtime.set_random_seed(param.random_seed)
        with located(self.path):
            if param.iter_size < 1 or param.average_loss < 1:
                raise CaffeError("iter_size and average_loss must be 1 or more")
            self.net = nets.training_net(param)
            self.test_nets = NetVec(nets.test_nets(param) if self._is_first_rank else [])
            for net in self.test_nets:
                net.share_with(self.net)
            if self._is_first_rank:
                self._load_starting_weights()
            self.updater = Updater(param, self.net.graph.learnables)
        self.rates = RateSchedule(param)
        self.iter = 0
        self.restored_weights: str | None = None
        self.requests: deque[SignalEffect] = deque()
        self.advice_on_divergence: Callable[[], str] | None = None
        self.shows_diffs = True
        self._callbacks: list[tuple[Callable[[], None], Callable[[], None]]] = []
        self._losses: deque[Tensor | float] = deque(maxlen=param.average_loss)
        self._snapshots = Snapshots()
        self._watch: LearningWatch | None = None  # Only `solve` has one.
        self._stopped = False
        self._restart_speed_clock()
        glog.info("Solver scaffolding done.")

    def _load_starting_weights(self) -> None:
        for path in starting_weights(self.param):
            glog.info(f"Finetuning from {path}")
            self.net.copy_from(path)
            for net in self.test_nets:  # These may have layers that the training net lacks.
                net.copy_from(path)

    def add_callback(
        self, on_start: Callable[[], None], on_gradients_ready: Callable[[], None]
    ) -> None:
        """Have two functions called in each iteration: before its passes, and before its update."""
        self._callbacks.append((on_start, on_gradients_ready))

    def join_ranks(self) -> None:
        """Take on the first rank's weights and state, and from now on average the gradients."""
        parameters = [learnable.blob for learnable in self.net.graph.learnables]
        blobs = [*parameters, *self.updater.history]
        iteration, rate_step = ranks.copy_from_first(blobs, self.iter, self.rates.current_step)
        self.seek(iteration, rate_step)
        self._averager = ranks.Averager(self.net.graph)
        # With one seed, Dropout would drop the same units on every rank.
        torch.manual_seed(torch.initial_seed() + runtime.solver_rank())

    def seek(self, iteration: int, rate_step: int) -> None:
        """Put the iteration, the learning-rate policy and the native data layers at that point."""
        self.iter = iteration
        self.rates.current_step = rate_step
        self._restart_speed_clock()
        for layer in self.net.layers:
            if isinstance(layer, BatchLayer):
                layer.seek(iteration * self.param.iter_size)

    def solve(self, resume_file: FileName | None = None) -> None:
        """Train until max_iter, optionally from a solver state, and write the last snapshot.

        Unlike `step`, this warns if the net is not learning, and raises if its loss blows up.
        """
        param = self.param
        glog.info(f"Solving {self.net.name}")
        glog.info(f"Learning Rate Policy: {param.lr_policy}")
        if resume_file:
            self.restore(resume_file)
        if param.snapshot_after_train and self._is_first_rank:
            self._snapshots.prepare(self)
        was_already_saved = self.iter >= param.max_iter and self._snapshots.is_saved(self)
        warnings = self._step_to_the_end()
        is_saved = was_already_saved or self._is_due(param.snapshot)
        if param.snapshot_after_train and not is_saved:
            self.snapshot()
        self._snapshots.release()
        if not self._stopped:
            self._display_and_test_at_the_end()
        for warning in warnings:
            glog.notice(warning)
        glog.info("Optimization stopped early." if self._stopped else "Optimization Done.")

    def _step_to_the_end(self) -> list[str]:
        """Return what is wrong with the run. The first rank judges for all."""
        if self._is_first_rank:
            count = runtime.solver_count()
            self._watch = LearningWatch(self.view(), self.param, self.iter, glog.notice, count)
            self.advice_on_divergence = self._watch.advice_on_divergence
            self._note_snapshot()
        start = self.iter
        try:
            self.step(self.param.max_iter - self.iter)
            return self._watch.last_words() if self._watch else []
        except ranks.RankLost:
            has_new_work = self.iter > start and not self._snapshots.is_saved(self)
            if has_new_work and self.param.snapshot_after_train:
                self.snapshot()
            raise
        except BlownUp as error:
            raise CaffeError(str(error)) from None
        finally:
            self._watch = None
            self.advice_on_divergence = None

    def _display_and_test_at_the_end(self) -> None:
        param = self.param
        if self._is_due(param.display):
            self._losses.append(self._forward(keep_diffs=self.shows_diffs))
            glog.info(f"Iteration {self.iter}, loss = {self._mean_loss():g}")
        if self._is_due(param.test_interval):
            self._test_all()

    def view(self) -> NetView:
        """Return the training net as the rules that judge a run see it. Stock Caffe lacks this."""
        return view_of(self.net)

    def step(self, iterations: int) -> None:
        """Train for this many iterations, with the tests and snapshots that fall among them."""
        param = self.param
        self._check_policy()
        if param.snapshot and self._is_first_rank:
            self._snapshots.prepare(self)
        self._losses.clear()
        self._stopped = False
        for done in range(iterations):
            may_test = self.iter != 0 or param.test_initialization
            if may_test and self._is_due(param.test_interval):
                self._test_all()
                if self._stopped:
                    return
            self._train_once(is_last=done == iterations - 1)
            if self._is_due(param.snapshot):
                self.snapshot()
            self._serve_requests()
            if self._stopped:
                return

    def _check_policy(self) -> None:
        with located(self.path):
            self.rates.check()

    def _is_due(self, interval: int) -> bool:
        return interval > 0 and self.iter % interval == 0

    def _train_once(self, is_last: bool) -> None:
        self.net.clear_param_diffs()
        for on_start, _ in self._callbacks:
            on_start()
        display = self._is_due(self.param.display)
        self.net.debug_info = display and self.param.debug_info
        keep_diffs = self.shows_diffs and (is_last or bool(self._callbacks))
        self._losses.append(self._compute_gradients(keep_diffs))
        if display:
            self._display()
        for _, on_gradients_ready in self._callbacks:
            on_gradients_ready()
        if self._watch:
            self._watch.measure()
        self._update(show_updates=(self.shows_diffs and is_last) or self.param.snapshot_diff)
        if self._watch:
            self._watch.judge()

    @property
    def lr(self) -> float:
        """The learning rate of the next update. To change it, set `param.base_lr`."""
        self._check_policy()
        return self.rates.rate(self.iter)

    def apply_update(self) -> None:
        """Update the parameters from their diffs as they are, and count an iteration.

        This is for scripts that run the passes themselves. They must also clear the diffs.
        """
        self._check_policy()
        self._update(show_updates=True)

    def _update(self, show_updates: bool) -> None:
        rate = self.rates.rate(self.iter)
        if self._is_due(self.param.display):
            glog.info(f"Iteration {self.iter}, lr = {rate:g}")
        self.updater.apply(rate, self.iter, show_updates)
        self.iter += 1

    def _compute_gradients(self, keep_diffs: bool) -> Tensor | float:
        """Run iter_size passes forward and backward, and return their mean loss on this rank."""
        passes = self.param.iter_size
        loss: Tensor | float = 0.0
        for done in range(passes):
            loss = loss + self._forward()
            # The diffs are whole, and so may go to the other ranks, only in the last pass.
            send = self._averager.send if self._averager and done == passes - 1 else None
            with self._among_ranks():
                self.net.run_backward(send, keep_diffs)
        if self._averager:
            self._averager.receive()
        return loss / passes

    def _among_ranks(self) -> AbstractContextManager[None]:
        return shared_batch.among_ranks(ranks.gather if self._averager else None)

    def _mean_loss(self) -> float:
        """Return the mean loss over the last average_loss iterations, and over the ranks."""
        loss = float(sum(self._losses)) / len(self._losses)
        return ranks.mean(loss)[0] if self._averager else loss

    def _forward(self, keep_diffs: bool = False) -> Tensor | float:
        """Run the net forward and return its loss. Raise a CaffeError if that is not finite."""
        with self._among_ranks():
            loss = self.net.run_forward(keep_diffs)
        is_checked = runtime.settings.device == "cpu" or (self.iter + 1) % _GPU_CHECK_INTERVAL == 0
        if is_checked and not math.isfinite(loss):
            first = next(divergence.bad_blobs(self.net), "the sum of the losses")
            symptom = f"the loss is {float(loss)}, and the first blob that is not finite is {first}"
            raise self._diverged(symptom)
        return loss

    def _diverged(self, symptom: str) -> CaffeError:
        if self.advice_on_divergence:
            return divergence.diverged(self.iter, symptom, self.advice_on_divergence())
        return divergence.diverged(self.iter, symptom, divergence.advice(self._snapshots.last))

    def _restart_speed_clock(self) -> None:
        self._clock_iteration = self.iter
        self._clock_start = time.perf_counter()

    def _display(self) -> None:
        """Log the speed since the last display, the loss, and the net's outputs."""
        done = self.iter - self._clock_iteration
        seconds = time.perf_counter() - self._clock_start
        self._restart_speed_clock()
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
        net = self.test_nets[index]
        net.share_with(self.net)
        losses = []
        values = []
        for _ in range(self.param.test_iter[index]):
            # Only the first rank tests, so a request that all ranks must serve has to wait.
            if not self._averager:
                self._serve_requests()
            if self._stopped or "stop" in self.requests:
                glog.info("Test interrupted.")
                return
            losses.append(float(net.run_forward()))
            values.append(output_values(net))
        if not losses:
            return
        if self.param.test_compute_loss:
            glog.info(f"Test loss: {np.mean(losses):g}")
        for number, line in enumerate(describe_outputs(net, np.mean(values, 0))):
            glog.info(f"    Test net output #{number}: {line}")

    def _serve_requests(self) -> None:
        taken = [self.requests.popleft() for _ in range(len(self.requests))]
        wants_snapshot = "snapshot" in taken
        wants_stop = "stop" in taken
        if self._averager:
            # A signal reaches each rank at its own moment, but all must act after the same step.
            snapshot_share, stop_share = ranks.mean(wants_snapshot, wants_stop)
            wants_snapshot = snapshot_share > 0
            wants_stop = stop_share > 0
        if wants_snapshot:
            self.snapshot()
        if wants_stop:
            self._stopped = True

    def snapshot(self) -> None:
        """Write PREFIX_iter_N.caffemodel and .solverstate, unless a parameter is not finite."""
        if not self._is_first_rank:
            return
        bad = next(divergence.bad_parameters(self.net), None)
        if bad:
            raise self._diverged(f"{bad} is not finite")
        self._snapshots.save(self)
        self._note_snapshot()

    def _note_snapshot(self) -> None:
        if self._watch and self._snapshots.last:
            self._watch.note_snapshot(self.iter, self._snapshots.last)

    def restore(self, solverstate: FileName) -> None:
        """Go back to a snapshot: its weights, iteration, momentum and place in the data."""
        glog.info(f"Restoring previous solver status from {solverstate}")
        self.restored_weights = self._snapshots.restore(self, solverstate)

    def share_weights(self, net: Net) -> None:
        """Make another net use the very parameters that this solver trains."""
        net.share_with(self.net)
