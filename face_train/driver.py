"""Trains through pycaffe on either Caffe, watching the figure that matters."""

from __future__ import annotations

import json
import math
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from tqdm import tqdm

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import notes, prototxt
from face_io.models import weights as weight_files
from face_io.models.extras import as_input_errors
from face_io.models.runner import copy_weights, set_up_caffe
from face_io.writing.staging import staged
from face_train.momentum import with_momentum
from face_train.recipes.prototxts import DEPLOY, SolverNote
from face_train.watching import Check, PairsWatch, TestNetWatch, loss_of, single_outputs


@dataclass
class Driver:
    solver: Path
    pairs: Path | None = None
    images: Path | None = None
    model: Path | None = None
    weights: Path | None = None
    snapshot: Path | None = None
    every: int | None = None
    patience: int | None = None
    watch: str | None = None
    final_momentum: float | None = None
    precision: str = "float32"
    gpu: int | None = None

    def run(self) -> None:
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            raise InputError("this trains in one process. Under torchrun, use `-m caffe train`.")
        self._param = param = prototxt.parse(
            prototxt.read_text(self.solver), caffe_pb2.SolverParameter(), self.solver
        )
        for net in filter(None, [param.net, param.train_net, *param.test_net]):
            prototxt.read_net(Path(net))
        self._look = self._choose_watch()
        if not self.final_momentum and (note := notes.read(self.solver, SolverNote)):
            self.final_momentum = note.final_momentum
        if self.final_momentum and param.type in ("AdaGrad", "RMSProp"):
            raise InputError(f"{self.solver} uses {param.type}, which has no momentum to change")
        self._best_file = Path(f"{param.snapshot_prefix}_best.caffemodel")
        if self.weights and self.weights.resolve() == self._best_file.resolve():
            raise InputError(f"this run would replace {self.weights}. Start from a copy of it.")
        self._best_file.parent.mkdir(parents=True, exist_ok=True)
        set_up_caffe(self.precision, self.gpu)
        with as_input_errors():
            self._solver = caffe.get_solver(str(self.solver))
            self._load()
            self._train()

    def _choose_watch(self) -> Callable[[Any], Check] | None:
        if self.pairs and self.images:
            deploy = self.model or self.solver.with_name(DEPLOY)
            return PairsWatch(self.pairs, self.images, deploy, self.precision, self.gpu)
        if self._param.test_iter:
            return TestNetWatch(self._param.test_iter[0], self.watch)
        if self.patience or self.watch:
            raise InputError(
                "there is nothing to watch. Give --pairs, or a solver with a test net."
            )
        return None

    def _load(self) -> None:
        self._best: dict[str, Any] = {"iteration": 0, "score": -math.inf, "checks_since": 0}
        record, net = self._best_file.with_suffix(".json"), self._solver.net
        if self.snapshot:
            if not self.snapshot.is_file() or ".solverstate" not in self.snapshot.name:
                raise InputError(
                    f"{self.snapshot} is not a .solverstate. A caffemodel goes to --weights."
                )
            self._solver.restore(str(self.snapshot))
            if record.exists() and self._best_file.exists():
                self._best.update(json.loads(record.read_bytes()))
        elif self.weights:
            stored, needed = weight_files.read_shapes(self.weights), weight_files.needed_shapes(net)
            shared = [name for name in needed if stored.get(name)]
            if not shared or not all(
                weight_files.fit(needed[name], stored[name]) for name in shared
            ):
                raise InputError(
                    f"{self.weights} does not fit this net. check_net.py --weights says why."
                )
            copy_weights(net, self.weights)
            print(f"{len(shared)} of {len(needed)} layers start from {self.weights}")

    def _train(self) -> None:
        param, interrupts, smoothed = self._param, [], math.nan
        signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
        every = self.every or param.test_interval or max(1, min(1000, param.max_iter // 10))
        self._check()  # So that a wrong path shows now, and not after an hour.
        step = self._solver.iter
        self._follow_momentum(step - step % every)
        with tqdm(total=param.max_iter, initial=step, unit="step", disable=None) as bar:
            while step < param.max_iter and not interrupts:
                self._solver.step(1)
                step, loss = step + 1, loss_of(self._solver.net)
                if not math.isfinite(loss):
                    raise InputError(f"training diverged at iteration {step}. Lower base_lr.")
                smoothed = loss if math.isnan(smoothed) else 0.95 * smoothed + 0.05 * loss
                bar.set_postfix_str(f"loss {smoothed:.4g}", refresh=False)
                bar.update()
                if step % every and step < param.max_iter:
                    continue
                outputs = single_outputs(self._solver.net).items()
                weights = [f", {n} {value:.3f}" for n, value in outputs if n.endswith("_weight")]
                self._check(f", loss {smoothed:.4g}{''.join(weights)}")
                if self.patience and self._best["checks_since"] >= self.patience:
                    bar.write(f"No better in {self.patience} checks, so stopping early")
                    break
                self._follow_momentum(step)
        self._finish(restore=bool(self.patience) and not interrupts)
        if interrupts:
            raise KeyboardInterrupt

    def _follow_momentum(self, step: int) -> None:
        param = self._param
        if self.final_momentum and 0 < step < param.max_iter:
            momentum = (
                param.momentum + (self.final_momentum - param.momentum) * step / param.max_iter
            )
            self._solver = with_momentum(self._solver, param, momentum)

    def _finish(self, restore: bool) -> None:
        has_best = self._best["score"] > -math.inf
        if restore and has_best:
            copy_weights(self._solver.net, self._best_file)
        self._solver.snapshot()
        restored = ", with the best weights restored" * (restore and has_best)
        print(f"Snapshot: {self._param.snapshot_prefix}_iter_{self._solver.iter}{restored}")
        if has_best:
            chosen = ". Being chosen on these pairs, its score on them is optimistic"
            chosen *= bool(self.pairs)
            print(f"Best: {self._best_file}, from iteration {self._best['iteration']}{chosen}")

    def _check(self, progress: str = "") -> None:
        check = self._look(self._solver) if self._look else None
        tqdm.write(f"Iteration {self._solver.iter}{progress}{f': {check.text}' if check else ''}")
        if not check or not progress:
            return
        self._best["checks_since"] += 1
        if check.score > self._best["score"]:
            self._best = {"iteration": self._solver.iter, "score": check.score, "checks_since": 0}
            with staged(self._best_file, force=True) as new:
                self._solver.net.save(str(new))
                new.with_suffix(".json").write_text(json.dumps({**self._best, "format_version": 1}))
