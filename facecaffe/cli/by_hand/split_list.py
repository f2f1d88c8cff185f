"""Split a list into training and validation lists, by image or by person.

No copy of a validation image stays in the training list. A table of labels gives two tables.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a list, a table, or a folder per person")
    add("train", type=cli.output, metavar="TRAIN")
    add("val", type=cli.output, metavar="VAL")
    add("--by", choices=["image", "person"], default="image", help="default: image")
    add(
        "--val-fraction",
        dest="fraction",
        type=cli.fraction,
        default=0.05,
        metavar="F",
        help="(0.05)",
    )
    add("--root", type=Path, help="where a list's paths start, for finding identical images")
    cli.add_seed(parser)
    cli.add_force(parser)
    arguments = parser.parse_args()

    from data_prep.lists.jobs import split_list

    print(split_list(**vars(arguments)))
