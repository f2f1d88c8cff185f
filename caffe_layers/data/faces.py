"""The FaceData layer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Tuple

import numpy as np

from caffe_layers import messages
from caffe_layers.base import BlobNames
from caffe_layers.data.base import BatchData, BatchOptions, remake_advice
from caffe_layers.data.sampling import (
    BalancedSampler,
    ImageSampler,
    PairSampler,
    PeopleSampler,
    Sampler,
)
from caffe_layers.data.targets import Classes
from caffe_layers.options import require_at_least
from face_io.datasets import open_faces
from face_io.datasets.base import FaceSet
from face_io.datasets.contents import record_of
from face_io.errors import InputError
from face_io.labels.tasks import MISSING, Task
from face_io.lists.balancing import Balancer
from face_io.lists.label_table import LabelTable
from face_io.pixels.images import describe_shape
from face_io.placing.patches import Patch, patch_named
from face_io.provenance.training_record import TrainingRecord


@dataclass(frozen=True)
class FaceOptions(BatchOptions):
    root: Optional[str] = None
    images_per_person: Optional[int] = None
    random_negatives: int = 0
    pairs: bool = False
    balance: Optional[Tuple[int, ...]] = None
    member: Optional[int] = None
    patch: Optional[str] = None
    classes: Optional[int] = None
    labels: Optional[str] = None
    tasks: Tuple[Task, ...] = ()
    people_from: Optional[str] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(1, images_per_person=self.images_per_person)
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
        if self.tasks and not self.labels:
            raise InputError("tasks needs labels, the table that has their columns")
        require_at_least(1, member=self.member)
        if self.balance is not None and len(self.balance) not in (1, 2):
            raise InputError("balance is N or [least, most]")
        if self.member and not self.balance:
            raise InputError("member needs balance, the number of images per person")

    def sources(self) -> list[str]:
        own = [name for name in (self.labels, self.people_from) if name]
        return [*super().sources(), *own]

    def cut(self) -> Patch | None:
        return patch_named(self.patch) if self.patch else None

    def open_faces(self, source: str | None = None) -> FaceSet:
        return open_faces(Path(source or self.source), Path(self.root) if self.root else None)

    def training_record(self, faces: FaceSet) -> TrainingRecord:
        return record_of(faces, LabelTable(Path(self.labels)) if self.labels else None)

    def label_shapes(self) -> list[tuple[int, ...]]:
        return [()] * (1 + len(self.tasks))

    def class_labels(self, faces: FaceSet | None = None) -> list[np.ndarray]:
        faces = faces or self.open_faces()
        columns = [faces.labels]
        if self.people_from:
            columns = [faces.labels_as_in(self.open_faces(self.people_from), MISSING)]
        if self.labels and self.tasks:
            table = LabelTable(Path(self.labels))
            rows = table.rows_of(faces.paths, self.source)
            columns += [task.labels_at(table, rows) for task in self.tasks]
        return columns


class FaceData(BatchData):
    """Tops: images (N x C x H x W, preprocessed), people (N), and each task's classes (N)."""

    options_type = FaceOptions
    options: FaceOptions

    def blob_names(self, bottom_count: int) -> BlobNames:
        return BlobNames(tops=("data", "label", *(task.name for task in self.options.tasks)))

    def plan(self, faces: FaceSet, size: int, shuffle: bool) -> tuple[Sampler, Classes]:
        options, source = self.options, self.options.source
        columns = options.class_labels(faces)
        if options.classes and columns[0].max() >= options.classes:
            raise InputError(
                f"{source} has labels up to {columns[0].max()}, but this net is for "
                f"{options.classes} classes. {remake_advice(source)}"
            )
        kind = describe_shape(faces.shape)
        messages.info(f"{source}: {len(faces):,} images, {kind}, in {faces.classes:,} classes")
        for task, labels in zip(options.tasks, columns[1:]):
            messages.info(f"{source}: {np.sum(labels == MISSING):,} images have no {task.name}")
        return self._sampler(faces, size, shuffle), Classes(columns, options.tasks)

    def _sampler(self, faces: FaceSet, size: int, shuffle: bool) -> Sampler:
        options, each = self.options, self.options.images_per_person
        if options.pairs:
            return PairSampler(faces.labels, size, options.seed)
        if not each:
            if options.balance:
                balancer = Balancer(
                    faces.labels, options.balance[0], options.balance[-1], options.seed
                )
                messages.info(f"{options.source}, in each epoch: {balancer.changes()}")
                turn = options.member - 1 if options.member else None
                return BalancedSampler(balancer, turn, size, options.seed, shuffle)
            return ImageSampler(len(faces), size, options.seed, shuffle)
        ranks = size // options.batch_size
        negatives = options.random_negatives * ranks
        sampler = PeopleSampler(
            faces.labels, (size - negatives) // each, each, options.seed, negatives, ranks
        )
        left_out = len(np.unique(faces.labels)) - len(sampler.groups)
        if left_out and not negatives:
            messages.warning(
                f"{options.source}: {left_out:,} people have one image only, and are left out"
            )
        return sampler
