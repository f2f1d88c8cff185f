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
    _print_choices(recipe)
    _print_how_to_train(recipe)
    print_notes(recipe)


def _print_goals(recipe: Recipe) -> None:
    if recipe.people is not None:
        line = f"{recipe.people:,} people"
        if recipe.held_out:
            line += (
                f" with {recipe.images:,} images are trained on, and {recipe.held_out:,} held out"
            )
        print(line)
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


def _print_choices(recipe: Recipe) -> None:
    """Print the settings that follow from the data, or from the model that is fine-tuned."""
    for title, choices in [
        ("Solver", _solver_choices(recipe)),
        ("Loss", _loss_choices(recipe)),
        ("Batches", _batch_choices(recipe)),
        ("Start", _start_choices(recipe)),
    ]:
        if choices:
            print(f"{title + ':':8} {'; '.join(choices)}")


def _solver_choices(recipe: Recipe) -> list[str]:
    choices = [recipe.solver_type, f"weight decay {recipe.weight_decay:g}"]
    if recipe.warm_up:
        choices.append(f"warm-up until step {recipe.warm_up:,}")
    if recipe.is_rate_relative:
        choices.append("the rate is a share of the size of each layer's weights")
    return choices


def _loss_choices(recipe: Recipe) -> list[str]:
    choices = []
    if recipe.logit_scale:
        choices.append(f"scale {recipe.logit_scale:g}")
    if recipe.margin:
        choices.append(f"margin {recipe.margin:g}")
    if recipe.margin_steps:
        choices.append(f"the margin rises until step {recipe.margin_steps:,}")
    return choices


def _batch_choices(recipe: Recipe) -> list[str]:
    choices = []
    if recipe.balance:
        least, most = recipe.balance
        count = f"{most:,}" if least == most else f"{least:,} to {most:,}"
        choices.append(f"{count} images of each class in an epoch")
    if recipe.images_per_person:
        choices.append(f"{recipe.images_per_person} images of each person")
    if recipe.jitter:
        limits = [f"{kind} {limit:g}" for kind, limit in recipe.jitter.items()]
        choices.append(f"jitter of {', '.join(limits)}")
    return choices


def _start_choices(recipe: Recipe) -> list[str]:
    if not recipe.finetune:
        return []
    choices = [f"input as {recipe.preprocessing}"]
    if recipe.frozen:
        choices.append(f"{len(recipe.frozen)} layers frozen, up to {recipe.frozen[-1]}")
    if recipe.keeps_statistics:
        choices.append("any BatchNorm keeps its statistics")
    return choices


def _print_how_to_train(recipe: Recipe) -> None:
    words = ["caffe", "train", "-solver", str(recipe.solver)]
    if recipe.held_out:  # Caffe's own command would not look at them.
        words = ["facecaffe", "train", "--solver", str(recipe.solver)]
    elif recipe.finetune:  # Only stock Caffe's command needs to be told.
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
