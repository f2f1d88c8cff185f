"""The FaceData layer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence, Tuple

import numpy as np

import caffe
from caffe_layers import counter
from caffe_layers.base import Blobs, FaceLayer, log, set_data
from caffe_layers.data.batches import FaceBatches
from caffe_layers.data.loader import BatchLoader
from caffe_layers.data.sampling import (
    BalancedSampler,
    ImageSampler,
    PairSampler,
    PeopleSampler,
    Sampler,
)
from caffe_layers.options import require_at_least
from data_prep.jitter import Jitter
from data_prep.lists.balancing import Balancer
from data_prep.patches import patch_named, patch_shape
from face_io.datasets import open_faces
from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.images import Shape, describe_shape
from face_io.parallel import core_count
from face_io.preprocessing import Preprocessing

_REMAKE = "Write prototxts for this data with make_prototxt: tools/make_prototxt.py RECIPE --data"


@dataclass(frozen=True)
class DataOptions:
    source: str
    batch_size: int
    root: Optional[str] = None
    images_per_person: Optional[int] = None
    random_negatives: int = 0
    pairs: bool = False
    balance: Optional[Tuple[int, ...]] = None
    member: Optional[int] = None
    patch: Optional[str] = None
    shuffle: Optional[bool] = None
    flip: bool = False
    jitter: Jitter = Jitter()  # noqa: RUF009 (it is frozen)
    mean: Tuple[float, ...] = Preprocessing.mean
    scale: float = Preprocessing.scale
    seed: int = 0
    workers: Optional[int] = None
    classes: Optional[int] = None
    shape: Optional[Tuple[int, ...]] = None

    def __post_init__(self) -> None:
        require_at_least(1, batch_size=self.batch_size, images_per_person=self.images_per_person)
        require_at_least(0, seed=self.seed, workers=self.workers)
        require_at_least(0, random_negatives=self.random_negatives)
        grouped, each = (
            self.batch_size - self.random_negatives,
            self.images_per_person or 1 + self.pairs,
        )
        if grouped % each or grouped < each:
            raise InputError(
                f"batch_size less random_negatives is {grouped}, no multiple of {each}"
            )
        if self.random_negatives and not self.images_per_person:
            raise InputError("random_negatives needs images_per_person")
        if sum(map(bool, (self.images_per_person, self.pairs, self.balance))) > 1:
            raise InputError("give only one of images_per_person, pairs and balance")
        if self.shape is not None and len(self.shape) != 3:
            raise InputError(f"shape is {list(self.shape)}; give [channels, height, width]")
        require_at_least(1, member=self.member)
        if self.balance is not None and len(self.balance) not in (1, 2):
            raise InputError("balance is N or [least, most]")
        if self.member and not self.balance:
            raise InputError("member needs balance, the number of images per person")

    def output_shape(self) -> Tuple[int, ...]:
        patch = patch_named(self.patch) if self.patch else None
        return self.shape or patch_shape(patch, self.open_faces().shape)

    def open_faces(self) -> FaceSet:
        return open_faces(Path(self.source), Path(self.root) if self.root else None)


class FaceData(FaceLayer):
    """Tops: images (N x C x H x W, preprocessed) and labels (N).

    In TRAIN it has one blob, which counts batches so that a snapshot resumes exactly. Give it
    `param { lr_mult: 0 }`, and a name that the TEST layer does not have.
    """

    tops = ("data", "label")
    options_type = DataOptions
    options: DataOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        options = self.options
        faces = options.open_faces()
        patch = patch_named(options.patch) if options.patch else None
        self._check_fit(faces, patch_shape(patch, faces.shape))
        first_row = caffe.solver_rank() * options.batch_size
        batches = FaceBatches(
            faces,
            self._sampler(faces, options.batch_size * caffe.solver_count()),
            range(first_row, first_row + options.batch_size),
            options.flip,
            options.jitter,
            Preprocessing(options.mean, options.scale),
            options.seed,
            patch,
        )
        default_workers = min(8, max(1, core_count() // 2))
        self._loader = BatchLoader(
            batches, default_workers if options.workers is None else options.workers
        )
        for blob, shape in zip(top, batches.shapes):
            blob.reshape(*map(int, shape))
        self._test_step = 0
        if self.phase == caffe.TRAIN:
            self.blobs.add_blob(counter.BITS)
        kind = describe_shape(faces.shape)
        log("I", f"{options.source}: {len(faces):,} images, {kind}, in {faces.classes:,} classes")

    def _check_fit(self, faces: FaceSet, shape: Shape) -> None:
        options, source = self.options, self.options.source
        if options.shape and options.shape != shape:
            raise InputError(
                f"{source} holds {describe_shape(shape)} images, but this net is for "
                f"{describe_shape(options.shape)}. {_REMAKE} {source}"
            )
        if options.classes and faces.classes > options.classes:
            raise InputError(
                f"{source} has labels up to {faces.classes - 1}, but this net is for "
                f"{options.classes} classes. {_REMAKE} {source}"
            )
        if len(options.mean) not in (1, shape[0]):
            raise InputError(f"give mean one value, or {shape[0]}: one for each channel")

    def _sampler(self, faces: FaceSet, size: int) -> Sampler:
        options, each = self.options, self.options.images_per_person
        if options.pairs:
            return PairSampler(faces.labels, size, options.seed)
        if not each:
            shuffle = self.phase == caffe.TRAIN if options.shuffle is None else options.shuffle
            if options.balance:
                balancer = Balancer(
                    faces.labels, options.balance[0], options.balance[-1], options.seed
                )
                log("I", f"{options.source}, in each epoch: {balancer.describe()}")
                turn = options.member - 1 if options.member else None
                return BalancedSampler(balancer, turn, size, options.seed, shuffle)
            return ImageSampler(len(faces), size, options.seed, shuffle)
        negatives = options.random_negatives * caffe.solver_count()
        sampler = PeopleSampler(
            faces.labels, (size - negatives) // each, each, options.seed, negatives
        )
        left_out = len(np.unique(faces.labels)) - len(sampler.groups)
        if left_out and not negatives:
            log("W", f"{options.source}: {left_out:,} people have one image only, and are left out")
        return sampler

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        for blob, values in zip(top, self._loader.batch(self._next_step())):
            set_data(blob, values)

    def _next_step(self) -> int:
        if self.phase != caffe.TRAIN:
            self._test_step += 1
            return self._test_step - 1
        return counter.advance(self.blobs[0])

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        pass

    def close(self) -> None:
        """Stop the loader processes now. They stop by themselves when the program ends."""
        self._loader.close()
