"""Score face verification on a pairs file by LFW's ten-fold protocol.

Give feature files, or a model and the images. Whatever is fitted or chosen for a fold (mean, PCA
and its size, scorer, threshold, the headline's row) comes from the other folds.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.verification_flags import parse_verification_arguments


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--pairs", type=Path, required=True, metavar="FILE", help="such as LFW's pairs.txt")
    flags = parse_verification_arguments(parser)

    from face_eval.verification.pairs import read_pairs
    from facecaffe.recognition.pair_evaluation import evaluate_pairs

    evaluate_pairs(flags, {"pairs": read_pairs(flags.pairs)})
