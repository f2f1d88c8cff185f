"""Copy a set of faces, filling up small classes with jittered and mirrored images.

Split off the validation images first. Run the same command again to resume.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add(
        "root", type=Path, metavar="ROOT", help="a folder per person, or where --list's paths start"
    )
    add("out", type=cli.output, metavar="OUT")
    add(
        "--balance",
        type=cli.count_range,
        default=(80, 160),
        metavar="N[-M]",
        help="images each (80-160)",
    )
    add("--list", type=Path, metavar="FILE")
    add("--zoom", type=float, default=0.03, metavar="SHARE", help="the most, either way (0.03)")
    add("--rotation", type=float, default=3, metavar="DEGREES", help="(3)")
    add("--shift", type=float, default=0.02, metavar="SHARE", help="(0.02)")
    add("--brightness", type=float, default=0, metavar="SHARE", help="(0)")
    cli.add_seed(parser)
    cli.add_force(parser)
    flags = parser.parse_args()

    from data_prep.offline_jitter import jitter_faces
    from face_io.placing.jitter import Jitter

    jitter = Jitter(flags.zoom, flags.rotation, flags.shift, flags.brightness)
    print(
        jitter_faces(
            flags.root, flags.out, flags.balance, jitter, flags.list, flags.seed, flags.force
        )
    )
