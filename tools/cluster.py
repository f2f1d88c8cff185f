"""Group a folder of photos by person. --csv or --json gets each photo's cluster."""

from __future__ import annotations

from pathlib import Path

if not __package__:
    import _checkout  # noqa: F401

from face_eval.uses.arguments import add_photo_arguments
from face_io import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("root", type=Path, metavar="ROOT")
    add_photo_arguments(parser, 1e-3, "of the threshold at which clusters stop merging")
    cli.add_allow_overlap(parser)
    flags = parser.parse_args()

    from face_eval.uses import tasks
    from face_io.provenance.overlap import Overlaps

    tasks.report(flags, tasks.cluster, flags.root, Overlaps(flags.allow_overlap))


if __name__ == "__main__":
    main()
