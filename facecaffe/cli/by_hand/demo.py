"""Build, train and evaluate in about a minute, on drawn faces or on your own."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--faces", type=Path, metavar="DIR", help="a folder per person (default: synthetic faces)")
    add(
        "--out",
        type=cli.output,
        default=Path("demo"),
        metavar="DIR",
        help="made anew each time (demo)",
    )
    add("--max-iter", type=cli.positive_int, default=500, metavar="N", help="training steps (500)")
    arguments = parser.parse_args()

    from facecaffe.training.demo import run_demo

    run_demo(arguments.out, arguments.faces, arguments.max_iter)
