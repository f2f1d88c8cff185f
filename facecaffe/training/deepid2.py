"""DeepID2 as a whole: a net per patch, greedy selection, PCA, Joint Bayesian and an SVM.

Each step leaves a whole file behind, and is skipped while its inputs stay the same.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.fusion import model_letter
from face_eval.scorers.selection import select_feature_sets
from face_eval.verification.drawing import write_random_pairs
from face_eval.verification.pairs import Pairs, read_pairs
from face_eval.verification.rows import Choices, Evaluation
from face_io.datasets import open_faces
from face_io.datasets.contents import record_of
from face_io.digests import origin_of, stamp
from face_io.errors import InputError
from face_io.features import Features, read_features, write_features
from face_io.lists.list_files import images_and_listing, images_under
from face_io.lists.listing import listing_of
from face_io.lists.lookup import locate
from face_io.placing.patches import GRID, patch_named
from face_io.provenance.fingerprints import file_fingerprints, fingerprint
from face_io.provenance.overlap import Overlap, Overlaps
from face_io.provenance.training_record import TrainingRecord, folder_code
from face_io.writing.holding import holding
from face_io.writing.image_folder import RECORD, read_record
from face_io.writing.output_folder import OutputFolder
from face_io.writing.ownership import set_aside
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import Extraction
from facecaffe.recognition.runner import FeatureModel
from facecaffe.training.commands import caffe_command, logging_environment, running
from facecaffe.training.recipes.prototxts import (
    DEPLOY,
    SOLVER,
    final_weights,
    latest_state,
    recipe_patterns,
)
from facecaffe.training.tailoring import write_recipe
from facecaffe.training.tailoring.request import Request, settings_for

_FEWEST_TO_FIT_ON = 10
_FIRST_PATCHES = (
    "face-4",
    "upper-2",
    "lower-2",
    "nose-5",
    "face-1-gray",
    "eye1-4",
    "left-2",
    "mouth-4",
)


def choose_patches(words: Sequence[str]) -> list[str]:
    """Names, or a number: that many of the grid, the broadly useful ones first."""
    if len(words) == 1 and words[0].isdecimal():
        if not 1 <= int(words[0]) <= len(GRID):
            raise InputError(f"the grid has {len(GRID)} patches, not {words[0]}")
        shuffled = np.random.default_rng(0).permutation(list(GRID)).tolist()
        return list(dict.fromkeys([*_FIRST_PATCHES, *shuffled]))[: int(words[0])]
    for name in words:
        patch_named(name)
    return list(dict.fromkeys(words))


@dataclass
class DeepId2:
    request: Request  # For each net, but for its patch and its folder.
    patches: Sequence[str]
    pairs: Path
    images: Path
    fit_images: Path
    fit_list: Path | None
    select: int
    pca: int
    groups: int
    gpu: int | None = None
    overlaps: Overlaps = field(default_factory=Overlaps)

    def run(self) -> Evaluation:
        pairs, out = read_pairs(self.pairs), self.request.out
        everything, _ = images_under(self.images)
        tested = [everything[index] for index in np.unique(pairs.locate(everything, self.images))]
        fitting, _, listing = images_and_listing(self.fit_images, self.fit_list)
        people = listing.people_by_path() if listing else None
        others = pairs.outsiders(fitting, people)
        if len(others) < _FEWEST_TO_FIT_ON:
            raise InputError(f"{self.fit_images} needs faces of people who are not in {self.pairs}")

        faces = open_faces(self.request.data)
        record = record_of(faces)
        self._check_unseen(record, pairs, tested)
        seen = self._check_fitting(record, others)

        # What the nets depend on. The choice of patches and of the later steps may change.
        data = fingerprint(faces.pixel_fingerprints().tobytes() + faces.labels.tobytes())
        settings: dict[str, Any] = {"training": vars(settings_for(self.request)), "data": data}
        with self._folder(settings) as folder:
            models, fit_on = [], []
            for number, patch in enumerate(self.patches, 1):
                print(f"Patch {number} of {len(self.patches)}: {patch}", flush=True)
                weights = self._train(folder, patch)
                models.append(self._features(folder, weights, "test.h5", self.images, tested))
                fit_on.append(
                    self._features(folder, weights, "fit.h5", self.fit_images, others, people)
                )
            with folder.expecting("fit_pairs.txt"):
                groups = self._select(fit_on, out / "fit_pairs.txt")
            folder.finish()

        joined = [f"concat({', '.join(group)})" for group in groups]
        rows = [groups[0][0], joined[0], *[f"svm({', '.join(joined)})"] * (len(groups) > 1)]
        size = min(self.pca, *(len(group) * models[0].features.shape[1] for group in groups))
        single = min(size, models[0].features.shape[1])
        first, rest = (
            Evaluation(pairs, choices, overlaps=self.overlaps).run(models, fit_on)
            for choices in (
                Choices([], rows[:1], [single], scorer="joint-bayesian"),
                Choices([], rows[1:], [size], scorer="joint-bayesian"),
            )
        )
        titles = [
            "the best vector",
            f"{len(groups[0])} selected vectors",
            f"{len(groups)} groups, by SVM",
        ]
        rest.rows = [
            replace(row, model="DeepID2", fusion=title)
            for row, title in zip(first.rows + rest.rows, titles)
        ]
        rest.notes.clear()
        letters = {model_letter(index): patch for index, patch in enumerate(self.patches)}
        for number, group in enumerate(groups, 1):
            vectors = [
                letters[name.partition(".")[0]] + (" mirrored" if "." in name else "")
                for name in group
            ]
            rest.notes.append(f"Group {number}: {', '.join(vectors)}")
        rest.notes.append(
            f"Selection, PCA and Joint Bayesian used {len(fit_on[0].paths):,} faces of other "
            f"people than the pairs'. The nets were trained on {seen:,} of those faces."
        )
        return rest

    def _check_unseen(self, record: TrainingRecord, pairs: Pairs, tested: Sequence[str]) -> None:
        """Now, and not after all the nets are trained."""
        is_seen = record.has_images(file_fingerprints(self.images, tested))
        seen = [path for path, known in zip(tested, is_seen) if known]
        names = set(pairs.names or ())
        known = self.overlaps.known_people(names, folder_code(self.images, tested), record.people)
        data = str(self.request.data)
        self.overlaps.add(Overlap(str(self.pairs), data, seen, len(tested), known, len(names)))

    def _check_fitting(self, record: TrainingRecord, paths: Sequence[str]) -> int:
        """Some training images only weaken the later steps. Returns how many there are."""
        is_seen = record.has_images(file_fingerprints(self.fit_images, paths))
        seen = [path for path, known in zip(paths, is_seen) if known]
        if len(paths) - len(seen) < _FEWEST_TO_FIT_ON:
            overlap = Overlap(str(self.fit_images), str(self.request.data), seen, len(paths))
            self.overlaps.add(overlap, "Give faces that the nets are not trained on")
        return len(seen)

    def _folder(self, settings: dict[str, Any]) -> OutputFolder:
        """Nets are never deleted: those of other settings keep their folder, under a new name."""
        out = self.request.out
        folder = OutputFolder(out, [], False, "deepid2", **settings)
        earlier = read_record(out)
        if not earlier or earlier["tool"] != "deepid2":
            return folder
        if folder.has_settings_of(earlier) and self._has_data_of(earlier):
            return folder
        if not self.request.force:
            raise InputError(
                f"the nets in {out} were trained before the data or the settings changed. Choose "
                "another --out, or give --force, which moves that folder aside."
            )
        with holding(out, through=RECORD):
            print(f"The earlier nets are kept in {set_aside(out.resolve())}")
        return folder

    def _has_data_of(self, record: dict[str, Any]) -> bool:
        """Version 1 knows the data only by its place, so it must be older than the nets."""
        if record["format_version"] > 1:
            return True
        data = self.request.data.resolve()
        changed = data.stat().st_mtime_ns
        solvers = self.request.out.glob(f"*/{SOLVER}")
        is_older = all(changed <= solver.stat().st_mtime_ns for solver in solvers)
        return is_older and record["settings"]["sources"][0] == str(data)

    def _train(self, folder: OutputFolder, patch: str) -> Path:
        request = replace(self.request, out=self.request.out / patch, patch=patch, force=True)
        weights = final_weights(request.out, settings_for(request).max_iter)
        if weights.with_suffix(".solverstate").exists():  # Caffe writes it after the weights.
            return weights
        with folder.expecting(*recipe_patterns(patch), f"{patch}/train.log"):
            self._run_caffe(request, weights)
        return weights

    def _run_caffe(self, request: Request, weights: Path) -> None:
        write_recipe(request)
        command = [caffe_command(), "train", "-solver", str(request.out / SOLVER)]
        state = latest_state(request.out)
        command += ["-snapshot", str(state)] if state else []
        command += [] if self.gpu is None else ["-gpu", str(self.gpu)]
        log = open(request.out / "train.log", "a")  # noqa: SIM115
        with log, running(command, stderr=log, env=logging_environment()) as process:
            status = process.wait()
        if status or not weights.exists():
            raise InputError(
                f"training stopped early; see {log.name}. The same command resumes it."
            )

    def _features(
        self,
        folder: OutputFolder,
        weights: Path,
        name: str,
        root: Path,
        paths: Sequence[str],
        people: dict[str, str] | None = None,
    ) -> Features:
        file = weights.with_name(name)
        own_name = file.relative_to(folder.path).as_posix()
        origin = origin_of(root, paths, stamp(weights), people)
        if folder.origin(own_name) != origin:
            model = FeatureModel(ModelChoice(weights.with_name(DEPLOY), weights, gpu=self.gpu))
            extraction = Extraction(model, root, paths, True)
            parts = (
                replace(one, listed_people=people, trained_rows=None)  # Checked before training.
                for one in extraction
            )
            with folder.expecting(own_name):
                write_features(file, parts, extraction.origin(), force=True)
            folder.set_origin(own_name, origin)
        return read_features(file)

    def _select(self, fit_on: Sequence[Features], pairs_file: Path) -> list[list[str]]:
        """Each group is chosen from the vectors that the groups before it have left."""
        paths = fit_on[0].paths
        listing = listing_of(self.fit_images, paths, fit_on[0].people())
        write_random_pairs(pairs_file, paths, listing.labels, 3000, self.request.seed)
        pairs = read_pairs(pairs_file)
        members = locate(pairs.images, paths, fit_on[0].name, pairs_file)[pairs.members]
        unused = {}
        for index, one in enumerate(fit_on):
            assert one.mirror_features is not None
            unused.update(
                {
                    model_letter(index): one.features,
                    f"{model_letter(index)}.mirror": one.mirror_features,
                }
            )
        groups: list[list[str]] = []
        while unused and len(groups) < self.groups:
            names = list(unused)
            groups.append(
                [
                    names[n]
                    for n in select_feature_sets(
                        list(unused.values()), members, pairs.same, self.select
                    )
                ]
            )
            unused = {name: values for name, values in unused.items() if name not in groups[-1]}
        return groups
