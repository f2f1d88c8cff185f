"""What all experiments share: the data, the budget, and the pairs that are scored."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Sequence

import facecaffe
from benchmarks.celeba import CelebA, Faces, Run, Trial
from benchmarks.claims.table import Outcome
from benchmarks.commands import real_data
from face_eval.protocols.cfp import read_cfp

_STEP_MULTIPLE = 4  # So that a budget splits evenly among two or four nets.


@dataclass
class Bench:
    """One seed's runs. Budgets are in steps of one batch size, since epochs differ by sampler."""

    celeba: CelebA
    trial: Trial
    people: int | None
    epochs: float
    batch_size: int
    seed: int
    flags: Sequence[str]  # They go to make_prototxt, for every run.
    _runs: dict[str, Run] = field(default_factory=dict)

    def training_set(
        self, long_tail: bool = False, spare_fitting: bool = False, full_size: bool = False
    ) -> tuple[Path, int]:
        """The LMDB, and the number of steps that makes up the epochs on it."""
        listed = self.celeba.training_list(self.people, long_tail, spare_fitting)
        images = len(listed.read_text().splitlines())
        multiples = round(self.epochs * images / self.batch_size / _STEP_MULTIPLE)
        steps = _STEP_MULTIPLE * max(1, multiples)
        return self.celeba.database(listed, full_size=full_size), steps

    def train(self, recipe: str, data: Path, steps: int, **options: Any) -> Run:
        """The run with these settings, which another claim may have trained already."""
        options = {"max_iter": steps, "batch_size": self.batch_size, "seed": self.seed, **options}
        key = repr((recipe, data, options))
        if key not in self._runs:
            self._runs[key] = self.celeba.train(recipe, data, *self.flags, **options)
        return self._runs[key]

    def outcome(self, *runs: Run, trial: Trial | None = None, **options: Any) -> Outcome:
        """Score one net or, with their features joined, several. `options` are lfw_eval's."""
        trial = trial or self.trial
        if len(runs) > 1:
            vectors = [f"{letter}, {letter}.mirror" for letter in "abcd"[: len(runs)]]
            options["row"] = [f"concat({', '.join(vectors)})"]
        features = [run.features(trial.faces) for run in runs]
        scores = facecaffe.lfw_eval(trial.pairs, features=features, **options)
        return Outcome(scores, sum(run.steps for run in runs))

    @cached_property
    def cfp(self) -> Trial:
        """CFP's 7,000 frontal-profile pairs in their ten folds."""
        cfp = real_data() / "cfp"
        aligned = self.celeba.work / "cfp"
        # This resumes, so it has nothing to do once the faces are there.
        facecaffe.align_faces(cfp / "Data/Images", aligned, mtcnn=real_data() / "models/mtcnn")
        pairs = read_cfp(cfp)["FP"]
        rows = []
        for (first, second), same, fold in zip(pairs.members, pairs.same, pairs.folds):
            rows.append((pairs.images[first], pairs.images[second], bool(same), int(fold)))
        return Trial(Faces("cfp", aligned), rows)
