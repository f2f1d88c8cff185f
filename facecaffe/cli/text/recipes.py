"""What make_prototxt prints."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from face_io.errors import first_few
from face_io.pixels.images import describe_shape
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from facecaffe.training.tailoring.results import ClassTally, Recipe

_MOST_CLASSES_SHOWN = 20
_MOST_POINTS_SHOWN = 8


def make_prototxt(recipe: Recipe) -> None:
    first, *others = recipe.specialists.values() or [recipe]
    _print_folder(first)
    for other in others:
        print()
        _print_folder(other)


def _print_folder(recipe: Recipe) -> None:
    images = describe_shape(recipe.shape)
    print(f"{recipe.folder}: {recipe.name} on the {recipe.net} net, for {images} images")
    _print_goals(recipe)
    for tally in recipe.class_tallies:
        _print_tally(tally)
    print(
        f"{recipe.max_iter:,} steps of {recipe.batch_size} images ({recipe.epochs:,.1f} epochs), "
        f"from a rate of {recipe.lr:g}"
    )
    _print_how_to_train(recipe)
    print_notes(recipe)


def _print_goals(recipe: Recipe) -> None:
    if recipe.people is not None:
        print(f"{recipe.people:,} people")
    for task in recipe.tasks:
        print(task.describe())
    if recipe.pose_groups:
        groups = [", ".join(classes) for classes in recipe.pose_groups]
        print(f"Groups by {recipe.tasks[0].name}: {' | '.join(groups)}")
    if recipe.weighting:
        print(f"Weighting: {recipe.weighting}")
    if recipe.points:
        print(f"Points: {first_few(recipe.points, _MOST_POINTS_SHOWN)}")


def _print_tally(tally: ClassTally) -> None:
    classes = [f"{name} ({count:,})" for name, count in tally.counts.items()]
    line = f"{tally.data}, {tally.task}: {first_few(classes, _MOST_CLASSES_SHOWN)}"
    if tally.unlabelled:
        line += f"; {tally.unlabelled:,} images have no label"
    print(line)


def _print_how_to_train(recipe: Recipe) -> None:
    words = ["caffe", "train", "-solver", str(recipe.solver)]
    if recipe.finetune:  # Only stock Caffe's command needs to be told.
        words += ["-weights", str(recipe.finetune)]
    print(f"Train:   {shlex.join(words)}")
    print(f"Result:  {recipe.final_weights}, for {recipe.deploy}")
    if recipe.final_weights.suffix == ".h5":
        print("Snapshots are HDF5 files, since this net is over protobuf's limit of 2 GiB.")
    if recipe.final_momentum:
        print(
            f"The momentum rises to {recipe.final_momentum}. "
            "On stock Caffe, that takes `facecaffe train`."
        )
