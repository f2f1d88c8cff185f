"""Fits the recipes that FaceData feeds to a set of people's faces."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from caffe_layers.data.sampling import people_for_groups
from face_io.calls import option
from face_io.datasets import open_faces
from face_io.datasets.base import FaceSet
from face_io.datasets.contents import mark_of
from face_io.datasets.held_out import hold_out
from face_io.errors import InputError
from face_io.labels.tasks import MISSING
from face_io.placing.patches import patch_named, patch_shape, require_aligned_set
from face_io.text.paths import is_image_name
from facecaffe.training.recipes.identity import IdentityNets
from facecaffe.training.recipes.nets import Feed, Nets
from facecaffe.training.recipes.settings import RecipeSettings
from facecaffe.training.tailoring.batches import check_input, check_shapes, even_batches
from facecaffe.training.tailoring.defaults import (
    Census,
    balance_of_classes,
    balance_of_people,
    batch_size_for,
    fit_to_data,
    group_size,
)
from facecaffe.training.tailoring.overlap import check_held_out_people, check_validation_images
from facecaffe.training.tailoring.request import Request, settings_for
from facecaffe.training.tailoring.results import ClassTally

_LONGEST_SIDE_FOR_DEEPID2 = 64
_WHOLE_FACE_FOR_DEEPID2 = "face-5"  # This patch is the whole face, at that net's own size.


def identity_nets(request: Request, faces: FaceSet, val: FaceSet | None) -> Nets:
    """Check the request's data, and return the nets that fit it."""
    require_two_people(faces)
    # Triplets have no classifier, so any people will do to validate them.
    if val and request.recipe != "triplet":
        _require_no_strangers(val, faces)
    return IdentityNets(**face_fields(request, faces, val))


def open_sets(request: Request) -> tuple[FaceSet, FaceSet | None]:
    """Return the training set and any validation set, which must match it but share no image."""
    faces = open_faces(request.data, request.root)
    if request.hold_out:
        faces, held_out = hold_out(faces, request.hold_out)
        if request.finetune:
            check_held_out_people(request.overlaps, request.finetune, held_out)
    val = open_faces(request.val, request.root) if request.val else None
    check_shapes(faces, val)
    if val:
        check_validation_images(request, faces, val)
    return faces, val


def require_two_people(faces: FaceSet) -> None:
    """Raise unless the set's labels stand for two people or more."""
    has_one_label = faces.labels.min() == faces.labels.max()
    names = faces.names or []
    labels_stand_for_images = bool(names) and all(is_image_name(name) for name in names)
    if has_one_label or labels_stand_for_images:
        raise InputError(
            f"{faces.source} does not tell people apart, but training needs two people or more. "
            "Give each a folder or, in a table, a name in the column `person`."
        )


def _require_no_strangers(val: FaceSet, faces: FaceSet) -> None:
    if (val.labels_as_in(faces, MISSING) == MISSING).any():
        raise InputError(
            f"the labels of {val.source} do not stand for the same people as those of "
            f"{faces.source}. Build both in one run, with build_lmdb's {option('val')}."
        )


def face_fields(
    request: Request,
    faces: FaceSet,
    val: FaceSet | None,
    tables: Sequence[Path] = (),
    sole_task: ClassTally | None = None,
) -> dict[str, Any]:
    """Return the arguments that all FaceNets take.

    `tables` has the file of each set's labels, if the recipe has tasks. `sole_task` has the sizes
    of the classes, if the net learns one task and no people.
    """
    _, images_each = np.unique(faces.labels, return_counts=True)
    people = 0 if request.recipe == "gender" else len(images_each)
    settings = _settings(request, faces, val)
    if not request.balance and not request.no_balance:
        settings = _balanced(settings, images_each, sole_task, has_table=bool(tables))
    batch_size = batch_size_for(settings, request, len(faces))
    if settings.images_per_person and not request.images_per_person:
        images_per_person = group_size(settings.images_per_person, images_each, batch_size)
        settings = replace(settings, images_per_person=images_per_person)
    feed = _feed(request, faces, settings, batch_size)
    feed = replace(feed, labels=tables[0].as_posix() if tables else None)
    feed = replace(feed, mark=mark_of(faces), hold_out=request.hold_out)
    settings = fit_to_data(settings, request, Census(len(faces), people), feed.batch_size)
    patch = patch_named(settings.patch) if settings.patch else None
    shape = patch_shape(patch, faces.shape)
    check_input(request, faces, shape)
    fields = {
        "settings": settings,
        "shape": shape,
        "train": feed,
        "images": len(faces),
        "classes": faces.classes,
        "people": people,
    }
    if val:
        val_feed, test_batches = _validation_feed(request, faces, val, settings)
        fields["val"] = replace(val_feed, labels=tables[1].as_posix() if tables else None)
        fields["test_batches"] = test_batches
    return fields


