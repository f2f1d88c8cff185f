"""Say whether two photos show the same person."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.photo_flags import add_photo_arguments


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("first", type=Path, metavar="PHOTO")
    add("second", type=Path, metavar="OTHER")
    add_photo_arguments(parser, 1e-3, "how often two people may be taken for one")
    flags = parser.parse_args()

    from facecaffe.recognition import tasks

    tasks.report(flags, tasks.verify, flags.first, flags.second)
