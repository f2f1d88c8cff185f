"""Features of image files and of their mirror images."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence

import numpy as np

from face_eval.verification.pairs import Pairs
from face_io import calls
from face_io.errors import InputError, first_few
from face_io.features import Features
from face_io.lists.folders import scan_images
from face_io.packed.sample import decoded_sample
from face_io.parallel import core_count, is_safe_to_fork, map_chunks
from face_io.pixels.skin import look_blue
from face_io.pixels.unreadable import UnreadableImages
from face_io.placing.patches import require_aligned
from face_io.placing.sizing import SQUARE_SIZE, cropping_note, is_cropped
from face_io.provenance.fingerprints import as_array, fingerprint, pixel_fingerprint
from face_io.provenance.training_record import folder_code
from face_io.writing.image_folder import aligner_of
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.mirrors import input_pair, run_input_pairs
from facecaffe.recognition.model_training import known_training
from facecaffe.recognition.net_input import is_stretched
from facecaffe.recognition.runner import FeatureModel
from facecaffe.recognition.runtimes.seam import PYCAFFE

_CPU_BATCH = 8
_GPU_BATCH = 128
_IMAGES_IN_A_CHUNK = 16  # Small batches go to a worker several at a time, up to this many images.
# On pycaffe, a net for each core beats one net on all, once the processes' start has paid off.
# A forked process starts at once, but a new one takes seconds to import Caffe.
_FEWEST_FOR_FORKS = 256
_FEWEST_FOR_NEW_PROCESSES = 4096
_MOST_PROCESSES = 32


class _LoadedFace(NamedTuple):
    path: str
    size: tuple[int, int]  # The file's own height and width.
    input_pair: np.ndarray
    fingerprints: tuple[int, ...]  # The file's and its pixels', or none if they are not wanted.


class _LoadedChunk(NamedTuple):
    faces: list[_LoadedFace]
    unreadable: UnreadableImages


class _ExtractedChunk(NamedTuple):
    features: Features | None  # None if no image could be read.
    sizes: list[tuple[int, int]]
    fingerprints: list[tuple[int, ...]]
    unreadable: UnreadableImages


@dataclass
class _ChunkWork:
    """What is done with each chunk of paths, in this process or in a worker."""

    choice: ModelChoice
    root: Path
    contents: Mapping[str, bytes] | None
    batch_size: int
    strict: bool
    aligner: str  # The record of how the folder was aligned, or "" if it has none.
    wants_fingerprints: bool
    loaded_model: FeatureModel | None

    def __getstate__(self) -> dict[str, Any]:
        """A net cannot be pickled, so a worker that is not forked loads its own."""
        return {**vars(self), "loaded_model": None}

    @property
    def model(self) -> FeatureModel:
        if self.loaded_model is None:
            self.loaded_model = FeatureModel(replace(self.choice, runtime=PYCAFFE))
        return self.loaded_model

    def __call__(self, paths: Sequence[str]) -> _ExtractedChunk:
        return self.extract(self.load(paths))

    def load(self, paths: Sequence[str]) -> _LoadedChunk:
        patch = self.model.preprocessing.patch
        gray = self.model.shape[0] == 1 and not patch
        chunk = _LoadedChunk([], UnreadableImages(self.strict))
        for path in paths:
            if self.contents is None:
                file = chunk.unreadable.read(self.root, path, gray)
            else:
                file = chunk.unreadable.decode(path, self.contents[path], str(self.root), gray)
            if file is None:
                continue
            size = file.image.shape[:2]
            if patch:
                require_aligned(size, self.aligner, os.path.join(self.root, path))
            fingerprints: tuple[int, ...] = ()
            if self.wants_fingerprints:
                fingerprints = (fingerprint(file.content), pixel_fingerprint(file.image))
            pair = input_pair(self.model, file.image)
            chunk.faces.append(_LoadedFace(path, size, pair, fingerprints))
        return chunk

    def extract(self, chunk: _LoadedChunk) -> _ExtractedChunk:
        parts = []
        for start in range(0, len(chunk.faces), self.batch_size):
            batch = chunk.faces[start : start + self.batch_size]
            pairs = [face.input_pair for face in batch]
            [sides] = run_input_pairs(self.model, pairs, [self.model.blob])
            parts.append(Features([face.path for face in batch], sides.original, sides.mirrored))
        return _ExtractedChunk(
            features=Features.join(parts) if parts else None,
            sizes=[face.size for face in chunk.faces],
            fingerprints=[face.fingerprints for face in chunk.faces],
            unreadable=chunk.unreadable,
        )


class Extraction:
    """Iterate over it for the features of `paths`, part by part and in their order.

    Afterwards, `notes` and `unreadable` say what happened to the images.
    """

    def __init__(
        self,
        model: FeatureModel,
        root: Path,
        paths: Sequence[str],
        strict: bool,
        workers: int | None = None,
        contents: Mapping[str, bytes] | None = None,
    ) -> None:
        """With `strict`, an unreadable image is an error. Otherwise it is left out, and listed.

        If `root` is a file that holds the images, `contents` has the encoded image of each path.
        """
        self._contents = contents
        self.model = model
        self.root = root
        self.paths = paths
        self.strict = strict
        self.training_record, self._training_doubt = known_training(model.choice.weights)
        self.unreadable = UnreadableImages()
        self._workers = workers
        self._images_by_size: Counter[tuple[int, int]] = Counter()

    def origin(self) -> dict[str, object]:
        """What makes these features, and from which folder, for a feature file's attributes."""
        origin = {**self.model.provenance(), "folder": folder_code(self.root, self.paths)}
        if self._training_doubt:
            origin["training_unknown"] = self._training_doubt
        return origin

    def __iter__(self) -> Iterator[Features]:
        return self.parts_of(self.paths)

    def parts_of(self, paths: Sequence[str]) -> Iterator[Features]:
        """The features of only some of the paths, for a job that resumes."""
        for chunk in self._chunks(paths):
            self.unreadable.update(chunk.unreadable)
            self._images_by_size.update(chunk.sizes)
            if chunk.features is not None:
                yield self._with_model_facts(chunk.features, chunk.fingerprints)

    def _chunks(self, paths: Sequence[str]) -> Iterator[_ExtractedChunk]:
        choice = self.model.choice
        on_cpu = choice.gpu is None
        batch_size = choice.batch_size or (_CPU_BATCH if on_cpu else _GPU_BATCH)
        chunk_size = batch_size * max(1, _IMAGES_IN_A_CHUNK // batch_size)
        work = _ChunkWork(
            choice,
            self.root,
            self._contents,
            batch_size,
            strict=self.strict,
            aligner=aligner_of(self.root) if self._contents is None else "",
            wants_fingerprints=bool(self.training_record),
            loaded_model=self.model,
        )
        if self.model.runtime != PYCAFFE:
            # Each thread reads a chunk and then waits for the net, so one for each core is too few.
            return map_chunks(work, paths, chunk_size, "Extracting", threads=2 * core_count())
        forks = on_cpu and is_safe_to_fork()
        workers = self._workers or (_usual_workers(len(self.paths), forks) if on_cpu else 1)
        if workers > 1:
            return map_chunks(
                work, paths, chunk_size, "Extracting", processes=workers, forked=forks
            )
        # Other threads read the next images while this one runs the net.
        return map(work.extract, map_chunks(work.load, paths, chunk_size, "Extracting"))

    def _with_model_facts(self, part: Features, fingerprints: list[tuple[int, ...]]) -> Features:
        """Add the model's routing classifiers, and which of these images it was trained on."""
        part = replace(part, routing=self.model.routing)
        record = self.training_record
        if not record:
            return part
        is_known = record.has_images(np.array([as_array(pair) for pair in fingerprints]))
        trained_rows = np.asarray(is_known.any(axis=1))
        return replace(part, trained_rows=trained_rows, trained_people=record.people)

    def require_some(self) -> None:
        """Raise if no image could be read."""
        if not self._images_by_size:
            examples = first_few(self.unreadable.entries(), 3)
            raise InputError(f"no image under {self.root} can be read: {examples}")

    def notes(self) -> list[str]:
        """Which images were resized, and which could not be read."""
        notes = self._resizing_notes()
        if self.unreadable:
            notes.append(f"{len(self.unreadable):,} unreadable images have no features:")
            notes += [f"  {entry}" for entry in self.unreadable.entries()]
        return notes

    def _resizing_notes(self) -> list[str]:
        if self.model.preprocessing.patch:  # A patch never has its face's size.
            return []
        net_size = self.model.shape[1:]
        other_sizes = [size for size in self._images_by_size if size != net_size]
        notes = []
        crops = is_cropped(SQUARE_SIZE, net_size) and not self.model.outputs.points
        if crops and SQUARE_SIZE in other_sizes:
            other_sizes.remove(SQUARE_SIZE)
            notes.append(cropping_note(f"{self._images_by_size[SQUARE_SIZE]:,} images"))
        if not other_sizes:
            return notes
        count = sum(self._images_by_size[size] for size in other_sizes)
        listed = first_few([f"{height}x{width}" for height, width in other_sizes], 3)
        notes.append(f"{count:,} images were resized from {listed}")
        if any(is_stretched(size, self.model.shape) for size in other_sizes):
            notes.append(
                "Warning: that changed their proportions. Are they aligned for this model?"
            )
        return notes


def _usual_workers(image_count: int, forks: bool) -> int:
    fewest = _FEWEST_FOR_FORKS if forks else _FEWEST_FOR_NEW_PROCESSES
    if image_count < fewest:
        return 1
    return min(core_count(), _MOST_PROCESSES)


def locate_pairs(root: Path, protocols: Iterable[Pairs]) -> list[str]:
    """The paths under `root` of the images that the pairs name, each once."""
    paths, _ = scan_images(root)
    named = np.concatenate([pairs.locate(paths, root) for pairs in protocols])
    return [paths[index] for index in np.unique(named)]


def extract_for_pairs(
    choice: ModelChoice, root: Path, protocols: Iterable[Pairs]
) -> tuple[Features, list[str]]:
    """The features of the images that the pairs name, and notes on how they were made."""
    return extract_located(choice, root, locate_pairs(root, protocols))


def extract_located(
    choice: ModelChoice, root: Path, paths: Sequence[str]
) -> tuple[Features, list[str]]:
    """The features of `paths`, all of which must be readable, and notes on how they were made."""
    return extract_with(FeatureModel(choice), root, paths)


def extract_with(
    model: FeatureModel, root: Path, paths: Sequence[str], workers: int | None = None
) -> tuple[Features, list[str]]:
    """The same, with a model that is loaded already."""
    return _all_of(Extraction(model, root, paths, strict=True, workers=workers))


def extract_packed(
    model: FeatureModel, pairs: Pairs, workers: int | None = None
) -> tuple[Features, list[str]]:
    """The same, for pairs whose file holds their images, as lfw.bin does."""
    assert pairs.file and pairs.packed
    contents = pairs.packed.contents
    extraction = Extraction(model, pairs.file, pairs.images, True, workers, contents)
    features, notes = _all_of(extraction)
    if look_blue(decoded_sample(contents.values())):
        notes.append(
            f"Warning: the faces in {pairs.file} look blue, as if red and blue were swapped. "
            f"import_faces unpacks them rightly with {calls.option('swap_colors', True)}."
        )
    return features, notes


def _all_of(extraction: Extraction) -> tuple[Features, list[str]]:
    model = extraction.model
    features = Features.join(list(extraction))
    features = replace(features, name=model.choice.weights.name, origin=extraction.origin())
    return features, [str(model.setup), *extraction.notes()]
