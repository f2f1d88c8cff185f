"""Score face verification on a pairs file by LFW's ten-fold protocol.

Give feature files, or a model and the images. Whatever is fitted or chosen for a fold (mean, PCA
and its size, scorer, threshold, the headline's row) comes from the other folds.
"""

from __future__ import annotations

from pathlib import Path

if not __package__:
    import _checkout  # noqa: F401

from face_eval.verification.arguments import parse_verification_arguments
from face_io import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--pairs", type=Path, required=True, metavar="FILE", help="such as LFW's pairs.txt")
    flags = parse_verification_arguments(parser)

    from face_eval.verification.command import evaluate_pairs
    from face_eval.verification.pairs import read_pairs

    evaluate_pairs(flags, {"pairs": read_pairs(flags.pairs)})


if __name__ == "__main__":
    main()
