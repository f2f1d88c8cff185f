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

_MOST_DEFAULT_WORKERS = 8


def remake_advice(source: str) -> str:
    """What to do when a net was written for other data than `source`."""
    return f"Write prototxts for this data: run make_prototxt with {option('data', source)}"


@dataclass(frozen=True)
class BatchOptions:
    """The options that our data layers share. docs/layers.md says what each means."""

    source: str
    batch_size: int
    shuffle: Optional[bool] = None
    flip: bool = False
    jitter: Jitter = Jitter()  # noqa: RUF009 (it is frozen)
    mean: Tuple[float, ...] = Preprocessing.mean
    scale: float = Preprocessing.scale
    rgb: bool = False
    seed: int = 0
    workers: Optional[int] = None
    shape: Optional[Tuple[int, ...]] = None
    unseen_by: Optional[str] = None  # The training source, with which this must share no image.
    allow_overlap: bool = False
    # Stock Caffe's caffemodels have no training record, so their reader goes by these two.
    source_mark: Optional[str] = None
    started_from: Optional[str] = None

    def __post_init__(self) -> None:
        require_at_least(1, batch_size=self.batch_size)
        require_at_least(0, seed=self.seed, workers=self.workers)
        if self.shape is not None and len(self.shape) != 3:
            raise InputError(f"shape is {list(self.shape)}; give [channels, height, width]")

    def open_faces(self) -> FaceSet:
        """Open `source`."""
        raise NotImplementedError

    def sources(self) -> list[str]:
        """The files and folders that these options name."""
        return [name for name in (self.source, self.unseen_by) if name]

    def chosen_patch(self) -> Patch | None:
        """The part of each face that the layer gives, or None for the whole."""
        return None

    def training_record(self, faces: FaceSet) -> TrainingRecord:
        """What a caffemodel should remember of having been trained on `faces`."""
        return record_of(faces)

    def image_shape(self) -> Tuple[int, ...]:
        """C x H x W of the first top. The source is opened only if `shape` is not given."""
        return self.shape or patch_shape(self.chosen_patch(), self.open_faces().shape)

    def label_shapes(self) -> list[tuple[int, ...]]:
        """The shape of each top after the images, without its batch axis."""
        raise NotImplementedError

    def class_labels(self) -> list[np.ndarray]:
        """Every image's value in each top after the images, or nothing if they hold no classes."""
        return []


class BatchData(FaceLayer):
    """The base of our data layers. A subclass says in `plan` what makes up a batch.

    In TRAIN it has one blob, which counts batches so that a snapshot resumes exactly. Give it
    `param { lr_mult: 0 }`, and a name that the TEST layer does not have.

    Attributes:
        faces: The open source.
        overlaps: The images that it shares with `unseen_by`.
    """

    def plan(self, faces: FaceSet, size: int, shuffle: bool) -> tuple[Sampler, Targets]:
        """Choose how images are drawn, and what goes beside them.

        `size` is that of all ranks' batches together.
        """
        raise NotImplementedError

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        self._is_training = self.phase == caffe.TRAIN
        self._has_trained = False
        self._test_batches = 0
        self.faces = self.options.open_faces()
        self._check_fit()
        self._check_overlap()

        # Only training is shared out among the ranks.
        rank = caffe.solver_rank() if self._is_training else 0
        ranks = caffe.solver_count() if self._is_training else 1
        batches = self._batches_for(rank, ranks)
        workers = self.options.workers
        if workers is None:
            workers = _default_workers(ranks)
        self._loader = BatchLoader(batches, workers)

        for blob, shape in zip(top, batches.shapes):
            blob.reshape(*map(int, shape))  # Stock Caffe refuses NumPy's integers.
        if self._is_training:
            self.blobs.add_blob(counter.BITS)

    def _batches_for(self, rank: int, ranks: int) -> FaceBatches:
        options = self.options
        shuffle = self._is_training if options.shuffle is None else options.shuffle
        sampler, targets = self.plan(self.faces, options.batch_size * ranks, shuffle)
        return FaceBatches(
            faces=self.faces,
            targets=targets,
            sampler=sampler,
            own_rows=range(rank * options.batch_size, (rank + 1) * options.batch_size),
            flip=options.flip,
            jitter=options.jitter,
            preprocessing=Preprocessing(options.mean, options.scale, options.rgb),
            seed=options.seed,
            patch=options.chosen_patch(),
        )

    def _check_fit(self) -> None:
        options = self.options
        patch = options.chosen_patch()
        if patch:
            require_aligned_set(self.faces)
        shape = patch_shape(patch, self.faces.shape)
        if options.shape and options.shape != shape:
            raise InputError(
                f"{options.source} holds {describe_shape(shape)} images, but this net is for "
                f"{describe_shape(options.shape)}. {remake_advice(options.source)}"
            )
        channels = shape[0]
        if len(options.mean) not in (1, channels):
            raise InputError(f"give mean one value, or {channels}: one for each channel")

    def _check_overlap(self) -> None:
        """Either set may have been built again since make_prototxt compared them."""
        options = self.options
        self.overlaps = Overlaps(options.allow_overlap)
        # A net can be tested on a machine that lacks its training set.
        if not options.unseen_by or not os.path.exists(options.unseen_by):
            return
        trained = replace(options, source=options.unseen_by).open_faces()
        remedy = "Split the images again, and run make_prototxt"
        self.overlaps.add(image_overlap(self.faces, trained), remedy)
        for line in self.overlaps.lines():
            messages.warning(line)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if self._is_training:
            self._has_trained = True
            step = counter.advance(self.blobs[0])
        else:
            step = self._test_batches
            self._test_batches += 1
        for blob, values in zip(top, self._loader.batch(step)):
            set_data(blob, values)

    def notes_for_caffemodel(self) -> list[bytes]:
        """The record of what was trained on, which is kept at the end of saved weights."""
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
        """Stop the loader processes now. Otherwise they stop when the call or the program ends."""
        self._loader.close()


def _default_workers(ranks: int) -> int:
    """Half of this rank's share of the machine's cores."""
    ranks_on_this_machine = int(os.environ.get("LOCAL_WORLD_SIZE", ranks))
    half_share = core_count() // (2 * ranks_on_this_machine)
    return min(max(half_share, 1), _MOST_DEFAULT_WORKERS)
