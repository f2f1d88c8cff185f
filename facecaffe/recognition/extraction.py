"""Features of image files and of their mirror images."""

from __future__ import annotations

import functools
import os
from collections import Counter
from dataclasses import dataclass, replace
from itertools import starmap
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple, Sequence

import numpy as np

from caffe_layers.data.training import training_of
from face_eval.verification.pairs import Pairs
from face_io.errors import InputError, first_few
from face_io.features import Features
from face_io.lists.folders import scan_images
from face_io.parallel import core_count, map_chunks
from face_io.pixels import images
from face_io.placing.patches import patch_named, require_aligned
from face_io.provenance.fingerprints import as_array, fingerprint, pixel_fingerprint
from face_io.provenance.training_record import folder_code
from face_io.writing.image_folder import aligner_of
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.runner import FeatureModel

_FEWEST_FOR_PROCESSES, _MOST_PROCESSES = 256, 32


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


class _Loaded(NamedTuple):
    path: str
    size: tuple[int, int]
    both: np.ndarray
    fingerprints: tuple[int, ...]  # Of the file and of its pixels, if they are wanted.


class _Done(NamedTuple):
    features: Features | None
    sizes: list[tuple[int, int]]
    unreadable: list[str]
    fingerprints: list[tuple[int, ...]]


@dataclass
class _Work:
    """It can be sent to another process, which, unless forked, loads the model for itself."""

    choice: ModelChoice
    root: Path
    strict: bool
    batch_size: int
    aligner: str
    wants_fingerprints: bool

    @functools.cached_property
    def model(self) -> FeatureModel:
        return FeatureModel(self.choice)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "model"}

    def load(self, paths: Sequence[str]) -> tuple[list[_Loaded], list[str]]:
        gray = self.model.shape[0] == 1 and not self.model.preprocessing.patch
        loaded, unreadable = [], []
        for path in paths:
            file = os.path.join(self.root, path)
            try:
                content = images.read_content(file)
                image = images.decode_image(content, file, gray)
            except images.UnreadableImage as error:
                if self.strict:
                    raise InputError(str(error)) from None
                unreadable.append(f"{path}: {error.reason}")
                continue
            if self.model.preprocessing.patch:
                require_aligned(image.shape[:2], self.aligner, file)
            fingerprints: tuple[int, ...] = ()
            if self.wants_fingerprints:
                fingerprints = (fingerprint(content), pixel_fingerprint(image))
            loaded.append(
                _Loaded(path, image.shape[:2], with_mirror(self.model, image), fingerprints)
            )
        return loaded, unreadable

    def embed(self, loaded: list[_Loaded], unreadable: list[str]) -> _Done:
        parts = []
        for start in range(0, len(loaded), self.batch_size):
            batch = loaded[start : start + self.batch_size]
            both = embed_both(self.model, [one.both for one in batch])
            parts.append(Features([one.path for one in batch], *both))
        features = Features.join(parts) if parts else None
        sizes = [one.size for one in loaded]
        return _Done(features, sizes, unreadable, [one.fingerprints for one in loaded])

    def __call__(self, paths: Sequence[str]) -> _Done:
        return self.embed(*self.load(paths))


class Extraction:
    """Iterate for the features, part by part. Afterwards, `notes` says what was done."""

    def __init__(
        self,
        model: FeatureModel,
        root: Path,
        paths: Sequence[str],
        strict: bool,
        workers: int | None = None,
    ) -> None:
        """With `strict`, an unreadable image is an error. Otherwise it is left out, and listed."""
        self.model, self.root, self.paths, self.strict = model, root, paths, strict
        # A net for each core beats one net on all of them, once their start has paid off.
        is_long = model.choice.gpu is None and len(paths) >= _FEWEST_FOR_PROCESSES
        self._workers = workers or (min(core_count(), _MOST_PROCESSES) if is_long else 1)
        self.training = training_of(model.choice.weights)
        self.unreadable: list[str] = []
        self._sizes: Counter[tuple[int, int]] = Counter()

    def origin(self) -> dict[str, object]:
        """What made these features, and from where."""
        origin = {**self.model.provenance(), "folder": folder_code(self.root, self.paths)}
        if self.training.doubt:
            origin["training_unknown"] = self.training.doubt
        return origin

    def __iter__(self) -> Iterator[Features]:
        choice = self.model.choice
        size = choice.batch_size or (8 if choice.gpu is None else 128)
        record = self.training.record
        work = _Work(choice, self.root, self.strict, size, aligner_of(self.root), bool(record))
        work.model = self.model
        job = self.paths, size * max(1, 16 // size), "Extracting"
        results: Iterable[_Done]
        if self._workers > 1:
            results = map_chunks(work, *job, processes=self._workers, forked=choice.gpu is None)
        else:
            results = starmap(work.embed, map_chunks(work.load, *job))
        for features, sizes, unreadable, fingerprints in results:
            self._sizes.update(sizes)
            self.unreadable += unreadable
            if features and record:
                known = record.has_images(np.array(list(map(as_array, fingerprints))))
                features = replace(
                    features, trained_rows=np.asarray(known.any(1)), trained_people=record.people
                )
            if features:
                yield replace(features, routing=self.model.routing)

    def require_some(self) -> None:
        if not self._sizes:
            raise InputError(
                f"no image under {self.root} can be read: {first_few(self.unreadable, 3)}"
            )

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
    choice: ModelChoice, root: Path, paths: Sequence[str], workers: int | None = None
) -> tuple[Features, list[str]]:
    """The features, and notes on how they were made."""
    model = FeatureModel(choice)
    extraction = Extraction(model, root, paths, strict=True, workers=workers)
    features = replace(
        Features.join(list(extraction)), name=choice.weights.name, origin=extraction.origin()
    )
    return features, extraction.notes()
