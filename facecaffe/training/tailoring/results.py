"""What make_prototxt returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence

from face_io.labels.tasks import Task
from face_io.pixels.preprocessing import Preprocessing
from face_io.results import Result


@dataclass(frozen=True, repr=False)
class ClassTally(Result):
    """How many images of one set are in each class of one task.

    Attributes:
        data: The training or the validation set.
        task: The task's name.
        counts: The number of images, by the name of each class.
        unlabelled: The number of images that have no label for this task.
    """

    data: Path
    task: str
    counts: Mapping[str, int]
    unlabelled: int


@dataclass(frozen=True, repr=False)
class Recipe(Result):
    """The prototxts that make_prototxt wrote, and their main settings. It has a row per folder.

    With `specialists=True` there is a folder for each group of points. The attributes then
    describe the first, `specialists` has them all, and `solvers` is what to give to `train`.

    Attributes:
        solver: The solver file, for `train` or `caffe train`.
        deploy: The net that the evaluators take as their `model`.
        train_val: The net that is trained and validated.
        folder: Where these are, and where snapshots will go.
        final_weights: The name that the caffemodel of the last step will have.
        name: The recipe, such as "center".
        net: The backbone, such as "small", or the path of the deploy file that it came from.
        shape: The channels, height and width of the net's input.
        images: The number of training images.
        people: The number of people in them, or None if the recipe does not learn identity.
        max_iter: The number of steps.
        batch_size: The number of images in a step.
        epochs: How often, on average, training sees each image.
        lr: The highest learning rate.
        solver_type: Caffe's name for the update rule, such as "SGD".
        is_rate_relative: Whether `lr` is a share of the size of each layer's weights.
        warm_up: The number of steps over which the backbone's rate rises.
        weight_decay: The solver's weight decay.
        margin: The loss's margin, or None if it has none or keeps its layer's own.
        margin_steps: The number of steps over which the margin comes in.
        logit_scale: What multiplies the cosines, or None if the loss has no such scale.
        jitter: The limit of each kind of jitter. It is empty if there is none.
        balance: The fewest and most images of a person or class in an epoch, or None for all.
        images_per_person: The number of images of each person in a batch, for triplets.
        held_out: The number of people who are kept out of training.
        preprocessing: How pixels become the net's input. The deploy file carries it.
        frozen: The layers that keep the weights which they start with.
        keeps_statistics: Whether BatchNorm keeps the statistics that it starts with.
        final_momentum: What the momentum rises to, or None if it stays.
        finetune: The weights that training starts from, or None.
        tasks: The tasks other than identity, each with its `name` and its `classes`.
        class_tallies: The number of images in each class, for each task and set.
        pose_groups: The names of the classes in each group, for pose_directed.
        weighting: How the tasks are weighted, for multitask and pose_directed.
        points: The names of the points, for keypoints.
        kept: Where files that were in the way now are: earlier snapshots, and edited prototxts.
        specialists: Each specialist's own Recipe, by the name of its group.
        solvers: The solver file of every folder that was written.
    """

    solver: Path
    deploy: Path
    train_val: Path = field(repr=False)
    folder: Path = field(repr=False)
    final_weights: Path = field(repr=False)
    name: str
    net: str
    shape: tuple[int, int, int]
    images: int
    people: int | None
    max_iter: int
    batch_size: int
    epochs: float
    lr: float
    solver_type: str = field(repr=False)
    is_rate_relative: bool = field(repr=False)
    warm_up: int = field(repr=False)
    weight_decay: float = field(repr=False)
    margin: float | None = field(repr=False)
    margin_steps: int = field(repr=False)
    logit_scale: float | None = field(repr=False)
    jitter: Mapping[str, float] = field(repr=False)
    balance: tuple[int, int] | None = field(repr=False)
    images_per_person: int | None = field(repr=False)
    held_out: int = field(repr=False)
    preprocessing: Preprocessing = field(repr=False)
    frozen: Sequence[str] = field(repr=False)
    keeps_statistics: bool = field(repr=False)
    final_momentum: float | None = field(repr=False)
    finetune: Path | None = field(repr=False)
    tasks: Sequence[Task] = field(repr=False)
    class_tallies: Sequence[ClassTally] = field(repr=False)
    pose_groups: Sequence[Sequence[str]] = field(repr=False)
    weighting: str | None = field(repr=False)
    points: Sequence[str] = field(repr=False)
    kept: Sequence[Path] = field(repr=False)
    specialists: Mapping[str, Recipe] = field(repr=False, default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def solvers(self) -> list[Path]:
        return [recipe.solver for recipe in self._each_folder()]

    def rows(self) -> list[dict[str, Any]]:
        return [recipe._headline() for recipe in self._each_folder()]

    def _each_folder(self) -> list[Recipe]:
        return list(self.specialists.values()) or [self]
