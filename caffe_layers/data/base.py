"""What our data layers share: their common options, prefetching, and a count of batches."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass, replace
from typing import Optional, Sequence, Tuple

import numpy as np

import caffe
from caffe_layers import counter, messages
from caffe_layers.base import Blobs, FaceLayer, set_data
from caffe_layers.data.batches import FaceBatches
from caffe_layers.data.loader import BatchLoader
from caffe_layers.data.sampling import Sampler
from caffe_layers.data.targets import Targets
from caffe_layers.options import require_at_least
from face_io.calls import option
from face_io.datasets.base import FaceSet
from face_io.datasets.contents import image_overlap, record_of
from face_io.errors import InputError
from face_io.parallel import core_count
from face_io.pixels.images import describe_shape
from face_io.pixels.preprocessing import Preprocessing
from face_io.placing.jitter import Jitter
from face_io.placing.patches import Patch, patch_shape, require_aligned_set
from face_io.provenance.overlap import Overlaps
from face_io.provenance.training_record import TrainingRecord


def remake_advice(source: str) -> str:
    """What to do when a net was written for other data than `source`."""
    return f"Write prototxts for this data: run make_prototxt with {option('data', source)}"


@dataclass(frozen=True)
class BatchOptions:
    source: str
    batch_size: int
    shuffle: Optional[bool] = None
    flip: bool = False
    jitter: Jitter = Jitter()  # noqa: RUF009 (it is frozen)
    mean: Tuple[float, ...] = Preprocessing.mean
    scale: float = Preprocessing.scale
    seed: int = 0
    workers: Optional[int] = None
    shape: Optional[Tuple[int, ...]] = None
    unseen_by: Optional[str] = None  # The training source, with which this must share no image.
    allow_overlap: bool = False
    # For the reader of a caffemodel that has no training record, as stock Caffe's have not.
    source_mark: Optional[str] = None
    started_from: Optional[str] = None

    def __post_init__(self) -> None:
        require_at_least(1, batch_size=self.batch_size)
        require_at_least(0, seed=self.seed, workers=self.workers)
        if self.shape is not None and len(self.shape) != 3:
            raise InputError(f"shape is {list(self.shape)}; give [channels, height, width]")

    def open_faces(self) -> FaceSet:
        raise NotImplementedError

    def sources(self) -> list[str]:
        """The files and folders that these options name."""
        return [name for name in (self.source, self.unseen_by) if name]

    def cut(self) -> Patch | None:
        return None

    def training_record(self, faces: FaceSet) -> TrainingRecord:
        return record_of(faces)

    def label_shapes(self) -> list[tuple[int, ...]]:
        """Of the tops after the images, for one image."""
        raise NotImplementedError

    def class_labels(self) -> list[np.ndarray]:
        """Every image's value in each of those tops, if they hold classes."""
        return []

    def image_shape(self) -> Tuple[int, ...]:
        return self.shape or patch_shape(self.cut(), self.open_faces().shape)


class BatchData(FaceLayer):
    """In TRAIN it has one blob, which counts batches so that a snapshot resumes exactly. Give it
    `param { lr_mult: 0 }`, and a name that the TEST layer does not have."""

    def plan(self, faces: FaceSet, size: int, shuffle: bool) -> tuple[Sampler, Targets]:
        """`size` is that of all ranks' batches together."""
        raise NotImplementedError

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        options, training = self.options, self.phase == caffe.TRAIN
        self.faces = faces = options.open_faces()
        self._has_trained = False
        if options.cut():
            require_aligned_set(faces)
        self._check_fit(patch_shape(options.cut(), faces.shape))
        self._check_overlap()
        rank, ranks = (caffe.solver_rank(), caffe.solver_count()) if training else (0, 1)
        shuffle = training if options.shuffle is None else options.shuffle
        sampler, targets = self.plan(faces, options.batch_size * ranks, shuffle)
        batches = FaceBatches(
            faces,
            targets,
            sampler,
            range(rank * options.batch_size, (rank + 1) * options.batch_size),
            options.flip,
            options.jitter,
            Preprocessing(options.mean, options.scale),
            options.seed,
            options.cut(),
        )
        default_workers = min(
            8, max(1, core_count() // (2 * int(os.environ.get("LOCAL_WORLD_SIZE", ranks))))
        )
        self._loader = BatchLoader(
            batches, default_workers if options.workers is None else options.workers
        )
        for blob, shape in zip(top, batches.shapes):
            blob.reshape(*map(int, shape))
        self._test_step = 0
        if training:
            self.blobs.add_blob(counter.BITS)

    def _check_overlap(self) -> None:
        """Either set may have been built again since make_prototxt compared them."""
        options = self.options
        self.overlaps = Overlaps(options.allow_overlap)
        if options.unseen_by and os.path.exists(options.unseen_by):  # Testing needs no such set.
            trained = replace(options, source=options.unseen_by).open_faces()
            remedy = "Split the images again, and run make_prototxt"
            self.overlaps.add(image_overlap(self.faces, trained), remedy)
            for line in self.overlaps.lines():
                messages.warning(line)

    def _check_fit(self, shape: Tuple[int, ...]) -> None:
        options, source = self.options, self.options.source
        if options.shape and options.shape != shape:
            raise InputError(
                f"{source} holds {describe_shape(shape)} images, but this net is for "
                f"{describe_shape(options.shape)}. {remake_advice(source)}"
            )
        if len(options.mean) not in (1, shape[0]):
            raise InputError(f"give mean one value, or {shape[0]}: one for each channel")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        for blob, values in zip(top, self._loader.batch(self._next_step())):
            set_data(blob, values)

    def _next_step(self) -> int:
        if self.phase != caffe.TRAIN:
            self._test_step += 1
            return self._test_step - 1
        self._has_trained = True
        return counter.advance(self.blobs[0])

    def notes_for_caffemodel(self) -> list[bytes]:
        return [self._training_note] if self._has_trained else []

    @functools.cached_property
    def _training_note(self) -> bytes:
        try:
            return self.options.training_record(self.faces).as_note()
        except (InputError, OSError) as error:  # Weights without a record beat no weights.
            messages.warning(f"the snapshots will not record what they were trained on: {error}")
            return b""

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        pass

    def close(self) -> None:
        """Stop the loader processes now. They stop by themselves when the program ends."""
        self._loader.close()
