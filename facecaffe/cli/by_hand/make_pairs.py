"""Make a pairs file for lfw_eval from any folder of people.

With enough people it has ten folds that share nobody; otherwise one fold.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a folder per person, or a list")
    add("out", type=cli.output, metavar="OUT")
    add(
        "--count",
        type=cli.positive_int,
        default=3000,
        metavar="N",
        help="of each kind, at most (3000)",
    )
    add("--root", type=Path, help="where a list's paths start, for finding identical images")
    cli.add_seed(parser)
    cli.add_force(parser)
    flags = parser.parse_args()

    import numpy as np

    from data_prep.lists.copies import find_copies, root_of
    from data_prep.lists.people import read_sources
    from face_eval.verification.drawing import write_random_pairs
    from face_io.writing.staging import staged

    (listing,) = read_sources([flags.source], None)
    sources, remarks = find_copies(
        flags.root or root_of(flags.source, listing.paths), listing.paths
    )
    distinct = np.unique(sources)  # A copy would make too easy a pair.
    copies = len(listing.paths) - len(distinct)
    listing = listing.select(distinct)
    with staged(flags.out, flags.force) as new:
        made = write_random_pairs(new, listing.paths, listing.labels, flags.count, flags.seed)
    print(f"{flags.out}: {made}, from {listing}")
    if copies:
        print(f"{copies:,} repeats and jittered copies were left out")
    cli.print_lines(remarks)
