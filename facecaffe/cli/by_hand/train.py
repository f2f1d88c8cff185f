"""Train on either Caffe with a progress bar, checking verification accuracy as it goes.

It keeps the weights that did best as PREFIX_best.caffemodel. With --patience, the last snapshot
gets them too. Ctrl-C, SIGTERM and SIGHUP snapshot and stop. An earlier run's files move into
earlier-run-N, beside them.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--solver", type=Path, nargs="+", required=True, help="several are trained in turn")
    add(
        "--pairs",
        type=Path,
        metavar="FILE",
        help="to verify on (default: watch the test net)",
    )
    add("--images", type=Path, metavar="ROOT", help="the pairs' faces")
    add("--model", type=Path, help="for the pairs (default: deploy.prototxt beside the solver)")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--weights", type=Path, metavar="W", help="to start from (default: the solver's)")
    start("--snapshot", type=Path, metavar="STATE", help="a solverstate to resume from")
    add("--every", type=cli.positive_int, metavar="N", help="steps between checks")
    add("--patience", type=cli.positive_int, metavar="N", help="stop after N checks with no gain")
    add(
        "--watch",
        metavar="OUTPUT",
        help="of the test net, in place of its loss or balanced accuracy",
    )
    add("--final-momentum", type=cli.fraction, metavar="M", help="raise it evenly to this")
    cli.add_allow_overlap(parser)
    cli.add_precision(parser)
    cli.add_gpu(parser)
    flags = parser.parse_args()
    if bool(flags.pairs) != bool(flags.images):
        parser.error("--pairs and --images go together")
    if flags.snapshot and len(flags.solver) > 1:
        parser.error("--snapshot resumes one solver")

    from facecaffe.training.driver import Driver

    for solver in flags.solver:
        Driver(**{**vars(flags), "solver": solver}).run()
