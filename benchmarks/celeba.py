"""Trains the small net on CelebA, and scores it on people who are held out.

    python -m benchmarks.celeba center cosface --work /tmp/work --epochs 5
    python -m benchmarks.celeba triplet --work /tmp/work --start "softmax --epochs 3" --epochs 2

Other flags go to make_prototxt. The work folder keeps the sets, the runs and their features, so
the same command with --lfw added only scores. LFW is the test: give that once for a final figure.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import re
import shlex
import tarfile
import tempfile
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any, Callable, Iterable, NamedTuple, Sequence

import numpy as np
from tabulate import tabulate

import facecaffe
from benchmarks.commands import Model, as_flags, real_data, tool, trained_in
from face_eval.verification.pairs import read_pairs
from face_eval.verification.results import VerificationScores
from face_io.digests import digest, origin_of
from face_io.lists.list_files import images_under
from face_io.provenance.fingerprints import file_fingerprints
from face_io.text.lines import write_lines
from face_io.writing.staging import staged
from facecaffe.calling.declaration import declaration_of
from facecaffe.cli.flags import parser_for
from facecaffe.training.recipes.prototxts import SOLVER, latest_state
from facecaffe.training.recipes.settings import IDENTITY_RECIPES

_SMALL_SIZE = (56, 48)
_HEAD_SHARE = 0.1  # In the long tail, this share of the people keeps all photos.


class Faces(NamedTuple):
    """Images to extract features from. Each run keeps them in a file of this `name`."""

    name: str
    root: Path
    listed: Path | None = None


class Trial(NamedTuple):
    """Faces, and the pairs of them that are scored: a pairs file, or rows in memory."""

    faces: Faces
    pairs: Any


class Run(NamedTuple):
    folder: Path
    steps: int
    seconds: float  # It is NaN if the run was stopped and resumed.

    @property
    def model(self) -> Model:
        return trained_in(self.folder)

    def features(self, faces: Faces) -> Path:
        file = self.folder / f"{faces.name}.h5"
        if not file.exists():
            deploy, weights = self.model
            facecaffe.extract_features(
                model=deploy, weights=weights, images=faces.root, list=faces.listed, out=file
            )
        return file

    def score(self, trial: Trial, **options: Any) -> VerificationScores:
        """What lfw_eval gives with these options."""
        return facecaffe.lfw_eval(trial.pairs, features=self.features(trial.faces), **options)


class CelebA:
    """A work folder, in which each set is built once and each run is trained once.

    Of the people in sorted order, every 20th from the first is held out for tuning. Every 10th
    from the sixth can be spared too, for steps that must be fitted on people who are unseen.
    """

    def __init__(
        self,
        work: Path,
        faces: Path | None = None,
        small_images: bool = False,
        precision: str = "bf16",
    ) -> None:
        self.work = work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        self.labels = real_data() / "celeba/labels.csv"
        self.faces = faces.resolve() if faces else self._unpacked()
        self.small_images = small_images
        self.precision = precision

        self.photos: dict[str, list[str]] = defaultdict(list)
        with self.labels.open(newline="") as table:
            for row in csv.DictReader(table):
                self.photos[row["person"]].append(row["path"])
        self.tuning_people = sorted(self.photos)[::20]
        self.fitting_people = sorted(self.photos)[5::10]

    @classmethod
    def of(cls, flags: argparse.Namespace) -> CelebA:
        """The work folder that the flags of `add_flags` describe."""
        return cls(flags.work, flags.faces, flags.small_images, flags.precision)

    def _unpacked(self) -> Path:
        folder = self.work / "unpacked"
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=self.work) as scratch:
                for file in sorted(self.labels.parent.glob("faces-*.tar.gz")):
                    with tarfile.open(file) as archive:
                        archive.extractall(Path(scratch, "new"), filter="data")
                Path(scratch, "new").rename(folder)
        return folder / "faces"

    def training_list(
        self, people: int | None = None, long_tail: bool = False, spare_fitting: bool = False
    ) -> Path:
        """The list of all who are not held out, or of the `people` of them with most photos."""
        held_out = set(self.tuning_people)
        name = f"train-{people or 'all'}"
        if spare_fitting:
            held_out.update(self.fitting_people)
            name += "-spared"
        chosen = sorted(self.photos.keys() - held_out)
        chosen.sort(key=lambda person: len(self.photos[person]), reverse=True)
        chosen = chosen[:people]
        if not long_tail:
            return self._list(name, lambda: self._photos_of(chosen))

        head = math.ceil(_HEAD_SHARE * len(chosen))
        singles = [self.photos[person][0] for person in chosen[head:]]
        return self._list(f"{name}-long-tail", lambda: self._photos_of(chosen[:head]) + singles)

    @cached_property
    def tuning(self) -> Trial:
        """6,000 pairs of the held-out people, in ten folds that share nobody."""
        listed = self._list("tuning", lambda: self._unseen_photos_of(self.tuning_people))
        pairs = self.work / "tuning-pairs.txt"
        if not pairs.exists():
            facecaffe.make_pairs(listed, pairs, root=self.faces)
        return Trial(Faces("tuning", self.faces, listed), pairs)

    @cached_property
    def fitting(self) -> Faces:
        """The faces of the people whom `spare_fitting` keeps out of a training list."""
        listed = self._list("fitting", lambda: self._unseen_photos_of(self.fitting_people))
        return Faces("fitting", self.faces, listed)

    @cached_property
    def lfw(self) -> Trial:
        root = real_data() / "lfw/aligned"
        pairs = real_data() / "lfw/pairs.txt"

        def paired_images() -> list[str]:
            paths, _ = images_under(root)
            return [paths[index] for index in np.unique(read_pairs(pairs).locate(paths, root))]

        return Trial(Faces("lfw", root, self._list("lfw", paired_images)), pairs)

    def _photos_of(self, people: Iterable[str]) -> list[str]:
        return [path for person in people for path in self.photos[person]]

    def _unseen_photos_of(self, people: Iterable[str]) -> list[str]:
        """CelebA files a few photos under two names, by which they would be trained on too."""
        everybody = self._photos_of(self.photos)
        marks = dict(zip(everybody, file_fingerprints(self.faces, everybody).tolist()))
        copies = Counter(marks.values())
        return [path for path in self._photos_of(people) if copies[marks[path]] == 1]

    def _list(self, name: str, paths: Callable[[], list[str]]) -> Path:
        file = self.work / f"{name}.txt"
        if not file.exists():
            with staged(file, force=False) as new:
                write_lines(new, sorted(paths()))
        return file

    def database(self, listed: Path, root: Path | None = None, full_size: bool = False) -> Path:
        """The LMDB of any list, whose paths start among CelebA's faces or at `root`."""
        is_small = self.small_images and not full_size
        size = "-small" if is_small else ""
        path = self.work / f"{listed.stem}-{digest(listed)[:8]}{size}.lmdb"
        if not path.exists():
            resize = _SMALL_SIZE if is_small else None
            facecaffe.build_lmdb(root or self.faces, path, list=listed, resize=resize)
        return path

    def train(
        self, recipe: str, data: Path, *flags: object, minutes: float | None = None, **options: Any
    ) -> Run:
        """Train as much as is still lacking.

        `flags` and `options` go to make_prototxt, and the net is the small one unless they name
        another. A run is known by its prototxts, so new defaults make a new run, but a change to
        a layer's code does not.
        """
        words = _words(recipe, data, flags, options)
        # The steps that fit into the minutes vary from call to call, so the draft leaves them out.
        key = origin_of(self.work, [], _draft(words), minutes, self.precision)
        if minutes:
            words += ["--minutes", str(minutes), "--precision", self.precision]

        folder = self.work / "runs" / f"{recipe}-{key[:8]}"
        record = folder / "finished.json"
        if not record.exists():
            seconds = self._train_to_the_end(folder, words)
            with staged(record, force=False) as new:
                new.write_text(json.dumps({"seconds": seconds}))
        (steps,) = re.findall(r"^max_iter: (\d+)$", (folder / SOLVER).read_text(), re.MULTILINE)
        return Run(folder, int(steps), json.loads(record.read_text())["seconds"])

    def _train_to_the_end(self, folder: Path, words: Sequence[str]) -> float:
        """Return the seconds of make_prototxt and train together."""
        state = latest_state(folder) if folder.exists() else None
        if state:
            print(f"Resuming {state}", flush=True)
            seconds = math.nan
        else:
            made = tool("make_prototxt", *words, out=folder, force=True)
            print(made.output, flush=True)
            seconds = made.seconds
        done = tool("train", solver=folder / SOLVER, snapshot=state, precision=self.precision)
        (folder / "train.log").write_text(done.output)
        return seconds + done.seconds


