"""Writing the prototxts of a training recipe."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Sequence, Union

from typing_extensions import Annotated

from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    INPUT,
    Bins,
    CountRange,
    Fraction,
    Input,
    Kind,
    Numbers,
    Output,
    PositiveFloat,
    PositiveInt,
    Precision,
    Rules,
    Share,
    Weight,
    WholeNumber,
    one_of,
)
from facecaffe.training.recipes.settings import NETS, RECIPES, VERIFICATION_LOSSES, WEIGHTINGS

if TYPE_CHECKING:
    from facecaffe.training.tailoring.results import Recipe


def _name_or_deploy_file(value: Any) -> Union[str, Path]:
    if value in NETS:
        return str(value)
    path: Path = INPUT.convert(value)
    if str(path) == path.stem and not path.exists():  # A bare word is a misspelled name.
        raise ValueError
    return path


_NET = Kind(
    f"a deploy file, or one of {', '.join(NETS)}",
    _name_or_deploy_file,
    f"{one_of(NETS).accepted} | StrPath",
    (*NETS, "DEPLOY.prototxt"),
)
Net = Annotated[Union[str, Path], _NET]
RecipeName = Annotated[str, one_of(RECIPES)]
VerificationLoss = Annotated[str, one_of(VERIFICATION_LOSSES)]
Weighting = Annotated[str, one_of(WEIGHTINGS)]


@command
def make_prototxt(
    recipe: RecipeName,
    *,
    data: Input,
    out: Output,
    val: Optional[Input] = None,
    hold_out: Optional[PositiveInt] = None,
    root: Optional[Input] = None,
    net: Optional[Net] = None,
    max_iter: Optional[PositiveInt] = None,
    epochs: Optional[PositiveFloat] = None,
    minutes: Optional[PositiveFloat] = None,
    batch_size: Optional[PositiveInt] = None,
    lr: Optional[PositiveFloat] = None,
    dropout: Optional[Share] = None,
    feature_size: Optional[PositiveInt] = None,
    finetune: Optional[Input] = None,
    blob: Optional[str] = None,
    freeze: Optional[str] = None,
    rgb: Optional[bool] = None,
    mean: Optional[Numbers] = None,
    scale: Optional[PositiveFloat] = None,
    jitter: Optional[bool] = None,
    flip: bool = True,
    balance: Optional[CountRange] = None,
    no_balance: bool = False,
    member: Optional[PositiveInt] = None,
    patch: Optional[str] = None,
    images_per_person: Optional[PositiveInt] = None,
    center_weight: Optional[PositiveFloat] = None,
    margin: Optional[PositiveFloat] = None,
    logit_scale: Optional[PositiveFloat] = None,
    sample_rate: Optional[Fraction] = None,
    verification: Optional[VerificationLoss] = None,
    verification_weight: Optional[Weight] = None,
    labels: Optional[Input] = None,
    tasks: Sequence[str] = (),
    bins: Optional[Bins] = None,
    mirror: Optional[Rules] = None,
    weighting: Optional[Weighting] = None,
    side_weight: Optional[PositiveFloat] = None,
    pose_groups: Sequence[str] = (),
    points: Sequence[str] = (),
    complete_only: bool = False,
    specialists: bool = False,
    precision: Precision = "float32",
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    seed: WholeNumber = 0,
    force: bool = False,
    progress: bool = False,
) -> "Recipe":
    """Write the solver, train_val and deploy prototxts of a recipe, fitted to your data.

    Settings that you leave out follow from the recipe, the net, and the numbers of images and
    people. Paths are written as you give them, so train from the same folder.

    Args:
        recipe: What the net learns, and by which loss.
        data: The training set: an LMDB, an h5 file, a list, a table or a folder per person.
        out: The folder for the prototxts. Snapshots will go there too.
        val: A validation set, which adds a TEST net with an accuracy.
        hold_out: Keep this many people out of training. `train` then verifies on them.
        root: Where a list's paths start, if not in its own folder.
        net: The backbone, if not the one that the recipe was published with. small suits CPUs.
            Any deploy file will do too.
        max_iter: The number of steps. The schedules move with it.
        epochs: The number of passes through the data, in place of `max_iter`.
        minutes: The time that training may take, in place of `max_iter`. A few steps are timed
            here, with `precision` and `gpu`, so give those that you will train with.
        batch_size: The number of images in a step. A smaller one lowers the rate.
        lr: The highest learning rate.
        dropout: The share of the feature that is dropped in training, or 0 for none.
        feature_size: The number of values in the feature, if not the net's own.

    Starting from a model:
        finetune: A caffemodel to start from, with new heads and a low rate. A model's name, such
            as mobilefacenet, or its folder stands for its deploy file as `net` too.
        blob: The feature of the deploy file in `net`, if it is not that net's one output.
        freeze: Keep the weights up to this layer as they are, or all of them but the new heads'.

    Batches:
        rgb: Feed the net RGB in place of BGR.
        mean: Subtracted from the pixels: one value, or one for each channel.
        scale: Multiplies the pixels after the mean.
        jitter: Vary the images' scale, rotation, place and brightness, as the small net does if
            not told otherwise.
        flip: Mirror half of the training images.
        balance: The number of images of each person in an epoch, or its range. If not given,
            people or classes of very unequal size are evened out.
        no_balance: Take every image once in an epoch, however unequal the classes are.
        member: Keep to this one of EasyEnsemble's lists. It needs `balance`.
        patch: Train on this part of each face, such as eyes.
        images_per_person: The number of images of each person in a triplet batch.

    Identity losses:
        center_weight: Adds center loss with this weight.
        margin: The margin of triplet, cosface, arcface or sphereface.
        logit_scale: Multiplies the cosines of normface, cosface or arcface.
        sample_rate: The share of the classes that each step uses (Partial FC).
        verification: DeepID2's loss on pairs: l2 if not given.
        verification_weight: The weight of that loss, the paper's lambda: 0.05 if not given.

    Multitask, pose_directed and gender:
        labels: The table of labels, if `data` is not that table itself.
        tasks: The columns to learn. pose_directed routes by the first.
        bins: Where to cut a column of numbers into classes.
        mirror: What a flip does to a column: same, reverse, negate, or pairs such as A:B,C:D.
        weighting: How the tasks' losses are mixed: dynamic if not given.
        side_weight: The weight of all side tasks together: 0.1 if not given.
        pose_groups: The classes of each group, joined by commas, as in far_left,left.

    Keypoints:
        points: The points to learn: all of them if not given.
        complete_only: Leave out training images that lack one of those points.
        specialists: Write a folder in `out` for each group of points. It needs `finetune`.

    Running:
        precision: What `minutes` times the steps in.
        gpu: The number of the GPU on which steps are timed and new heads are fitted.

    Example:
        >>> recipe = facecaffe.make_prototxt("center", data="db", out="mine", net="small")
        >>> print(recipe.solver, recipe.deploy)
        mine/solver.prototxt mine/deploy.prototxt
        >>> recipe.people, recipe.max_iter, recipe.batch_size
        (12, 900, 32)
    """
    from face_io.provenance.overlap import Overlaps
    from facecaffe.training.tailoring import Request, write_recipe

    request = Request(
        recipe=recipe,
        data=data,
        out=out,
        val=val,
        hold_out=hold_out,
        root=root,
        net=net,
        max_iter=max_iter,
        epochs=epochs,
        minutes=minutes,
        batch_size=batch_size,
        lr=lr,
        dropout=dropout,
        feature_size=feature_size,
        finetune=finetune,
        blob=blob,
        freeze=freeze,
        rgb=rgb,
        mean=mean,
        scale=scale,
        jitter=jitter,
        flip=flip,
        balance=balance,
        no_balance=no_balance,
        member=member,
        patch=patch,
        images_per_person=images_per_person,
        center_weight=center_weight,
        margin=margin,
        logit_scale=logit_scale,
        sample_rate=sample_rate,
        verification=verification,
        verification_weight=verification_weight,
        labels=labels,
        tasks=tasks,
        bins=bins or {},
        mirror=mirror or {},
        weighting=weighting,
        side_weight=side_weight,
        pose_groups=pose_groups,
        points=points,
        complete_only=complete_only,
        specialists=specialists,
        precision=precision,
        gpu=gpu,
        overlaps=Overlaps(allow_overlap),
        seed=seed,
        force=force,
    )
    return write_recipe(request)
