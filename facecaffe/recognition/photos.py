"""From photos to aligned faces, and on to the features that a fitted scorer takes."""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from face_eval.fusion import fuse
from face_eval.matcher import Matcher
from face_io.errors import InputError, first_few
from face_io.features import Features, require_same_origin
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.placing.methods import DETECTED
from face_io.text.landmarks import Hint
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.detection import make_aligner
from facecaffe.recognition.extraction import embed_both, with_mirror
from facecaffe.recognition.runner import FeatureModel


class Recognizer:
    """Runs the model exactly as it was run for the scorer's features."""

    def __init__(self, flags: argparse.Namespace) -> None:
        self.matcher = matcher = Matcher.load(flags.fitted)
        origin = matcher.origin
        if "weights_sha256" not in origin:
            raise InputError(
                f"{flags.fitted} records no model. Fit it on a file from extract_features."
            )
        model, weights = (
            flags.model or Path(origin["model"]),
            flags.weights or Path(origin["weights"]),
        )
        if not model.is_file() or not weights.is_file():
            raise InputError(
                f"{model} or {weights} is missing. Say where with --model and --weights."
            )
        settings = (
            origin["blob"],
            tuple(origin["mean"]),
            origin["scale"],
            origin["rgb"],
            origin.get("patch", ""),
        )
        self.model = FeatureModel(ModelChoice(model, weights, *settings, gpu=flags.gpu))
        current = Features([], np.zeros(0), None, str(weights), self.model.provenance())
        require_same_origin(
            matcher, current, "Fit a scorer on this model's features.", aligner=False
        )

        recorded = re.search(r"to (\d+)x(\d+)$", origin.get("aligner", ""))
        size = (int(recorded[1]), int(recorded[2])) if recorded else None
        self.reader = FaceReader(self.model, flags.mtcnn, size)

    def features(self, files: Sequence[Path]) -> tuple[np.ndarray, np.ndarray]:
        """Which files gave a face, and their features."""
        kept, parts, name = [], [], str(self.model.choice.weights)
        for numbers, faces in self.reader.batches(files):
            kept += numbers
            both = embed_both(self.model, [with_mirror(self.model, face) for face in faces])
            part = Features([str(files[number]) for number in numbers], *both, name=name)
            parts.append(fuse(part, self.matcher.fusion))
        return np.array(kept), np.concatenate(parts)


class FaceReader:
    """Aligned faces for a model. `size` is what its own faces were aligned to, if that is known."""

    def __init__(
        self, model: FeatureModel, mtcnn: Path | None, size: tuple[int, int] | None
    ) -> None:
        patch = model.preprocessing.patch
        usual = 112, 112 if model.shape[1] == model.shape[2] and not patch else 96
        self.aligner = make_aligner(size or usual, mtcnn, gpu=model.choice.gpu) if mtcnn else None
        self.sizes = [
            size or (usual if patch else model.shape[1:])
        ]  # of faces that pass for aligned
        self._batch_size = model.choice.batch_size or 8
        self.problems: list[str] = []

    def batches(self, files: Sequence[Path]) -> Iterator[tuple[list[int], list[np.ndarray]]]:
        """The numbers of the files that gave a face, and the faces. The rest join `problems`."""
        found = False
        for loaded in map_chunks(self._read, list(enumerate(files)), self._batch_size, "Reading"):
            if self.aligner:
                faces = self.aligner.align([photo for _, photo in loaded], [Hint()] * len(loaded))
                aligned = [(number, face) for (number, _), face in zip(loaded, faces)]
                self.problems += [
                    f"{files[n]}: no face was found" for n, a in aligned if a.method != DETECTED
                ]
                loaded = [(n, a.image) for n, a in aligned if a.method == DETECTED]
            if loaded:
                found = True
                yield [number for number, _ in loaded], [face for _, face in loaded]
        if not found:
            raise InputError(first_few(self.problems, 3))

    def _read(self, numbered: Sequence[tuple[int, Path]]) -> list[tuple[int, np.ndarray]]:
        loaded = []
        for number, file in numbered:
            try:
                photo = images.read_image(file)
            except images.UnreadableImage as error:
                self.problems.append(str(error))
                continue
            if self.aligner or any(
                images.has_proportions(photo.shape, size) for size in self.sizes
            ):
                loaded.append((number, photo))
            else:  # Unaligned photos all look alike to a model.
                self.problems.append(
                    f"{file} is {photo.shape[0]}x{photo.shape[1]}, so it is not aligned like the "
                    f"model's {self.sizes[0][0]}x{self.sizes[0][1]} faces; give --mtcnn"
                )
        return loaded

    def problem_lines(self) -> list[str]:
        return [
            f"{len(self.problems):,} photos were left out:",
            *(f"  {p}" for p in self.problems),
        ] * bool(self.problems)
