"""Summarising, checking and converting any net, and plotting its training."""

from typing import TYPE_CHECKING, Optional, Sequence

from typing_extensions import Annotated

from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Input, InputShape, Output, one_of

if TYPE_CHECKING:
    from facecaffe.nets.convert.conversion import ConvertedNet
    from facecaffe.nets.log_plot import LogPlot
    from facecaffe.nets.problems import NetCheck
    from facecaffe.nets.summary import NetSummary

Phase = Annotated[str, one_of(["TRAIN", "TEST"])]


@command
def net_summary(
    model: Input,
    *,
    phase: Optional[Phase] = None,
    input: Optional[InputShape] = None,
    json: Optional[Output] = None,
    picture: Optional[Output] = None,
    force: bool = False,
) -> "NetSummary":
    """List each layer's output shape, parameters and FLOPs, and optionally draw the net.

    FLOPs are counted as in FaceNet's tables: (weights + biases) x output positions, for one image.

    Args:
        model: A deploy or training prototxt, or the name of a model.
        phase: The phase to build the net in. If not given, it is TEST unless only TRAIN has data.
        input: The images' height and width, for when the net's data is not at hand. Put a 1
            before them for grey images.

    Output:
        picture: Also draw the net in this PNG, SVG or PDF file.

    Example:
        >>> summary = facecaffe.net_summary("run/deploy.prototxt")
        >>> first = summary.layers[1]
        >>> first.type, first.params, first.flops
        ('Convolution', 864, 580608)
    """
    from face_io.models.store import deploy_file
    from facecaffe.nets.summary_job import summarize_file

    return summarize_file(deploy_file(model), phase, input, json, picture, force)


@command
def check_net(
    prototxt: Input,
    *,
    weights: Optional[Input] = None,
    input: Optional[InputShape] = None,
) -> "NetCheck":
    """Find the mistakes in a solver, a net or a whole project that stock Caffe lets through.

    It also says which Caffe is in use and which layers a caffemodel would load. Run it from the
    folder in which you will train. The command's exit status is 1 if it finds a problem. In
    Python, it returns the problems, and raises only if it cannot read a prototxt or the weights.

    Given a folder, it reports on each solver and net in it: what needs convert_prototxt, what
    cannot run, and where their Python layers have Python 2 code. It runs none of the folder's code.

    Args:
        prototxt: A solver, a net, or a project's folder.
        weights: The caffemodel that you will start from, if it is not the one in the solver.
        input: The images' height and width, for when the net's data is not at hand. Put a 1
            before them for grey images.

    Example:
        >>> check = facecaffe.check_net("run/solver.prototxt")
        >>> check.problems
        []
    """
    from facecaffe.nets.checks.project import check_project
    from facecaffe.nets.checks.report import check_prototxt

    if prototxt.is_dir():
        return check_project(prototxt, weights, input)
    return check_prototxt(prototxt, weights, input)


@command
def convert_prototxt(
    source: Input,
    out: Output,
    *,
    weights: Optional[Input] = None,
    force: bool = False,
) -> "ConvertedNet":
    """Rewrite a fork's net to stock layers and ours, so that it runs on both Caffes.

    Layer names and blobs stay as they are, so the fork's caffemodel still loads. It knows the
    layers of the face forks, SSD, Faster R-CNN and the usual backbones, and refuses others by name.

    Args:
        source: The fork's prototxt.
        out: The prototxt to write.
        weights: Mend bias_term and group so that they fit this caffemodel.

    Example:
        >>> from pathlib import Path
        >>> layer = 'layer { name: "norm" type: "Normalize" bottom: "fc5" top: "unit" }'
        >>> _ = Path("fork.prototxt").write_text(layer)
        >>> converted = facecaffe.convert_prototxt("fork.prototxt", "ours.prototxt")
        >>> converted.changes[0].new_type
        'caffe_layers.L2Normalize'
    """
    from facecaffe.nets.convert.conversion import convert_file

    return convert_file(source, out, weights, force)


@command
def plot_log(
    logs: Sequence[Input], *, out: Optional[Output] = None, force: bool = False
) -> "LogPlot":
    """Plot the loss, accuracy and learning rate from the logs of either Caffe.

    Args:
        logs: One log or more. Save one with `caffe train ... 2> train.log`.

    Output:
        out: The PNG, SVG or PDF file to write. If not given, it is the first log's name plus .png.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("a.log").write_text("Iteration 0, loss = 2.5\\nIteration 20, loss = 0.4")
        >>> plot = facecaffe.plot_log("a.log")
        >>> plot.out.name, plot.curves[0].values
        ('a.log.png', [2.5, 0.4])
    """
    from facecaffe.nets.log_plot import plot_logs

    return plot_logs(logs, out, force)
