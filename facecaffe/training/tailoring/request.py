"""What the user asks of make_prototxt, and the settings that follow from it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Mapping, Sequence

from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.provenance.overlap import Overlaps
from facecaffe.training.recipes.settings import (
    IDENTITY_RECIPES,
    MARGIN_RECIPES,
    RECIPES,
    TASK_RECIPES,
    RecipeSettings,
    default_settings,
)


@dataclass(frozen=True)
class Request:
    """make_prototxt's arguments. What is None takes the recipe's default."""

    recipe: str
    data: Path
    out: Path
    net: str | None = None
    val: Path | None = None
    root: Path | None = None
    hold_out: int | None = None
    max_iter: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    dropout: float | None = None
    jitter: bool | None = None
    balance: tuple[int, int] | None = None
    member: int | None = None
    patch: str | None = None
    feature_size: int | None = None
    images_per_person: int | None = None
    center_weight: float | None = None
    margin: float | None = None
    logit_scale: float | None = None
    sample_rate: float | None = None
    verification: str | None = None
    verification_weight: float | None = None
    labels: Path | None = None
    tasks: Sequence[str] = ()
    bins: Mapping[str, Sequence[float]] = field(default_factory=dict)
    mirror: Mapping[str, str] = field(default_factory=dict)
    weighting: str | None = None
    side_weight: float | None = None
    pose_groups: Sequence[str] = ()
    points: Sequence[str] = ()
    complete_only: bool = False
    specialists: bool = False
    flip: bool = True
    mean: tuple[float, ...] | None = None
    scale: float | None = None
    finetune: Path | None = None
    seed: int = 0
    force: bool = False
    overlaps: Overlaps = field(default_factory=Overlaps)


# The recipes that each of these settings means something for.
_APPLIES_TO = {
    "balance": set(RECIPES) - {"triplet", "deepid2", "keypoints"},
    "hold_out": set(RECIPES) - {"gender", "keypoints"},
    "patch": set(RECIPES) - {"keypoints"},
    "images_per_person": {"triplet"},
    "center_weight": set(IDENTITY_RECIPES) - {"triplet"},
    "margin": {"triplet", "cosface", "arcface", "sphereface"},
    "logit_scale": {"normface", "cosface", "arcface"},
    "sample_rate": set(MARGIN_RECIPES),
    "verification": {"deepid2"},
    "verification_weight": {"deepid2"},
    "labels": set(TASK_RECIPES),
    "tasks": set(TASK_RECIPES),
    "bins": set(TASK_RECIPES),
    "mirror": set(TASK_RECIPES),
    "weighting": {"multitask", "pose_directed"},
    "side_weight": {"multitask", "pose_directed"},
    "pose_groups": {"pose_directed"},
    "points": {"keypoints"},
    "complete_only": {"keypoints"},
    "specialists": {"keypoints"},
}


def settings_for(request: Request) -> RecipeSettings:
    """Return the recipe's defaults, overridden by the request's fields of the same names."""
    _check(request)
    given = {}
    for setting in fields(RecipeSettings):
        value = getattr(request, setting.name, None)
        if value is not None:
            given[setting.name] = value
    settings = replace(default_settings(request.recipe, request.net), **given)
    return settings.for_finetuning() if request.finetune else settings


def _check(request: Request) -> None:
    for name, recipes in _APPLIES_TO.items():
        if getattr(request, name) and request.recipe not in recipes:
            raise ArgumentError(f"{option(name)} is for {', '.join(sorted(recipes))}")
    if request.mean and len(request.mean) not in (1, 3):
        raise ArgumentError(f"{option('mean')} takes one value, or three: blue, green and red")
    if request.seed >= 2**63 or (request.max_iter or 0) >= 2**31:
        raise ArgumentError(
            f"Caffe needs a {option('seed')} under 2^63, and a {option('max_iter')} under 2^31"
        )
    if request.member and not request.balance:
        raise ArgumentError(
            f"{option('member')} needs {option('balance')}, the number of images per person"
        )
    if request.recipe == "sphereface" and request.margin and request.margin % 1 != 0:
        raise ArgumentError(f"SphereFace's margin is a whole number, not {request.margin}")