def _words(recipe: str, data: Path, flags: Sequence[object], options: dict[str, Any]) -> list[str]:
    """make_prototxt's command line, less --out. `flags` come last, and so override."""
    options = {"data": data, "net": "small", **options}
    return [str(word) for word in (recipe, *as_flags(**options), *flags)]


def _draft(words: Sequence[str]) -> str:
    """The text of the prototxts that these words give, without the name of their folder.

    It is made in this process, so that a finished run costs no start of Python and PyTorch.
    """
    parser = parser_for(declaration_of(facecaffe.make_prototxt), "make_prototxt")
    with tempfile.TemporaryDirectory() as folder:
        facecaffe.make_prototxt(**vars(parser.parse_args([*words, "--out", folder])))
        texts = [file.read_text() for file in sorted(Path(folder).glob("*.prototxt"))]
    return "".join(texts).replace(folder, "")


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that every benchmark on CelebA takes."""
    parser.add_argument("--work", type=Path, required=True, help="keeps the sets and the runs")
    parser.add_argument("--faces", type=Path, help="CelebA's faces, if they are unpacked already")
    parser.add_argument("--people", type=int, help="train on so many, those with most photos")
    parser.add_argument("--small-images", action="store_true", help="store the faces at 56x48")
    parser.add_argument("--precision", choices=["float32", "bf16"], default="bf16")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--lfw", action="store_true", help="score LFW's pairs.txt, the test")


def _row(stages: Sequence[Run], trials: Sequence[Trial]) -> list[str]:
    steps = " + ".join(f"{run.steps:,}" for run in stages)
    minutes = sum(run.seconds for run in stages) / 60
    row = [steps, "resumed" if math.isnan(minutes) else f"{minutes:.1f}"]
    for trial in trials:
        scores = stages[-1].score(trial)
        row.append(f"{100 * scores.accuracy:.2f} ± {100 * scores.stderr:.2f}")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("recipes", nargs="+", choices=[*IDENTITY_RECIPES, "all"])
    add_flags(parser)
    parser.add_argument("--long-tail", action="store_true", help="nine in ten keep one photo")
    parser.add_argument("--minutes", type=float, help="make_prototxt's, for the last stage")
    parser.add_argument("--start", type=shlex.split, help="a first stage: a recipe and its flags")
    flags, passed_on = parser.parse_known_args()

    celeba = CelebA.of(flags)
    data = celeba.database(celeba.training_list(flags.people, flags.long_tail))
    trials = {"Held-out CelebA": celeba.tuning}
    if flags.lfw:
        trials["LFW"] = celeba.lfw

    rows = []
    for seed in flags.seeds:
        first_stage = []
        start = None
        if flags.start:
            first_stage.append(celeba.train(flags.start[0], data, *flags.start[1:], seed=seed))
            start = first_stage[0].model.weights
        for recipe in IDENTITY_RECIPES if "all" in flags.recipes else flags.recipes:
            run = celeba.train(
                recipe, data, *passed_on, minutes=flags.minutes, seed=seed, finetune=start
            )
            rows.append([recipe, str(seed), *_row([*first_stage, run], list(trials.values()))])
            print(f"{run.folder.name}: {', '.join(rows[-1][2:])}\n", flush=True)
    headers = ["Recipe", "Seed", "Steps", "Minutes", *trials]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
