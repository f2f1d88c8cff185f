"""From photos to the features that a fitted scorer takes."""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.alignment.aligner import DETECTED, Aligner
from face_eval.extraction import embed_both, with_mirror
from face_eval.fusion import fuse
from face_eval.uses.matcher import Matcher
from face_io import images
from face_io.errors import InputError, first_few
from face_io.features import Features, require_same_origin
from face_io.models.arguments import ModelChoice
from face_io.models.runner import FeatureModel
from face_io.parallel import map_chunks
from face_io.text.landmarks import Hint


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
        is_square = self.model.shape[1] == self.model.shape[2] and not origin.get("patch")
        size = (int(recorded[1]), int(recorded[2])) if recorded else (112, 112 if is_square else 96)
        self.aligner = Aligner(size, flags.mtcnn, gpu=flags.gpu) if flags.mtcnn else None
        self._aligned_size = size if recorded or origin.get("patch") else self.model.shape[1:]
        self.problems: list[str] = []

    def features(self, files: Sequence[Path]) -> tuple[np.ndarray, np.ndarray]:
        """Which files gave a face, and their features. The others are added to `problems`."""
        kept, parts = [], []
        for loaded in map_chunks(self._read, list(enumerate(files)), 8, "Reading"):
            if self.aligner:
                aligned = self.aligner.align([photo for _, photo in loaded], [Hint()] * len(loaded))
                self.problems += [
                    f"{files[n]}: no face was found"
                    for (n, _), a in zip(loaded, aligned)
                    if a.method != DETECTED
                ]
                loaded = [
                    (n, a.image) for (n, _), a in zip(loaded, aligned) if a.method == DETECTED
                ]
            if loaded:
                kept += [number for number, _ in loaded]
                both = embed_both(self.model, [with_mirror(self.model, face) for _, face in loaded])
                part = Features(
                    [str(files[n]) for n, _ in loaded], *both, name=str(self.model.choice.weights)
                )
                parts.append(fuse(part, self.matcher.fusion))
        if not kept:
            raise InputError(first_few(self.problems, 3))
        return np.array(kept), np.concatenate(parts)

    def _read(self, numbered: Sequence[tuple[int, Path]]) -> list[tuple[int, np.ndarray]]:
        loaded = []
        for number, file in numbered:
            try:
                photo = images.read_image(file)
            except images.UnreadableImage as error:
                self.problems.append(str(error))
                continue
            if self.aligner or images.has_proportions(photo.shape, self._aligned_size):
                loaded.append((number, photo))
            else:  # Unaligned photos all look alike to a model.
                self.problems.append(
                    f"{file} is {photo.shape[0]}x{photo.shape[1]}, so it is not aligned like the "
                    f"model's {self._aligned_size[0]}x{self._aligned_size[1]} faces; give --mtcnn"
                )
        return loaded

    def problem_lines(self) -> list[str]:
        return [
            f"{len(self.problems):,} photos were left out:",
            *(f"  {p}" for p in self.problems),
        ] * bool(self.problems)
