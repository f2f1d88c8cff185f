"""Say whether two photos show the same person."""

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
    add("first", type=Path, metavar="PHOTO")
    add("second", type=Path, metavar="OTHER")
    add_photo_arguments(parser, 1e-3, "how often two people may be taken for one")
    flags = parser.parse_args()

    from face_eval.uses import tasks

    tasks.report(flags, tasks.verify, flags.first, flags.second)


if __name__ == "__main__":
    main()
