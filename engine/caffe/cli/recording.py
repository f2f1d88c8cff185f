"""The solver of `caffe train`, which unlike a script's keeps a record of its run."""

from __future__ import annotations

import importlib.metadata
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from torch import Tensor

from caffe import glog, runtime
from caffe.core.storage import to_array
from caffe.errors import as_caffe_errors
from caffe.formats import files
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import NetParameter
from caffe.solvers.solver import Solver
from facecaffe_files.run_record import TEST_NET
from facecaffe_files.run_recorder import RunRecorder
from facecaffe_files.run_settings import describe_run
from facecaffe_files.snapshot_writer import SnapshotWriter


class RecordedSolver(Solver):
    """Tells a recorder of its steps and tests while `recording`, which only the first rank is."""

    _recorder: RunRecorder | None = None

    @contextmanager
    def recording(
        self,
        writer: SnapshotWriter,
        flags: Namespace,
        weights: list[str],
        final_momentum: float | None,
    ) -> Iterator[None]:
        """Record the training in the block, which starts from -snapshot or from these weights."""
        settings = describe_run(
            program="caffe train on facecaffe's engine",
            release=importlib.metadata.version("facecaffe"),
            solver_file=self.path,
            param=self.param,
            read_net=lambda path: files.read_text(path, NetParameter()),
            nets=[self.net, *self.test_nets],
            started_from=[flags.snapshot] if flags.snapshot else weights,
            options={
                "precision": runtime.precision_in_use(),
                "device": runtime.settings.device,
                "ranks": runtime.solver_count(),
                "final_momentum": final_momentum,
            },
        )
        with RunRecorder(
            writer, self.param, lambda: _outputs_of(self.net), glog.notice
        ) as recorder:
            recorder.start(self.iter, settings, flags.snapshot)
            self._recorder = recorder
            yield
            recorder.end("max_iter" if self.iter >= self.param.max_iter else "interruption")

    def _update(self, show_updates: bool) -> None:
        super()._update(show_updates)
        if self._recorder:
            with as_caffe_errors():
                self._recorder.step(self.iter, self._losses[-1])

    def _test(self, index: int) -> None:
        with _figures_of_passes(self.test_nets[index]) as batches:
            super()._test(index)
        is_whole = len(batches) == self.param.test_iter[index]
        if not self._recorder or not batches or not is_whole or not batches[0]:
            return
        figures = {name: float(np.mean([batch[name] for batch in batches])) for name in batches[0]}
        watched = "loss" if "loss" in figures else next(iter(figures))
        name = f"{TEST_NET} #{index}" if index else TEST_NET
        self._recorder.check(name, watched, watched, figures)


def _outputs_of(net: Net) -> dict[str, float]:
    """Return those outputs of the net's last pass that are one number, by name."""
    blobs = {name: net.blobs[name] for name in net.outputs}
    single = {name: blob for name, blob in blobs.items() if blob.count == 1}
    return {name: to_array(blob.data_tensor).item() for name, blob in single.items()}


@contextmanager
def _figures_of_passes(net: Net) -> Iterator[list[dict[str, float]]]:
    """Yield a list that gets the outputs and the loss of each forward pass in the block.

    The net's own callbacks would do, but with those it no longer fuses its layers.
    """
    batches: list[dict[str, float]] = []
    has_loss = any(net.blob_loss_weights.values())
    run_forward = net.run_forward

    def run_and_note() -> Tensor | float:
        loss = run_forward()
        batches.append(_outputs_of(net))
        if has_loss:
            batches[-1]["loss"] = float(loss)
        return loss

    vars(net)["run_forward"] = run_and_note
    try:
        yield batches
    finally:
        del vars(net)["run_forward"]
