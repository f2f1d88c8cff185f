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
from caffe_layers.data.targets import ClassTargets
from caffe_layers.options import require_at_least
from face_io.datasets import open_faces
from face_io.datasets.base import FaceSet
from face_io.datasets.contents import record_of
from face_io.datasets.held_out import hold_out
from face_io.errors import InputError
from face_io.labels.tasks import MISSING, Task
from face_io.lists.balancing import Balancer
from face_io.lists.label_table import LabelTable
from face_io.pixels.images import describe_shape
from face_io.placing.patches import Patch, patch_named
from face_io.provenance.training_record import TrainingRecord


@dataclass(frozen=True)
class FaceOptions(BatchOptions):
    """The options of FaceData. docs/layers.md says what each means."""

    root: Optional[str] = None
    images_per_person: Optional[int] = None
    random_negatives: int = 0
    pairs: bool = False
    balance: Optional[Tuple[int, ...]] = None
    balance_task: Optional[str] = None
    member: Optional[int] = None
    patch: Optional[str] = None
    classes: Optional[int] = None
    labels: Optional[str] = None
    tasks: Tuple[Task, ...] = ()
    people_from: Optional[str] = None
    hold_out: Optional[int] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(1, images_per_person=self.images_per_person, member=self.member)
        require_at_least(0, random_negatives=self.random_negatives)
        self._check_batch_size()
        if self.random_negatives and not self.images_per_person:
            raise InputError("random_negatives needs images_per_person")
        ways_to_sample = [way for way in (self.images_per_person, self.pairs, self.balance) if way]
        if len(ways_to_sample) > 1:
            raise InputError("give only one of images_per_person, pairs and balance")
        if self.tasks and not self.labels:
            raise InputError("tasks needs labels, the table that has their columns")
        if self.balance is not None and len(self.balance) not in (1, 2):
            raise InputError("balance is N or [least, most]")
        if self.member and not self.balance:
            raise InputError("member needs balance, the number of images per person")
        task_names = [task.name for task in self.tasks]
        if self.balance_task and (not self.balance or self.balance_task not in task_names):
            raise InputError("balance_task needs balance, and must name one of the tasks")

    def _check_batch_size(self) -> None:
        group_size = self.images_per_person or 1
        if self.pairs and not self.images_per_person:
            group_size = 2
        in_groups = self.batch_size - self.random_negatives
        if in_groups % group_size or in_groups < group_size:
            raise InputError(
                f"batch_size less random_negatives is {in_groups}, no multiple of {group_size}"
            )

    def sources(self) -> list[str]:
        own = [name for name in (self.labels, self.people_from) if name]
        return [*super().sources(), *own]

    def chosen_patch(self) -> Patch | None:
        return patch_named(self.patch) if self.patch else None

    def open_faces(self) -> FaceSet:
        faces = self._open(self.source)
        return hold_out(faces, self.hold_out).trained if self.hold_out else faces

    def held_out_faces(self) -> FaceSet | None:
        """The faces of the people whom the layer never gives, if there are any."""
        if not self.hold_out:
            return None
        return hold_out(self._open(self.source), self.hold_out).held_out

    def _open(self, source: str) -> FaceSet:
        root = Path(self.root) if self.root else None
        return open_faces(Path(source), root)

    def training_record(self, faces: FaceSet) -> TrainingRecord:
        table = LabelTable(Path(self.labels)) if self.labels else None
        return record_of(faces, table)

    def label_shapes(self) -> list[tuple[int, ...]]:
        return [()] * (1 + len(self.tasks))

    def class_labels(self) -> list[np.ndarray]:
        faces = self.open_faces()
        return [self.people_of(faces), *self.task_labels_of(faces)]

    def people_of(self, faces: FaceSet) -> np.ndarray:
        """Each image's person, numbered as in `people_from` if that is given."""
        if self.people_from:
            return faces.labels_as_in(self._open(self.people_from), MISSING)
        return faces.labels

    def task_labels_of(self, faces: FaceSet) -> list[np.ndarray]:
        """For each task, each image's class, or MISSING."""
        if not self.labels or not self.tasks:
            return []
        table = LabelTable(Path(self.labels))
        table_rows = table.rows_of(faces.paths, self.source)
        return [task.labels_at(table, table_rows) for task in self.tasks]


class FaceData(BatchData):
    """Tops: images (N x C x H x W, preprocessed), people (N), and each task's classes (N)."""

    options_type = FaceOptions
    options: FaceOptions

    def blob_names(self, bottom_count: int) -> BlobNames:
        task_names = [task.name for task in self.options.tasks]
        return BlobNames(tops=["data", "label", *task_names])

    def plan(self, faces: FaceSet, size: int, shuffle: bool) -> tuple[Sampler, ClassTargets]:
        options = self.options
        source = options.source
        people = options.people_of(faces)
        task_labels = options.task_labels_of(faces)
        if options.classes and people.max() >= options.classes:
            raise InputError(
                f"{source} has labels up to {people.max()}, but this net is for "
                f"{options.classes} classes. {remake_advice(source)}"
            )
        shape = describe_shape(faces.shape)
        messages.info(f"{source}: {len(faces):,} images, {shape}, in {faces.classes:,} classes")
        for task, labels in zip(options.tasks, task_labels):
            messages.info(f"{source}: {np.sum(labels == MISSING):,} images have no {task.name}")
        targets = ClassTargets(people, options.tasks, task_labels)
        balanced_labels = faces.labels
        for task, labels in zip(options.tasks, task_labels):
            if task.name == options.balance_task:
                balanced_labels = labels
        if options.balance:
            return self._balanced_sampler(balanced_labels, size, shuffle), targets
        return self._sampler(faces, size, shuffle), targets

    def _sampler(self, faces: FaceSet, size: int, shuffle: bool) -> Sampler:
        options = self.options
        if options.pairs:
            return PairSampler(faces.labels, size, options.seed)
        if options.images_per_person:
            return self._people_sampler(faces, size, options.images_per_person)
        return ImageSampler(len(faces), size, options.seed, shuffle)

    def _people_sampler(self, faces: FaceSet, size: int, images_each: int) -> Sampler:
        options = self.options
        ranks = size // options.batch_size
        negatives = options.random_negatives * ranks
        people = (size - negatives) // images_each
        sampler = PeopleSampler(faces.labels, people, images_each, options.seed, negatives, ranks)
        left_out = len(np.unique(faces.labels)) - len(sampler.groups)
        if left_out and not negatives:
            messages.warning(
                f"{options.source}: {left_out:,} people have one image only, and are left out"
            )
        return sampler

    def _balanced_sampler(self, labels: np.ndarray, size: int, shuffle: bool) -> Sampler:
        options = self.options
        assert options.balance
        # An ensemble's members must share out one order of the images, whatever their own seeds.
        seed = 0 if options.member else options.seed
        balancer = Balancer(labels, options.balance[0], options.balance[-1], seed)
        messages.info(f"{options.source}, in each epoch: {balancer.changes()}")
        turn = options.member - 1 if options.member else None
        return BalancedSampler(balancer, turn, size, options.seed, shuffle)
