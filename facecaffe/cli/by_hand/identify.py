"""Name the person in each photo from a gallery, or say "unknown"."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.photo_flags import add_photo_arguments


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add(
        "gallery",
        type=Path,
        metavar="GALLERY",
        help="a folder per person, or photos named for them",
    )
    add("photos", type=Path, nargs="+", metavar="PHOTO", help="photos, or folders of them")
    add_photo_arguments(parser, 1e-2, "how often a stranger may be given a name")
    flags = parser.parse_args()

    from facecaffe.recognition import tasks

    tasks.report(flags, tasks.identify, flags.gallery, flags.photos)
