"""Bring each person's number of images into a range, by repeating or leaving out.

With --lists K it writes EasyEnsemble's K lists, over which large classes are spread.
Split off the validation images first.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a list, or a folder per person")
    add(
        "out",
        type=cli.output,
        metavar="OUT",
        help="with --lists, train.txt becomes train1.txt and so on",
    )
    add("--balance", type=cli.count_range, required=True, metavar="N[-M]", help="images each")
    add("--lists", type=cli.positive_int, metavar="K")
    cli.add_seed(parser)
    cli.add_force(parser)
    arguments = parser.parse_args()

    from data_prep.lists.jobs import balance_list

    print(balance_list(**vars(arguments)))
