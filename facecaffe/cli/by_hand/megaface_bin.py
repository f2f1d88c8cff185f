"""Convert between a feature file and the MegaFace devkit's .bin files, one for each image.

If SOURCE is a folder it is read, and OUT becomes a feature file. Otherwise OUT gets the .bin files.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.verification_flags import add_fusion


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE")
    add("out", type=cli.output, metavar="OUT")
    add("--ending", required=True, help="follows each image's full name, such as _mine.bin")
    add_fusion(parser)
    cli.add_force(parser)
    flags = parser.parse_args()
    if not flags.ending:
        parser.error("--ending cannot be empty")

    from face_eval.megaface.devkit import export_bins, import_bins

    if flags.source.is_dir():
        print(import_bins(flags.source, flags.out, flags.ending, flags.force))
    else:
        print(export_bins(flags.source, flags.out, flags.ending, flags.fusion, flags.force))
