"""List folders of faces: merge them by person, clean them, and label the people from 0.

It always shows how many images the people have. Without --out it writes nothing.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("sources", type=Path, nargs="+", metavar="SOURCE", help="a folder per person, or a list")
    add("--out", type=cli.output, metavar="LIST", help="the names go into LIST.names.txt")
    add("--root", type=Path, help="where paths start (default: the folder that holds the sources)")
    add("--min-images", type=cli.positive_int, default=1, metavar="N", help="drop smaller classes")
    add(
        "--exclude",
        type=Path,
        nargs="+",
        default=[],
        metavar="SET",
        help="drop the people in a pairs file, a file of names or a folder",
    )
    add("--names", type=Path, metavar="FILE", help="for --exclude: lines of `identifier name`")
    cli.add_force(parser)
    arguments = parser.parse_args()

    from data_prep.lists.making import make_list

    print(make_list(**vars(arguments)))
