"""Fits the recipes that FaceData feeds to a set of people's faces."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from caffe_layers.data.sampling import people_for_groups
from face_io.datasets import open_faces
from face_io.datasets.base import FaceSet
from face_io.datasets.contents import mark_of
from face_io.errors import InputError
from face_io.labels.tasks import MISSING
from face_io.placing.patches import patch_named, patch_shape, require_aligned_set
from face_io.text.paths import is_image_name
from facecaffe.training.recipes.identity import IdentityNets
from facecaffe.training.recipes.nets import Nets, Source
from facecaffe.training.recipes.settings import Settings
from facecaffe.training.tailoring.overlap import check_validation_images
from facecaffe.training.tailoring.request import Request, settings_for
from facecaffe.training.tailoring.sources import at_batch_size, check_shapes, even_batches


def identity_nets(request: Request) -> Nets:
    faces, val = open_sets(request)
    require_two_people(faces)
    # Triplets have no classifier, so there any people will do.
    if val and request.recipe != "triplet" and (val.labels_as_in(faces, MISSING) == MISSING).any():
        raise InputError(
            f"the labels of {request.val} do not stand for the same people as those of "
            f"{request.data}. Build both in one run, with build_lmdb --val."
        )
    return IdentityNets(**face_fields(request, faces, val))


def open_sets(request: Request) -> tuple[FaceSet, FaceSet | None]:
    faces = open_faces(request.data, request.root)
    val = open_faces(request.val, request.root) if request.val else None
    check_shapes(faces, val)
    if val:
        check_validation_images(request, faces, val)
    return faces, val


def require_two_people(faces: FaceSet) -> None:
    has_one_label = faces.labels.min() == faces.labels.max()
    if has_one_label or all(map(is_image_name, faces.names or [""])):
        raise InputError(
            f"{faces.source} does not tell people apart, but training needs two people or more. "
            "Give each a folder or, in a table, a name in the column `person`."
        )


def face_fields(
    request: Request, faces: FaceSet, val: FaceSet | None, tables: Sequence[Path] = ()
) -> dict[str, Any]:
    """The fields that all FaceNets share. `tables` has each set's labels, if they have any."""
    settings = settings_for(request)
    if settings.net == "deepid2" and not settings.patch and max(faces.shape[1:]) > 64:
        settings = replace(settings, patch="face-5")  # The whole face, at the net's own size.
    if settings.patch:
        for one in filter(None, [faces, val]):
            require_aligned_set(one)
    if request.balance and faces.classes < 2:
        raise InputError(f"--balance evens out people, but {faces.source} tells none apart")
    sources = [_source(request, faces, settings, settings.batch_size)]
    batches = 0
    settings = at_batch_size(settings, request, sources[0].batch_size)
    if val and settings.images_per_person:
        sources.append(source := _source(request, val, settings, settings.batch_size))
        grouped = len(people_for_groups(val.labels, 2)) * (source.images_per_person or 1)
        batches = math.ceil(grouped / (source.batch_size - source.random_negatives))
    elif val:
        size, batches = even_batches(len(val), settings.batch_size)
        sources.append(_source(request, val, settings, size))
        if not np.array_equal(val.labels_as_in(faces, MISSING), val.labels):
            sources[1] = replace(sources[1], people_from=sources[0].path)
    sources[0] = replace(sources[0], mark=mark_of(faces))
    sources[: len(tables)] = [replace(s, labels=t.as_posix()) for s, t in zip(sources, tables)]
    return {
        "settings": settings,
        "shape": patch_shape(patch_named(settings.patch) if settings.patch else None, faces.shape),
        **dict(zip(("train", "val"), sources)),
        "images": len(faces),
        "test_batches": batches,
        "classes": faces.classes,
    }


def _source(request: Request, faces: FaceSet, settings: Settings, batch_size: int) -> Source:
    path, root = faces.source.as_posix(), request.root.as_posix() if request.root else None
    if not settings.images_per_person:
        in_pairs = settings.recipe == "deepid2"
        return Source(path, batch_size + batch_size % 2 * in_pairs, root=root)
    available = len(people_for_groups(faces.labels, 2))
    negatives = round(settings.negative_share * batch_size)
    images_each = min(settings.images_per_person, (batch_size - negatives) // 2)
    if available < 2 or images_each < 2:
        raise InputError(
            "triplets need two people with two images each, in the data and in a batch; "
            f"the batch is {batch_size}, and {faces.source} has {available} such people"
        )
    people = min(available, (batch_size - negatives) // images_each)
    return Source(path, people * images_each + negatives, images_each, negatives, root)
