"""Training a solver or all of DeepID2, and looking at what a net is fed."""

from typing import TYPE_CHECKING, Any, Callable, Optional, Sequence

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from facecaffe.calling import kinds
from facecaffe.calling.arguments import require_at_most_one, require_together
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    CountOrNames,
    Fraction,
    Input,
    Output,
    PositiveInt,
    Precision,
    WholeNumber,
)
from facecaffe.calling.own_packages import require_our_own
from facecaffe.training.recipes.settings import NETS

if TYPE_CHECKING:
    from facecaffe.training.contact_sheet import ContactSheet
    from facecaffe.training.deepid2.results import DeepId2System
    from facecaffe.training.driver.results import TrainingRun

NetName = Annotated[str, kinds.one_of(NETS)]
StepCallback = Annotated[
    Callable[[Any], object], kinds.callback("Callable[[TrainingStep], object]")
]
Phase = Annotated[str, kinds.one_of(["TRAIN", "TEST"])]

_MOST_FACES_ON_A_SHEET = 1024


@command
def train(
    solver: Sequence[Input],
    *,
    weights: Optional[Input] = None,
    snapshot: Optional[Input] = None,
    resume: bool = False,
    final_momentum: Optional[Fraction] = None,
    callback: Optional[StepCallback] = None,
    verify_on: Sequence[Input] = (),
    pairs: Optional[Input] = None,
    images: Optional[Input] = None,
    model: Optional[Input] = None,
    watch: Optional[str] = None,
    every: Optional[PositiveInt] = None,
    patience: Optional[PositiveInt] = None,
    allow_overlap: bool = False,
    precision: Precision = "float32",
    gpu: Optional[WholeNumber] = None,
    progress: bool = False,
) -> "TrainingRun":
    """Train on either Caffe, checking verification accuracy or the test net as it goes.

    It verifies on any people whom the net holds out, and on the sets that you name, starting with
    the weights that it is given. Those that do best on the first set are kept as
    PREFIX_best.caffemodel. The run's settings and history go to PREFIX_record.jsonl, for
    compare_runs, and to PREFIX_tensorboard. Ctrl-C, SIGTERM and SIGHUP snapshot and then stop it.
    An earlier run's files move into earlier-run-N, beside them.
    In Python, the result's weights are the best or, if nothing was checked, the last.
    Under torchrun it trains on all ranks, and returns on the first only. The ranks of a machine
    take its GPUs in turn, from `gpu` on.

    Args:
        solver: A solver file, or several to train in turn.
        weights: A caffemodel to start from, in place of any that the solver file names.
        snapshot: A solverstate to resume from.
        resume: Resume each solver from its last whole snapshot, or start it if it has none.
        final_momentum: Raise the momentum evenly to this.
        callback: Called with a TrainingStep after every step. If it calls that step's stop(),
            training snapshots and returns. If it raises, training snapshots and the exception
            goes on.

    Checks:
        verify_on: Sets of other people to verify on. Each is a folder per person, a list, an LMDB
            or an h5 file, from which pairs are drawn, or else PAIRS_FILE:FOLDER or a file such as
            lfw.bin. With nothing to verify on, the solver's test net is watched.
        pairs: A pairs file to verify on, which comes before the sets of `verify_on`.
        images: The folder of the pairs' faces.
        model: The net that verifies, if not the deploy.prototxt beside the solver.
        watch: The test net's output to judge by, in place of its loss, its balanced accuracy or
            any pairs.
        every: The number of steps between checks: the solver's test_interval if not given, or
            else a tenth of the run, and 1,000 at most.
        patience: Stop after this many checks with no gain, and give the last snapshot the best
            weights.

    Example:
        >>> recipe = facecaffe.make_prototxt("center", data="db", out="mine", net="small")
        >>> def watch(now):
        ...     if now.step == 5:
        ...         now.stop()
        >>> run = facecaffe.train(recipe.solver, callback=watch)
        >>> print(run.weights, run.ended_by)
        mine/snapshot_iter_5.caffemodel callback
        >>> run.losses.shape
        (5,)
    """
    from face_io.packed.pair_file import is_packed_pairs

    if pairs and not images and is_packed_pairs(pairs):
        verify_on = [pairs, *verify_on]
        pairs = None
    require_together(pairs=pairs, images=images)
    require_at_most_one(weights=weights, snapshot=snapshot)
    require_at_most_one(resume=resume, snapshot=snapshot)
    if snapshot and len(solver) > 1:
        raise ArgumentError(
            f"{option('snapshot')} resumes one solver; {option('resume')} takes more"
        )

    from facecaffe.training.driver.options import TrainOptions
    from facecaffe.training.driver.run import train_in_turn

    options = TrainOptions(
        pairs=pairs,
        images=images,
        verify_on=verify_on,
        model=model,
        weights=weights,
        snapshot=snapshot,
        resume=resume,
        every=every,
        patience=patience,
        watch=watch,
        final_momentum=final_momentum,
        callback=callback,
        precision=precision,
        gpu=gpu,
        allow_overlap=allow_overlap,
        require_face_eval=lambda: require_our_own("face_eval"),
    )
    return train_in_turn(solver, options)


