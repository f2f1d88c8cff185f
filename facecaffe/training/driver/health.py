"""Telling, on either Caffe, that a run blows up, collapses or does not learn."""

from __future__ import annotations

import math
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.log import log
from face_io.models import prototxt
from face_io.models.extras import host_data, is_engine
from facecaffe_files.learning.view import Layer, NetView, unnamed_loss
from facecaffe_files.learning.watch import BlownUp, LearningWatch
from facecaffe_files.snapshot_names import Prefix


class Health:
    """Watches a solver that has loaded its weights, or the solver state `resumed_from`.

    It keeps no solver alive. `param` is the content of the solver's file.
    """

    def __init__(
        self,
        solver: Any,
        param: caffe_pb2.SolverParameter,
        resumed_from: Path | None = None,
        ranks: int = 1,
    ) -> None:
        self._param = param
        self._watch = LearningWatch(self._view_of(solver), param, solver.iter, _warn, ranks)
        if resumed_from:
            self._watch.note_snapshot(solver.iter, str(resumed_from))
        if is_engine():  # It stops such a run by itself, within the step.
            solver.advice_on_divergence = self._watch.advice_on_divergence
        self._attach(solver)

    def after_step(self, solver: Any, loss: Any) -> None:
        """Log a warning if one is due. Raise an InputError if the run has diverged or blown up.

        A loss that is still on a GPU is left to the engine, which looks at it now and then.
        """
        if solver is not self._solver():  # On stock Caffe, a new momentum takes a new solver.
            self._watch.net = self._view_of(solver)
            self._attach(solver)
            self._watch.measure()
        try:
            with np.errstate(all="ignore"):
                if isinstance(loss, float) and not math.isfinite(loss):
                    advice = self._watch.advice_on_divergence()
                    raise InputError(f"training diverged at iteration {solver.iter}. {advice}")
                self._watch.judge()
        except BlownUp as error:
            raise InputError(str(error)) from None
        self._note_snapshot(solver.iter)

    def last_words(self) -> list[str]:
        """Log what is still wrong at the end of the run, and return it for the result's notes."""
        with np.errstate(all="ignore"):
            warnings = self._watch.last_words()
        for warning in warnings:
            _warn(warning)
        return [_capitalised(warning) for warning in warnings]

    def _attach(self, solver: Any) -> None:
        """Measure before each update, which would flatter the batch that it has learned from."""
        self._solver = weakref.ref(solver)
        weak_watch = weakref.ref(self._watch)  # Stock Caffe never frees a callback.

        def measure() -> None:
            watch = weak_watch()
            if watch:
                with np.errstate(all="ignore"):  # A run that blows up overflows.
                    watch.measure()

        solver.add_callback(lambda: None, measure)

    def _note_snapshot(self, iteration: int) -> None:
        param = self._param
        if param.snapshot > 0 and iteration % param.snapshot == 0:
            as_h5 = param.snapshot_format == param.HDF5
            _, state = Prefix(param.snapshot_prefix).snapshot(iteration, as_h5)
            self._watch.note_snapshot(iteration, state)

    def _view_of(self, solver: Any) -> NetView:
        return solver.view() if is_engine() else _stock_view(solver.net, _specs(self._param))


def _warn(warning: str) -> None:
    log.warning("%s", _capitalised(warning))


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _specs(param: caffe_pb2.SolverParameter) -> dict[str, Any]:
    """Return the training net's layers by name, since stock Caffe does not show their settings."""
    path = param.train_net or param.net
    inline = param.train_net_param if param.HasField("train_net_param") else param.net_param
    net = prototxt.read_net(Path(path)) if path else inline
    specs: dict[str, Any] = {}
    layers: list[Any] = [*net.layer, *net.layers]  # The second field is the V1 format's.
    for layer in layers:
        is_for_tests = any(rule.phase == caffe_pb2.TEST for rule in layer.include)
        if not is_for_tests or layer.name not in specs:
            specs[layer.name] = layer
    return specs


def _stock_view(net: Any, specs: dict[str, Any]) -> NetView:
    names = list(net._blob_names)
    weights = list(net._blob_loss_weights)
    layers = []
    for index, (name, layer) in enumerate(zip(net._layer_names, net.layers)):
        top_ids = list(net._top_ids(index))
        for top in top_ids:
            if names[top] == "(automatic)":
                names[top] = unnamed_loss(name)
        bottoms = [names[bottom] for bottom in net._bottom_ids(index)]
        tops = [names[top] for top in top_ids]
        loss_weights = [weights[top] for top in top_ids]
        layers.append(
            Layer(name, layer.type, bottoms, tops, loss_weights, list(layer.blobs), specs.get(name))
        )
    return NetView(layers, dict(zip(names, net._blobs)), host_data)
