"""Features of image files and of their mirror images."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from face_eval.pairs import Pairs
from face_io import images
from face_io.errors import InputError, first_few
from face_io.features import Features
from face_io.listing import scan_images
from face_io.models.arguments import ModelChoice
from face_io.models.runner import FeatureModel
from face_io.parallel import map_chunks


class Extraction:
    """Iterate for the features, batch by batch. Afterwards, `notes` says what was done."""

    def __init__(self, model: FeatureModel, root: Path, paths: Sequence[str], strict: bool) -> None:
        """With `strict`, an unreadable image is an error. Otherwise it is left out, and listed."""
        self.model, self.root, self.paths, self.strict = model, root, paths, strict
        self.unreadable: list[str] = []
        self._sizes: Counter[tuple[int, int]] = Counter()

    def __iter__(self) -> Iterator[Features]:
        choice = self.model.choice
        batch_size = choice.batch_size or (8 if choice.gpu is None else 128)
        for loaded in map_chunks(self._load, self.paths, batch_size, "Extracting"):
            if loaded:
                paths, sizes, faces = zip(*loaded)
                self._sizes.update(sizes)
                batch = np.stack(faces)
                both = self.model.embed(np.concatenate([batch, batch[:, :, ::-1]]))
                yield Features(list(paths), both[: len(batch)], both[len(batch) :])
        if not self._sizes:
            raise InputError(
                f"no image under {self.root} can be read: {first_few(self.unreadable, 3)}"
            )

    def _load(self, paths: Sequence[str]) -> list[tuple[str, tuple[int, int], np.ndarray]]:
        channels, height, width = self.model.shape
        loaded = []
        for path in paths:
            try:
                image = images.read_image(os.path.join(self.root, path), gray=channels == 1)
            except images.UnreadableImage as error:
                if self.strict:
                    raise
                self.unreadable.append(f"{path}: {error.reason}")
            else:
                loaded.append((path, image.shape[:2], images.resize(image, (height, width))))
        return loaded

    def notes(self) -> list[str]:
        model = self.model
        _, height, width = model.shape
        lines = [
            f"Feature {model.blob!r} of {images.describe_shape(model.shape)} input; "
            f"preprocessing {model.preprocessing} ({model.preprocessing_origin})"
        ]
        others = {size: count for size, count in self._sizes.items() if size != (height, width)}
        if others:
            sizes = first_few([f"{h}x{w}" for h, w in others], 3)
            lines.append(f"{sum(others.values()):,} images were resized from {sizes}")
        if any(abs(h * width / (w * height) - 1) > 0.05 for h, w in others):
            lines.append(
                "Warning: that changed their proportions. Are they aligned for this model?"
            )
        if self.unreadable:
            lines.append(f"{len(self.unreadable):,} unreadable images have no features:")
            lines += [f"  {line}" for line in sorted(self.unreadable)]
        return lines


def extract_for_pairs(choice: ModelChoice, root: Path, pairs: Pairs) -> tuple[Features, list[str]]:
    """The features of the images that the pairs name, and notes on how they were made."""
    found, _ = scan_images(root)
    paths = [found[index] for index in np.unique(pairs.locate(found, root))]
    extraction = Extraction(FeatureModel(choice), root, paths, strict=True)
    return Features.join(list(extraction)), extraction.notes()
