"""Working out the nets that fit a request, before anything is written."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from face_io.calls import option
from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.models import weights
from face_io.models.loading import copy_weights, set_up_caffe
from facecaffe.training.recipes.identity import IdentityNets
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.recipes.settings import TASK_RECIPES
from facecaffe.training.tailoring import starting_point
from facecaffe.training.tailoring.budget import steps_in
from facecaffe.training.tailoring.keypoints import keypoint_nets
from facecaffe.training.tailoring.people import identity_nets, open_sets
from facecaffe.training.tailoring.request import Request
from facecaffe.training.tailoring.results import ClassTally
from facecaffe.training.tailoring.sizes import load_backbone, needs_h5_snapshots
from facecaffe.training.tailoring.starting_point import Heads
from facecaffe.training.tailoring.tasks import task_nets


class Plan(NamedTuple):
    """What is to be written into one folder."""

    request: Request
    nets: Nets
    tallies: Sequence[ClassTally]
    faces: FaceSet | None  # The training set, if it has people or classes.
    heads: Heads  # Their first weights, if they are fitted to the model that is fine-tuned.


def plans_for(requests: Sequence[Request]) -> list[Plan]:
    """The requests differ only in their folders and their points."""
    first = requests[0]
    if first.minutes or first.finetune:  # Only these run a net.
        set_up_caffe(first.precision, first.gpu)
    stored = weights.read_shapes(first.finetune) if first.finetune else {}
    plans = [_plan(request, stored) for request in requests]
    if not first.finetune:
        return plans
    return [_starting_from(first.finetune, stored, plan) for plan in plans]


def _plan(request: Request, stored: weights.LayerShapes) -> Plan:
    """`stored` has the layers of the model to fine-tune from."""
    faces, val = (None, None) if request.recipe == "keypoints" else open_sets(request)
    nets, tallies = _nets_for(request, faces, val)
    if request.minutes:
        steps = steps_in(request.minutes, _frozen_for_timing(nets, request))
        nets, tallies = _nets_for(replace(request, minutes=None, max_iter=steps), faces, val)
    nets = replace(nets, taken_names=stored, allows_overlap=request.overlaps.allowed)
    return Plan(request, nets, tallies, faces, heads={})


def _nets_for(
    request: Request, faces: FaceSet | None, val: FaceSet | None
) -> tuple[Nets, Sequence[ClassTally]]:
    tallies: Sequence[ClassTally] = ()
    if faces is None:
        nets = keypoint_nets(request)
    elif request.recipe in TASK_RECIPES:
        nets, tallies = task_nets(request, faces, val)
    else:
        nets = identity_nets(request, faces, val)
    return replace(nets, deployed=request.deployed), tallies


def _frozen_for_timing(nets: Nets, request: Request) -> Nets:
    """Frozen layers need no backward pass, so steps are quicker."""
    if not request.freeze:
        return nets
    return starting_point.with_frozen_layers(nets, load_backbone(nets), request.freeze)


def _starting_from(model: Path, stored: weights.LayerShapes, plan: Plan) -> Plan:
    """Check that the model fits, and fit the rates and the heads to it."""
    nets = plan.nets
    backbone = load_backbone(nets)
    remedy = (
        f"To fine-tune, give the model's own deploy file as {option('net')}, or the net and the "
        "image size that it was trained with."
    )
    weights.check_covers(model, stored, backbone, remedy)
    copy_weights(backbone, model)
    for name, blobs in backbone.params.items():
        if not all(np.isfinite(blob.data).all() for blob in blobs):
            raise InputError(
                f"{model} has NaN or infinity in layer {name!r}. Take an earlier snapshot."
            )
    heads: Heads = {}
    if isinstance(nets, IdentityNets) and not needs_h5_snapshots(nets):
        assert plan.faces is not None
        heads = starting_point.fitted_heads(nets, backbone, plan.faces)
    if nets.settings.relative_rate:
        nets = starting_point.with_relative_rates(nets, backbone, heads)
    if plan.request.freeze:
        nets = starting_point.with_frozen_layers(nets, backbone, plan.request.freeze)
    return plan._replace(nets=nets, heads=heads)
