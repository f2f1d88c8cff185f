"""Find the mistakes in a solver or net that stock Caffe lets through.

It also says which Caffe is in use and which layers a caffemodel would load. Run it from the folder
in which you will run `caffe`. The exit status is 1 if it finds a problem.
"""

from __future__ import annotations

import sys
from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("prototxt", type=Path, help="a solver, or a net")
    add(
        "--weights",
        type=Path,
        metavar="W",
        help="what you will give to -weights (default: the solver's)",
    )
    cli.add_input_shape(parser)
    arguments = parser.parse_args()

    from facecaffe.nets.check_report import CheckReport

    report = CheckReport(arguments.weights, arguments.input)
    report.check(arguments.prototxt)
    print(report)
    sys.exit(bool(report.problems))
