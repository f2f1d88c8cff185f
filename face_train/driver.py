"""Trains through pycaffe on either Caffe, watching the figure that matters."""

from __future__ import annotations

import json
import math
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

import caffe
from caffe.proto import caffe_pb2
from face_eval.extraction import extract_for_pairs
from face_eval.verification.pairs import read_pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models import weights as weight_files
from face_io.models.arguments import ModelChoice
from face_io.models.extras import as_input_errors
from face_io.models.runner import copy_weights, set_up_caffe
from face_io.outputs import staged
from face_train.recipes.prototxts import DEPLOY


def _loss(net: Any) -> float:
    return sum(
        weight * float(net.blobs[name].data.sum())
        for name, weight in net.blob_loss_weights.items()
        if weight
    )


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
    precision: str = "float32"
    gpu: int | None = None

    def run(self) -> None:
        self._param = param = prototxt.parse(
            prototxt.read_text(self.solver), caffe_pb2.SolverParameter(), self.solver
        )
        for net in filter(None, [param.net, param.train_net, *param.test_net]):
            prototxt.read_net(Path(net))
        if self.patience and not self.pairs and not param.test_iter:
            raise InputError(
                "--patience needs something to watch: --pairs, or a solver with a test net"
            )
        self._pairs = read_pairs(self.pairs) if self.pairs else None
        self._best_file = Path(f"{param.snapshot_prefix}_best.caffemodel")
        self._best_file.parent.mkdir(parents=True, exist_ok=True)
        set_up_caffe(self.precision, self.gpu)
        with as_input_errors():
            self._solver = caffe.get_solver(str(self.solver))
            self._load()
            self._train()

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
        solver, param, interrupts = self._solver, self._param, []
        signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
        every, smoothed = (
            self.every or param.test_interval or max(1, min(1000, param.max_iter // 10)),
            None,
        )
        self._check()  # So that a wrong path shows now, and not after an hour.
        with tqdm(total=param.max_iter, initial=solver.iter, unit="step", disable=None) as bar:
            while solver.iter < param.max_iter and not interrupts:
                solver.step(1)
                loss = _loss(solver.net)
                if not math.isfinite(loss):
                    raise InputError(
                        f"training diverged at iteration {solver.iter}. Lower base_lr."
                    )
                smoothed = loss if smoothed is None else 0.95 * smoothed + 0.05 * loss
                bar.set_postfix_str(f"loss {smoothed:.4g}", refresh=False)
                bar.update()
                if solver.iter % every == 0 or solver.iter == param.max_iter:
                    self._check(f", loss {smoothed:.4g}")
                    if self.patience and self._best["checks_since"] >= self.patience:
                        bar.write(f"No better in {self.patience} checks, so stopping early")
                        break
        solver.snapshot()
        print(f"Snapshot: {param.snapshot_prefix}_iter_{solver.iter}")
        if self._best["score"] > -math.inf:
            chosen = ". Being chosen on these pairs, its score on them is optimistic" * bool(
                self.pairs
            )
            print(f"Best: {self._best_file}, from iteration {self._best['iteration']}{chosen}")

    def _check(self, progress: str = "") -> None:
        score, text = (
            self._verify() if self._pairs else self._test() if self._param.test_iter else (None, "")
        )
        tqdm.write(f"Iteration {self._solver.iter}{progress}{text}")
        if score is None or not progress:
            return
        self._best["checks_since"] += 1
        if score > self._best["score"]:
            self._best = {"iteration": self._solver.iter, "score": score, "checks_since": 0}
            with staged(self._best_file, force=True) as new:
                self._solver.net.save(str(new))
                new.with_suffix(".json").write_text(json.dumps(self._best))

    def _verify(self) -> tuple[float, str]:
        assert self._pairs and self.images
        with tempfile.TemporaryDirectory() as folder:
            current = Path(folder, "current.caffemodel")
            self._solver.net.save(str(current))
            deploy = self.model or self.solver.with_name(DEPLOY)
            choice = ModelChoice(deploy, current, precision=self.precision, gpu=self.gpu)
            features, _ = extract_for_pairs(choice, self.images, [self._pairs])
        if not self._solver.iter:  # BatchNorm has no statistics yet, so a score would mean nothing.
            return 0, f": watching {len(self._pairs.same):,} pairs"
        result = Evaluation(self._pairs, Choices(pca=["none"])).run([features]).rows[0].result
        return (
            result.accuracy,
            f": verification accuracy {100 * result.accuracy:.2f}% ± {100 * result.stderr:.2f}",
        )

    def _test(self) -> tuple[float, str]:
        net, total = self._solver.test_nets[0], 0.0
        net.share_with(self._solver.net)
        for _ in range(self._param.test_iter[0]):
            net.forward()
            total += _loss(net) / self._param.test_iter[0]
        return -total, f": validation loss {total:.4g}"
