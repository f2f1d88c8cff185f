"""Group a folder of photos by person. --csv or --json gets each photo's cluster."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.photo_flags import add_photo_arguments


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("root", type=Path, metavar="ROOT")
    add_photo_arguments(parser, 1e-3, "of the threshold at which clusters stop merging")
    cli.add_allow_overlap(parser)
    flags = parser.parse_args()

    from face_io.provenance.overlap import Overlaps
    from facecaffe.recognition import tasks

    tasks.report(flags, tasks.cluster, flags.root, Overlaps(flags.allow_overlap))
