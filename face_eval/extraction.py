"""Features of image files and of their mirror images."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Iterator, Sequence

import numpy as np

from data_prep.patches import patch_named
from face_eval.verification.pairs import Pairs
from face_io import images
from face_io.errors import InputError, first_few
from face_io.features import Features
from face_io.models.arguments import ModelChoice
from face_io.models.runner import FeatureModel
from face_io.parallel import map_chunks
from face_io.text.listing import listed_people, scan_images


def with_mirror(model: FeatureModel, face: np.ndarray) -> np.ndarray:
    """The net's input from an aligned face, and that from its mirror image, stacked."""
    name = model.preprocessing.patch
    if not name:
        face = images.resize(images.with_channels(face, model.shape[0]), model.shape[1:])
        return np.stack([face, face[:, ::-1]])
    patches = [patch_named(name).cut(side) for side in (face, np.ascontiguousarray(face[:, ::-1]))]
    return np.stack(
        [images.resize(images.with_channels(p, model.shape[0]), model.shape[1:]) for p in patches]
    )


def embed_both(model: FeatureModel, pairs: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    features = model.embed(np.concatenate(pairs))
    return features[::2], features[1::2]


class Extraction:
    """Iterate for the features, batch by batch. Afterwards, `notes` says what was done."""

    def __init__(
        self,
        model: FeatureModel,
        root: Path,
        paths: Sequence[str],
        strict: bool,
        listed: Path | None = None,
    ) -> None:
        """With `strict`, an unreadable image is an error. Otherwise it is left out, and listed.

        Any labels in the list `listed` stay with the features.
        """
        self._people = listed_people(listed, root) if listed else None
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
                yield Features(
                    list(paths),
                    *embed_both(self.model, faces),
                    listed_people=self._people,
                    routing=self.model.routing,
                )
        if not self._sizes:
            raise InputError(
                f"no image under {self.root} can be read: {first_few(self.unreadable, 3)}"
            )

    def _load(self, paths: Sequence[str]) -> list[tuple[str, tuple[int, int], np.ndarray]]:
        channels, patch = self.model.shape[0], self.model.preprocessing.patch
        loaded = []
        for path in paths:
            try:
                image = images.read_image(
                    os.path.join(self.root, path), channels == 1 and not patch
                )
            except images.UnreadableImage as error:
                if self.strict:
                    raise
                self.unreadable.append(f"{path}: {error.reason}")
            else:
                loaded.append((path, image.shape[:2], with_mirror(self.model, image)))
        return loaded

    def notes(self) -> list[str]:
        model = self.model
        _, height, width = model.shape
        lines = [
            f"Feature {model.blob!r} of {images.describe_shape(model.shape)} input; "
            f"preprocessing {model.preprocessing} ({model.preprocessing_origin})"
        ]
        sizes = {} if model.preprocessing.patch else self._sizes
        others = {size: count for size, count in sizes.items() if size != (height, width)}
        if others:
            listed = first_few([f"{h}x{w}" for h, w in others], 3)
            lines.append(f"{sum(others.values()):,} images were resized from {listed}")
        if not all(images.has_proportions(size, (height, width)) for size in others):
            lines.append(
                "Warning: that changed their proportions. Are they aligned for this model?"
            )
        if self.unreadable:
            lines.append(f"{len(self.unreadable):,} unreadable images have no features:")
            lines += [f"  {line}" for line in sorted(self.unreadable)]
        return lines


def locate_pairs(root: Path, protocols: Iterable[Pairs]) -> list[str]:
    """The paths of the images that the pairs name."""
    found, _ = scan_images(root)
    needed = np.unique(np.concatenate([pairs.locate(found, root) for pairs in protocols]))
    return [found[index] for index in needed]


def extract_for_pairs(
    choice: ModelChoice, root: Path, protocols: Iterable[Pairs]
) -> tuple[Features, list[str]]:
    return extract_located(choice, root, locate_pairs(root, protocols))


def extract_located(
    choice: ModelChoice, root: Path, paths: Sequence[str]
) -> tuple[Features, list[str]]:
    """The features, and notes on how they were made."""
    model = FeatureModel(choice)
    extraction = Extraction(model, root, paths, strict=True)
    features = replace(
        Features.join(list(extraction)), name=choice.weights.name, origin=model.provenance()
    )
    return features, extraction.notes()
