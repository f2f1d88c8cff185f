"""Fits the keypoints recipe, or its specialists, to a keypoint set."""

from __future__ import annotations

from dataclasses import replace

from face_io.datasets.contents import mark_of
from face_io.datasets.keypoint_faces import KeypointFaces
from face_io.errors import InputError
from facecaffe.training.recipes.keypoints import KeypointNets
from facecaffe.training.recipes.nets import Nets, Source
from facecaffe.training.tailoring.overlap import check_validation_images
from facecaffe.training.tailoring.request import Request, settings_for
from facecaffe.training.tailoring.sources import at_batch_size, check_shapes, even_batches


def specialist_requests(request: Request) -> list[Request]:
    if not request.finetune or request.points:
        raise InputError(
            "--specialists needs the general net's weights as --finetune, and no --points"
        )
    return [
        replace(request, out=request.out / group, points=names, specialists=False)
        for group, names in KeypointFaces(request.data).points.groups().items()
    ]


def keypoint_nets(request: Request) -> Nets:
    faces, val = KeypointFaces(request.data), KeypointFaces(request.val) if request.val else None
    check_shapes(faces, val)
    if val:
        check_validation_images(request, faces, val)
    points = faces.points.only([name.lower() for name in request.points] or faces.points.names)
    settings, pixels = settings_for(request), faces.preprocessing
    settings = replace(
        at_batch_size(settings, request, settings.batch_size),
        flip=settings.flip and bool(faces.points.mirror),
        mean=request.mean or pixels.mean,
        scale=request.scale or pixels.scale,
    )
    if not settings.flip:  # Then prediction will not average with the mirror image either.
        points = replace(points, mirror=())
    rows, batches, source = faces.usable_rows(points.names, request.complete_only), 0, None
    if val:
        size, batches = even_batches(len(val.usable_rows(points.names, False)), settings.batch_size)
        source = Source(val.source.as_posix(), size)
    train = Source(request.data.as_posix(), settings.batch_size, mark=mark_of(faces))
    return KeypointNets(
        *(settings, faces.shape, train, len(rows)),
        val=source,
        test_batches=batches,
        points=points,
        complete_only=request.complete_only,
    )
