"""Training a solver or all of DeepID2, and looking at what a net is fed."""

from typing import TYPE_CHECKING, Any, Callable, Optional, Sequence

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from facecaffe.calling import kinds
from facecaffe.calling.arguments import require_at_most_one, require_together
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Fraction, Input, PositiveInt, Precision, WholeNumber

if TYPE_CHECKING:
    from facecaffe.training.driver.results import TrainingRun

StepCallback = Annotated[
    Callable[[Any], object], kinds.callback("Callable[[TrainingStep], object]")
]


@command
def train(
    solver: Sequence[Input],
    *,
    weights: Optional[Input] = None,
    snapshot: Optional[Input] = None,
    final_momentum: Optional[Fraction] = None,
    callback: Optional[StepCallback] = None,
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

    The weights that do best in the checks are kept as PREFIX_best.caffemodel. They are the
    result's weights; where there was nothing to check on, those of the last snapshot are.
    Ctrl-C, SIGTERM and SIGHUP snapshot and then stop it. An earlier run's files move into
    earlier-run-N, beside them.

    Args:
        solver: A solver file, or several to train in turn.
        weights: A caffemodel to start from, in place of any that the solver file names.
        snapshot: A solverstate to resume from.
        final_momentum: Raise the momentum evenly to this.
        callback: Called with a TrainingStep after every step. If it returns True, training
            snapshots and returns. If it raises, training snapshots and the exception goes on.

    Checks:
        pairs: A pairs file to verify on. Without it, the solver's test net is watched.
        images: The folder of the pairs' faces.
        model: The net for the pairs, if not the deploy.prototxt beside the solver.
        watch: The test net's output to judge by, in place of its loss or balanced accuracy.
        every: The number of steps between checks: the solver's test_interval if not given, or
            else a tenth of the run, and 1,000 at most.
        patience: Stop after this many checks with no gain, and give the last snapshot the best
            weights.

    Example:
        >>> recipe = facecaffe.make_prototxt("center", data="db", out="mine", net="small")
        >>> run = facecaffe.train(recipe.solver, callback=lambda now: now.step == 5)
        >>> print(run.weights, run.ended_by)
        mine/snapshot_iter_5.caffemodel callback
        >>> run.losses.shape
        (5,)
    """
    require_together(pairs=pairs, images=images)
    require_at_most_one(weights=weights, snapshot=snapshot)
    if snapshot and len(solver) > 1:
        raise ArgumentError(f"{option('snapshot')} resumes one solver")

    from facecaffe.training.driver.options import TrainOptions
    from facecaffe.training.driver.run import train_in_turn

    options = TrainOptions(
        pairs=pairs,
        images=images,
        model=model,
        weights=weights,
        snapshot=snapshot,
        every=every,
        patience=patience,
        watch=watch,
        final_momentum=final_momentum,
        callback=callback,
        precision=precision,
        gpu=gpu,
        allow_overlap=allow_overlap,
    )
    return train_in_turn(solver, options)
