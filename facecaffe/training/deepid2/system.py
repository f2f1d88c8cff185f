"""From the training faces to a score: the steps of DeepID2, in order."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from face_eval.fusion import model_letter
from face_eval.result_files import ResultFiles
from face_eval.scorers.selection import select_feature_sets
from face_eval.verification.drawing import write_random_pairs
from face_eval.verification.pairs import Pairs, read_pairs
from face_eval.verification.results import VerificationScores, as_json, as_records, scores_of
from face_eval.verification.rows import Choices, Evaluation
from face_io.datasets import open_faces
from face_io.datasets.contents import record_of
from face_io.errors import InputError
from face_io.features import Features
from face_io.lists.list_files import images_and_listing, images_under
from face_io.lists.listing import listing_of
from face_io.lists.lookup import locate
from face_io.log import log
from face_io.provenance.fingerprints import file_fingerprints
from face_io.provenance.overlap import Overlap, Overlaps
from face_io.provenance.training_record import TrainingRecord, folder_code
from facecaffe.training.deepid2.nets import ImageSet, features_of, folder_for, train_net
from facecaffe.training.deepid2.results import DeepId2System, PatchVector
from facecaffe.training.tailoring.request import Request

_FEWEST_TO_FIT_ON = 10
_SELECTION_PAIRS = "fit_pairs.txt"
_SELECTION_PAIRS_OF_EACH_KIND = 3000
_SCORER = "joint-bayesian"

FeaturesByPatch = Mapping[str, Features]


@dataclass(frozen=True)
class DeepId2Job:
    """deepid2's arguments, which its docstring explains, and the steps that use them."""

    request: Request  # Each net's request is this one, with its own patch and folder.
    patches: Sequence[str]
    pairs: Path
    images: Path
    fit_images: Path
    fit_list: Path | None
    select: int
    pca: int
    groups: int
    gpu: int | None
    overlaps: Overlaps
    json: Path | None
    csv: Path | None

    def run(self) -> DeepId2System:
        """Check everything that can be checked before training, and then do all the steps."""
        files = ResultFiles(self.json, self.csv, self.request.force, self.overlaps)
        pairs = read_pairs(self.pairs)
        tested = self._images_of(pairs)
        fitted = self._images_of_others(pairs)
        faces = open_faces(self.request.data)
        record = record_of(faces)
        self._check_tested(record, pairs, tested)
        trained_count = self._check_fitted(record, fitted)

        weights = {}
        tested_features = {}
        fitted_features = {}
        with folder_for(self.request, faces) as folder:
            for number, patch in enumerate(self.patches, 1):
                log.info(f"Patch {number} of {len(self.patches)}: {patch}")
                weights[patch] = train_net(folder, self.request, patch, self.gpu)
                tested_features[patch] = features_of(folder, weights[patch], tested, self.gpu)
                fitted_features[patch] = features_of(folder, weights[patch], fitted, self.gpu)
            with folder.expecting(_SELECTION_PAIRS):
                groups = self._select_groups(fitted_features)
            folder.finish()

        scores = self._score(pairs, groups, tested_features, fitted_features)
        files.write(self.overlaps.marked(as_json(scores)), as_records(scores))
        note = (
            f"Selection, PCA and Joint Bayesian used {len(fitted.paths):,} faces of other people "
            f"than the pairs'. The nets were trained on {trained_count:,} of those faces."
        )
        return DeepId2System(
            accuracy=scores.accuracy,
            stderr=scores.stderr,
            patches=list(self.patches),
            fitted_faces=len(fitted.paths),
            weights=weights,
            groups=groups,
            scores=scores,
            notes=[note, *scores.notes],
        )

    def _images_of(self, pairs: Pairs) -> ImageSet:
        all_paths, _ = images_under(self.images)
        needed = np.unique(pairs.locate(all_paths, self.images))
        return ImageSet("test.h5", self.images, [all_paths[index] for index in needed])

    def _images_of_others(self, pairs: Pairs) -> ImageSet:
        """Return the faces to fit on, less those of anyone who is in the pairs."""
        all_paths, _, listing = images_and_listing(self.fit_images, self.fit_list)
        people = listing.people_by_path() if listing else None
        paths = pairs.outsiders(all_paths, people)
        if len(paths) < _FEWEST_TO_FIT_ON:
            raise InputError(f"{self.fit_images} needs faces of people who are not in {self.pairs}")
        return ImageSet("fit.h5", self.fit_images, paths, people)

    def _check_tested(self, record: TrainingRecord, pairs: Pairs, tested: ImageSet) -> None:
        """Report the pairs' images and people that the nets are to be trained on."""
        names = set(pairs.names or ())
        folder = folder_code(tested.root, tested.paths)
        overlap = Overlap(
            tested=str(self.pairs),
            trained=str(self.request.data),
            images=_trained_among(tested, record),
            image_count=len(tested.paths),
            people=self.overlaps.known_people(names, folder, record.people),
            people_count=len(names),
        )
        self.overlaps.add(overlap)

    def _check_fitted(self, record: TrainingRecord, fitted: ImageSet) -> int:
        """Return how many of the faces to fit on are trained on too.

        Those only weaken the later steps, so they count as an overlap only if too few are left.
        """
        trained = _trained_among(fitted, record)
        if len(fitted.paths) - len(trained) < _FEWEST_TO_FIT_ON:
            overlap = Overlap(str(fitted.root), str(self.request.data), trained, len(fitted.paths))
            self.overlaps.add(overlap, "Give faces that the nets are not trained on")
        return len(trained)

    def _select_groups(self, fitted: FeaturesByPatch) -> list[list[PatchVector]]:
        """Each group is chosen from the vectors that the groups before it have left."""
        unused = {}
        for patch, features in fitted.items():
            assert features.mirror_features is not None
            unused[PatchVector(patch, mirrored=False)] = features.features
            unused[PatchVector(patch, mirrored=True)] = features.mirror_features
        members, same = self._draw_selection_pairs(fitted[self.patches[0]])

        groups: list[list[PatchVector]] = []
        while unused and len(groups) < self.groups:
            candidates = list(unused)
            chosen = select_feature_sets(list(unused.values()), members, same, self.select)
            group = [candidates[index] for index in chosen]
            for vector in group:
                del unused[vector]
            groups.append(group)
        return groups

    def _draw_selection_pairs(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Return K x 2 rows of the features, and for each pair whether it shows one person."""
        file = self.request.out / _SELECTION_PAIRS
        paths = features.paths
        labels = listing_of(self.fit_images, paths, features.people()).labels
        write_random_pairs(file, paths, labels, _SELECTION_PAIRS_OF_EACH_KIND, self.request.seed)
        pairs = read_pairs(file)
        rows = locate(pairs.images, paths, features.name, file)
        return rows[pairs.members], pairs.same

    def _score(
        self,
        pairs: Pairs,
        groups: list[list[PatchVector]],
        tested: FeaturesByPatch,
        fitted: FeaturesByPatch,
    ) -> VerificationScores:
        """Score the best vector, the first group, and all groups together."""
        concatenations = [self._concatenation(group) for group in groups]
        of_groups = {f"{len(groups[0])} selected vectors": concatenations[0]}
        if len(groups) > 1:
            of_groups[f"{len(groups)} groups, by SVM"] = f"svm({', '.join(concatenations)})"
        of_one_vector = {"the best vector": self._expression(groups[0][0])}

        vector_size = tested[self.patches[0]].features.shape[1]
        smallest_group = min(len(group) for group in groups)
        stages = [
            (of_one_vector, min(self.pca, vector_size)),
            (of_groups, min(self.pca, smallest_group * vector_size)),
        ]
        rows = []
        for expression_by_title, pca_size in stages:
            expressions = list(expression_by_title.values())
            choices = Choices(expressions=expressions, pca=[pca_size], scorer=_SCORER)
            evaluation = Evaluation(pairs, choices, overlaps=self.overlaps)
            evaluation.run(list(tested.values()), list(fitted.values()))
            for title, row in zip(expression_by_title, evaluation.rows):
                rows.append(replace(row, model="DeepID2", fusion=title))
        return scores_of(Evaluation(pairs, Choices(scorer=_SCORER), rows, overlaps=self.overlaps))

    def _concatenation(self, group: Sequence[PatchVector]) -> str:
        return f"concat({', '.join(self._expression(vector) for vector in group)})"

    def _expression(self, vector: PatchVector) -> str:
        """Return the vector's name in an Evaluation, which knows each net by a letter."""
        letter = model_letter(self.patches.index(vector.patch))
        return f"{letter}.mirror" if vector.mirrored else letter


def _trained_among(images: ImageSet, record: TrainingRecord) -> list[str]:
    are_trained = record.has_images(file_fingerprints(images.root, images.paths))
    return [path for path, is_trained in zip(images.paths, are_trained) if is_trained]
