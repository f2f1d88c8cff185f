"""Fits the keypoints recipe, or its specialists, to a keypoint set."""

from __future__ import annotations

from dataclasses import replace

from face_io.calls import option
from face_io.datasets.contents import mark_of
from face_io.datasets.keypoint_faces import KeypointFaces
from face_io.errors import ArgumentError
from facecaffe.training.recipes.keypoints import KeypointNets
from facecaffe.training.recipes.nets import Feed, Nets
from facecaffe.training.recipes.settings import RecipeSettings
from facecaffe.training.tailoring.batches import check_input, check_shapes, even_batches
from facecaffe.training.tailoring.defaults import Census, batch_size_for, fit_to_data
from facecaffe.training.tailoring.overlap import check_validation_images
from facecaffe.training.tailoring.request import Request, settings_for


def specialist_requests(request: Request) -> list[Request]:
    """Return a request for each group of points, with a folder of its own."""
    if not request.finetune or request.points:
        raise ArgumentError(
            f"{option('specialists')} needs the general net's weights as {option('finetune')}, "
            f"and no {option('points')}"
        )
    groups = KeypointFaces(request.data).points.groups()
    return [
        replace(request, out=request.out / group, points=names, specialists=False)
        for group, names in groups.items()
    ]


def keypoint_nets(request: Request) -> Nets:
    """Check the request's data, and return the nets that fit it."""
    faces = KeypointFaces(request.data)
    val = KeypointFaces(request.val) if request.val else None
    check_shapes(faces, val)
    check_input(request, faces, faces.shape)
    if val:
        check_validation_images(request, faces, val)

    wanted_names = [name.lower() for name in request.points]
    points = faces.points.only(wanted_names or faces.points.names)
    images = len(faces.usable_rows(points.names, request.complete_only))
    settings = _settings(request, faces, images)
    if not settings.flip:  # Then prediction will not average with the mirror image either.
        points = replace(points, mirror=())

    feed = Feed(request.data.as_posix(), settings.batch_size, mark=mark_of(faces))
    nets = KeypointNets(
        settings, faces.shape, feed, images, points=points, complete_only=request.complete_only
    )
    if not val:
        return nets
    val_images = len(val.usable_rows(points.names, False))
    batch_size, batches = even_batches(val_images, settings.batch_size)
    return replace(nets, val=Feed(val.source.as_posix(), batch_size), test_batches=batches)


def _settings(request: Request, faces: KeypointFaces, images: int) -> RecipeSettings:
    """The set says if its points can be mirrored and, unless a model does, the pixels' scale."""
    settings = settings_for(request)
    batch_size = batch_size_for(settings, request, images)
    settings = fit_to_data(settings, request, Census(images), batch_size)
    settings = replace(settings, flip=settings.flip and bool(faces.points.mirror))
    if request.known_preprocessing:
        return settings
    return replace(
        settings,
        mean=request.mean or faces.preprocessing.mean,
        scale=request.scale or faces.preprocessing.scale,
    )
