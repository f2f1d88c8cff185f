"""Make a pairs file for lfw_eval from any folder of people.

With enough people it has ten folds that share nobody; otherwise one fold.
"""

from __future__ import annotations

from pathlib import Path

if not __package__:
    import _checkout  # noqa: F401

from face_io import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a folder per person, or a list")
    add("out", type=Path, metavar="OUT")
    add(
        "--count",
        type=cli.positive_int,
        default=3000,
        metavar="N",
        help="of each kind, at most (3000)",
    )
    cli.add_seed(parser)
    cli.add_force(parser)
    flags = parser.parse_args()

    import numpy as np

    from data_prep.lists.people import read_sources
    from data_prep.lists.splitting import originals
    from face_eval.verification.drawing import write_random_pairs
    from face_io.writing.staging import staged

    (listing,) = read_sources([flags.source], None)
    distinct = np.unique(originals(listing.paths))  # A copy would make too easy a pair.
    copies, listing = len(listing.paths) - len(distinct), listing.select(distinct)
    with staged(flags.out, flags.force) as new:
        made = write_random_pairs(new, listing.paths, listing.labels, flags.count, flags.seed)
    print(f"{flags.out}: {made}, from {listing}")
    if copies:
        print(f"{copies:,} repeats and jittered copies were left out")


if __name__ == "__main__":
    main()
