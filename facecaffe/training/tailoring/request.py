"""What the user asks of make_prototxt, and the settings that follow from it."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Mapping, Sequence

from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.models.deploy import read_note
from face_io.models.store import model_files
from face_io.pixels.preprocessing import Preprocessing
from face_io.provenance.overlap import Overlaps
from facecaffe.training.backbones.deployed import DeployedNet, read_backbone
from facecaffe.training.recipes.prototxts import DEPLOY
from facecaffe.training.recipes.settings import (
    DEPLOYED,
    IDENTITY_RECIPES,
    MARGIN_RECIPES,
    RECIPES,
    TASK_RECIPES,
    RecipeSettings,
    default_settings,
)

WHOLE_BACKBONE = "all"  # As `freeze`, this stands for every layer of it.


@dataclass(frozen=True)
class Request:
    """make_prototxt's arguments. What is None takes the recipe's default."""

    recipe: str
    data: Path
    out: Path
    net: str | Path | None = None  # The name of one of our backbones, or a deploy file.
    val: Path | None = None
    root: Path | None = None
    hold_out: int | None = None
    max_iter: int | None = None
    epochs: float | None = None
    minutes: float | None = None
    batch_size: int | None = None
    lr: float | None = None
    dropout: float | None = None
    jitter: bool | None = None
    balance: tuple[int, int] | None = None
    no_balance: bool = False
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
    rgb: bool | None = None
    finetune: Path | None = None
    blob: str | None = None
    freeze: str | None = None
    precision: str = "float32"
    gpu: int | None = None
    seed: int = 0
    force: bool = False
    overlaps: Overlaps = field(default_factory=Overlaps)

    @functools.cached_property
    def deployed(self) -> DeployedNet | None:
        """The backbone, if `net` is a deploy file."""
        return read_backbone(self.net, self.blob) if isinstance(self.net, Path) else None

    @functools.cached_property
    def known_preprocessing(self) -> Preprocessing | None:
        """What the backbone's deploy file takes, or else the one beside the starting weights."""
        if self.deployed:
            return self.deployed.preprocessing
        beside = self.finetune.with_name(DEPLOY) if self.finetune else None
        return read_note(beside)[0] if beside and beside.is_file() else None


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
_EXCLUSIVE = [
    ("max_iter", "epochs", "minutes"),
    ("balance", "no_balance"),
    ("val", "hold_out"),  # A validation set has the same people, and some would be untrained.
]


def with_model_files(request: Request) -> Request:
    """Return the request with files in place of a model's name or folder, if it fine-tunes one."""
    model = request.finetune
    if not model or model.is_file() or (model.suffix and not model.is_dir()):
        return request
    choosing = f"Give one as {option('finetune')}, and its deploy file as {option('net')}."
    files = model_files(model, None, choosing)
    return replace(request, net=request.net or files.deploy, finetune=files.weights)


def settings_for(request: Request) -> RecipeSettings:
    """Return the recipe's defaults, overridden by the request's fields of the same names."""
    _check(request)
    given = {}
    for setting in fields(RecipeSettings):
        value = getattr(request, setting.name, None)
        if value is not None and setting.name != "net":
            given[setting.name] = value
    of_the_model = dict(vars(request.known_preprocessing)) if request.known_preprocessing else {}
    if request.recipe not in _APPLIES_TO["patch"]:
        of_the_model.pop("patch", None)
    if request.deployed:
        of_the_model["feature_size"] = request.deployed.feature_size
    net = DEPLOYED if isinstance(request.net, Path) else request.net
    return replace(default_settings(request.recipe, net), **{**of_the_model, **given})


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
    for names in _EXCLUSIVE:
        given = [option(name) for name in names if getattr(request, name)]
        if len(given) > 1:
            raise ArgumentError(f"give only one of {' and '.join(given)}")
    if request.freeze and not request.finetune:
        raise ArgumentError(f"{option('freeze')} needs {option('finetune')}, the weights to keep")
    if request.freeze == WHOLE_BACKBONE and request.recipe == "triplet":
        raise ArgumentError(f"triplets have no head, so {option('freeze', 'all')} leaves nothing")
    if request.blob and not request.deployed:
        raise ArgumentError(f"{option('blob')} is for a deploy file as the {option('net')}")
    if request.feature_size and request.deployed:
        raise ArgumentError(
            f"{request.net} has its own feature size. {option('blob')} chooses another feature."
        )
    if request.member and not request.balance:
        raise ArgumentError(
            f"{option('member')} needs {option('balance')}, the number of images per person"
        )
    if request.recipe == "sphereface" and request.margin and request.margin % 1 != 0:
        raise ArgumentError(f"SphereFace's margin is a whole number, not {request.margin}")