@command
def deepid2(
    *,
    data: Input,
    fit_images: Input,
    pairs: Input,
    images: Input,
    out: Output,
    fit_list: Optional[Input] = None,
    patches: CountOrNames = 6,
    net: Optional[NetName] = None,
    max_iter: Optional[PositiveInt] = None,
    batch_size: Optional[PositiveInt] = None,
    select: PositiveInt = 25,
    pca: PositiveInt = 180,
    groups: PositiveInt = 7,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    seed: WholeNumber = 0,
    progress: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "DeepId2System":
    """Run all of DeepID2: a net per patch, greedy selection, PCA, Joint Bayesian and an SVM.

    Run again, it resumes. More patches, or other settings for the later steps, reuse the nets.
    The published system has 200 patches, and the defaults of `select`, `pca` and `groups`.

    Args:
        data: The aligned faces that the nets are trained on.
        fit_images: A folder of other people's aligned faces, for the later steps.
        pairs: The pairs file to score.
        images: The folder of the pairs' faces.
        out: The folder for the nets and their features.
        fit_list: A list or a table, to use only these of `fit_images`.

    The nets:
        patches: The number of patches, or their names.
        net: The backbone, if not deepid2.
        max_iter: The number of steps for each net.
        batch_size: The number of images in a step.

    The later steps:
        select: The largest number of vectors in a group.
        pca: The size to which each group is reduced.
        groups: The largest number of groups.

    Output:
        force: Replace existing results, and move aside nets that were trained on other data or
            with other settings.

    Example:
        >>> split = facecaffe.split_list("test", "a.txt", "b.txt", by="person", val_fraction=0.2)
        >>> few = facecaffe.make_pairs(split.val.path, "few_pairs.txt")
        >>> system = facecaffe.deepid2(
        ...     data="faces",
        ...     fit_images="test",  # The people of the pairs are left out of these.
        ...     pairs=few.path,
        ...     images="test",
        ...     out="deepid2",
        ...     patches=1,
        ...     max_iter=2,
        ...     batch_size=8,
        ...     pca=16,
        ...     groups=1,
        ... )
        >>> system.patches, system.fitted_faces
        (['face-4'], 160)
    """
    from face_io.provenance.overlap import Overlaps
    from facecaffe.training.deepid2.patches import choose_patches
    from facecaffe.training.deepid2.system import DeepId2Job
    from facecaffe.training.tailoring.request import Request

    request = Request(
        "deepid2", data, out, net, max_iter=max_iter, batch_size=batch_size, seed=seed, force=force
    )
    job = DeepId2Job(
        request=request,
        patches=choose_patches(patches),
        pairs=pairs,
        images=images,
        fit_images=fit_images,
        fit_list=fit_list,
        select=select,
        pca=pca,
        groups=groups,
        gpu=gpu,
        overlaps=Overlaps(allow_overlap),
        json=json,
        csv=csv,
    )
    return job.run()


@command
def contact_sheet(
    source: Input,
    out: Output,
    *,
    count: PositiveInt = 48,
    seed: Optional[WholeNumber] = None,
    root: Optional[Input] = None,
    landmarks: Optional[Input] = None,
    phase: Phase = "TRAIN",
    force: bool = False,
) -> "ContactSheet":
    """Draw the faces of a list, folder, LMDB or h5 file, or those that a data layer gives.

    Each face has its label above it, so wrong labels, crops and augmentation show at a glance.

    Args:
        source: The faces. A .prototxt stands for the output of its first data layer.
        out: The picture to write, as PNG, SVG or PDF.
        count: The number of faces, up to 1,024.
        seed: Pick the faces at random with this seed, in place of the first ones.
        root: Where a list's paths start, if not in its own folder.
        landmarks: A file of points and boxes to draw on the faces, such as an alignment.csv.
        phase: Which of a prototxt's data layers to show.

    Example:
        >>> sheet = facecaffe.contact_sheet("run/train_val.prototxt", "sheet.png", count=10)
        >>> sheet.images, sheet.tiles[0].image.shape
        (10, (56, 48, 3))
    """
    if count > _MOST_FACES_ON_A_SHEET:
        raise ArgumentError(f"{option('count')} is {_MOST_FACES_ON_A_SHEET} at most")

    from facecaffe.training.contact_sheet import write_sheet

    return write_sheet(source, out, count, seed, root, landmarks, phase, force)
