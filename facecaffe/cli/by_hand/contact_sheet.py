"""Draw the faces of a list, folder, LMDB or h5 file, or those that a data layer gives."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a .prototxt shows its data layer's output")
    add("out", type=cli.output, metavar="OUT.png")
    add("--count", type=cli.positive_int, default=48, metavar="N", help="up to 1024 (48)")
    add("--seed", type=cli.whole_number, help="pick at random (default: the first ones)")
    add("--root", type=Path, help="where a list's paths start (default: its own folder)")
    add("--landmarks", type=Path, metavar="FILE", help="draw these, such as an alignment.csv")
    add("--phase", choices=["TRAIN", "TEST"], default="TRAIN", help="of a prototxt (TRAIN)")
    cli.add_force(parser)
    flags = parser.parse_args()
    if flags.count > 1024:
        parser.error("--count is 1024 at most")

    from face_io.writing.figures import save_figure
    from facecaffe.training import contact_sheet as sheet

    if flags.source.suffix == ".prototxt":
        tiles = list(sheet.tiles_of_layer(flags.source, flags.count, flags.phase))
    else:
        tiles = list(
            sheet.tiles_of_data(flags.source, flags.count, flags.seed, flags.root, flags.landmarks)
        )
    save_figure(sheet.draw_sheet(tiles), flags.out, flags.force)
    print(f"{flags.out}: {len(tiles)} images")
