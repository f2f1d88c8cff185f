"""For a first try: the demo, and the check of a Caffe."""

from pathlib import Path
from typing import TYPE_CHECKING, Optional

from facecaffe import catalog
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Input, Output, PositiveInt, WholeNumber

if TYPE_CHECKING:
    from facecaffe.training.starting.demo import DemoRun
    from facecaffe.training.starting.self_check import CaffeInstallation


@command
def demo(
    *,
    faces: Optional[Input] = None,
    out: Output = Path("demo"),
    max_iter: PositiveInt = 500,
    progress: bool = False,
) -> "DemoRun":
    """Build, train and evaluate in about a minute, on drawn faces or on your own.

    It holds some people out, trains the small net with center loss on the others, and scores
    pairs of those held out. Each step is shown as the command that does it.

    Args:
        faces: A folder per person. Without it, synthetic faces are drawn.
        out: The folder for all that it writes, which is made anew each time.
        max_iter: The number of training steps.

    Example:
        >>> tried = facecaffe.demo(faces="faces", max_iter=3)
        >>> print(tried.weights)
        demo/center/snapshot_iter_3.caffemodel
        >>> tried.commands[2]
        'facecaffe train --solver demo/center/solver.prototxt'
    """
    from facecaffe.training.starting.demo import run_demo

    return run_demo(out, faces, max_iter, catalog.function_of)


@command
def check_caffe(*, gpu: Optional[WholeNumber] = None) -> "CaffeInstallation":
    """Say which Caffe is in use, and try one of our Python layers in its command.

    If the package or the command cannot run Python layers, the error says what to do.

    Args:
        gpu: The number of a GPU to check too. A small net runs forward and backward on it and on
            the CPU, and the error names the first value or gradient that differs.

    Example:
        >>> found = facecaffe.check_caffe()
        >>> found.command.name, found.is_engine == found.command_is_engine
        ('caffe', True)
    """
    from facecaffe.training.starting import self_check

    return self_check.check_caffe(gpu)