def _settings(request: Request, faces: FaceSet, val: FaceSet | None) -> RecipeSettings:
    settings = settings_for(request)
    is_too_large = settings.net == "deepid2" and max(faces.shape[1:]) > _LONGEST_SIDE_FOR_DEEPID2
    if is_too_large and not settings.patch:
        settings = replace(settings, patch=_WHOLE_FACE_FOR_DEEPID2)
    if settings.patch:
        require_aligned_set(faces)
        if val:
            require_aligned_set(val)
    if request.balance and faces.classes < 2:
        raise InputError(
            f"{option('balance')} evens out people, but {faces.source} tells none apart"
        )
    return settings


def _balanced(
    settings: RecipeSettings, images_each: np.ndarray, sole_task: ClassTally | None, has_table: bool
) -> RecipeSettings:
    """Even out what the net learns. Triplets and pairs have ways of their own to draw images."""
    if sole_task:
        sizes = np.array([count for count in sole_task.counts.values() if count])
        balance = balance_of_classes(sizes)
        task = sole_task.task if balance and has_table else None
        return replace(settings, balance=balance, balance_task=task)
    if settings.recipe in ("gender", "triplet", "deepid2"):
        return settings
    return replace(settings, balance=balance_of_people(images_each))


def _validation_feed(
    request: Request, faces: FaceSet, val: FaceSet, settings: RecipeSettings
) -> tuple[Feed, int]:
    """Return the feed, and the number of its batches that go once through the set."""
    if settings.images_per_person:
        feed = _feed(request, val, settings, settings.batch_size)
        images_in_groups = len(people_for_groups(val.labels, 2)) * (feed.images_per_person or 1)
        return feed, math.ceil(images_in_groups / (feed.batch_size - feed.random_negatives))

    batch_size, batches = even_batches(len(val), settings.batch_size)
    feed = _feed(request, val, settings, batch_size)
    numbers_people_alike = np.array_equal(val.labels_as_in(faces, MISSING), val.labels)
    if not numbers_people_alike:
        feed = replace(feed, people_from=faces.source.as_posix())
    return feed, batches


def _feed(request: Request, faces: FaceSet, settings: RecipeSettings, batch_size: int) -> Feed:
    """The batch is as near to `batch_size` as the recipe's pairs or groups of images allow."""
    root = request.root.as_posix() if request.root else None
    feed = Feed(faces.source.as_posix(), batch_size, root=root)
    if settings.images_per_person:
        return _in_groups(feed, faces, settings.images_per_person, settings.negative_share)
    if settings.recipe == "deepid2" and batch_size % 2 == 1:  # Its batches are made of pairs.
        return replace(feed, batch_size=batch_size + 1)
    return feed


def _in_groups(feed: Feed, faces: FaceSet, images_per_person: int, negative_share: float) -> Feed:
    """Make up a batch for triplets: several images of each person, and some random others."""
    available_people = len(people_for_groups(faces.labels, 2))
    negatives = round(negative_share * feed.batch_size)
    places_in_groups = feed.batch_size - negatives
    images_each = min(images_per_person, places_in_groups // 2)
    if available_people < 2 or images_each < 2:
        raise InputError(
            "triplets need two people with two images each, in the data and in a batch; "
            f"the batch is {feed.batch_size}, and {faces.source} has {available_people} such people"
        )
    people = min(available_people, places_in_groups // images_each)
    return replace(
        feed,
        batch_size=people * images_each + negatives,
        images_per_person=images_each,
        random_negatives=negatives,
    )
