"""Write one patch of each face, such as an eye or both eyes.

Training and feature extraction take --patch themselves, and need no such copy of aligned faces.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("name", metavar="PATCH", help="eye, eyes, or REGION-SCALE[-gray], such as nose-3")
    add("root", type=Path, metavar="ROOT", help="aligned faces or, with --landmarks, photos")
    add("out", type=cli.output, metavar="OUT")
    add("--landmarks", type=Path, metavar="FILE", help="also gives a histogram of eye widths")
    add("--width", dest="widths", type=cli.count_range, metavar="MIN-MAX", help="in pixels: 20-130")
    add("--list", dest="listed", type=Path, metavar="FILE", help="only the images that it names")
    cli.add_force(parser)
    arguments = parser.parse_args()

    from data_prep.cropping import crop_patches

    print(crop_patches(**vars(arguments)))
