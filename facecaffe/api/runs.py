"""Comparing runs by the records that training keeps."""

from typing import TYPE_CHECKING, Optional, Sequence

from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Input, Output

if TYPE_CHECKING:
    from facecaffe.training.runs.comparison import RunComparison


@command
def compare_runs(
    runs: Sequence[Input],
    *,
    out: Optional[Output] = None,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "RunComparison":
    """Compare training runs: their losses, their scores, and the settings in which they differ.

    It reads the record that train and our own `caffe train` keep beside the snapshots, also while
    they are still training. For a run of stock Caffe's own command, use plot_log.

    Args:
        runs: Each is a run's folder, its solver or its record, or a folder of such folders.

    Output:
        out: Also draw the curves in this PNG, SVG or PDF file.

    Example:
        >>> compared = facecaffe.compare_runs("run", out="curves.png")
        >>> [(row["run"], row["step"], row["ended_by"]) for row in compared.rows()]
        [('run', 20, 'max_iter')]
    """
    from facecaffe.training.runs.comparison import compare

    return compare(runs, out, json, csv, force)
