"""Plot the loss, accuracy and learning rate from the logs of either Caffe."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("logs", type=Path, nargs="+", metavar="LOG", help="saved with `caffe train ... 2> LOG`")
    add(
        "--out",
        type=cli.output,
        metavar="OUT.png",
        help="PNG, SVG or PDF (default: the first LOG.png)",
    )
    cli.add_force(parser)
    arguments = parser.parse_args()

    from face_io.writing.figures import save_figure
    from face_io.writing.ownership import Layout, own_files, set_aside
    from facecaffe.nets.training_log import plot_curves, read_curves

    logs = [(str(path), read_curves(path)) for path in arguments.logs]
    out = arguments.out or Path(f"{arguments.logs[0]}.png")
    layout = Layout(named=bool(arguments.out))
    if arguments.force and not arguments.out and out.is_file() and not own_files(out, layout):
        print(f"{out} may be your own, so it is kept as {set_aside(out).name}")
    save_figure(plot_curves(logs), out, arguments.force, layout)
    print(f"{out}: {sum(len(curves) for _, curves in logs)} curves")
