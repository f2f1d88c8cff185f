"""Fit a scorer and its thresholds on labelled faces, for verify, identify and cluster.

Half of the people fit it, and the other half set the thresholds.
"""

from __future__ import annotations

from pathlib import Path

from face_eval.names import SCORER_NAMES
from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.verification_flags import add_fusion


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--features", type=Path, required=True, metavar="F.h5", help="with a folder per person")
    add("--out", type=cli.output, required=True, metavar="S.h5")
    add("--scorer", choices=SCORER_NAMES, default="cosine", help="default: cosine")
    add("--pca", type=cli.positive_int, metavar="SIZE", help="default: centring alone")
    add_fusion(parser)
    cli.add_allow_overlap(parser)
    cli.add_seed(parser)
    cli.add_force(parser)
    flags = parser.parse_args()

    from face_eval.matcher import fit_matcher
    from face_io.features import read_features
    from face_io.provenance.overlap import Overlaps
    from face_io.writing.staging import check_free

    check_free(flags.out, flags.force)
    stored = read_features(flags.features)
    overlaps = Overlaps(flags.allow_overlap)
    matcher = fit_matcher(stored, flags.scorer, flags.pca, flags.fusion, flags.seed, overlaps)
    matcher.save(flags.out, flags.force)
    print(*(matcher.threshold(far)[1] for far in matcher.rates[::4, 0]), sep="\n")
    cli.print_lines(overlaps.lines())
    print(f"{flags.out}: {flags.scorer} on the {matcher.fusion} fusion")
