"""Score CFP's frontal-frontal and frontal-profile protocols, as lfw_eval scores pairs."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.verification_flags import parse_verification_arguments


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--protocol", type=Path, required=True, metavar="DIR", help="CFP's Protocol folder")
    flags = parse_verification_arguments(parser)
    flags.details = True  # CFP reports EER and AUC.

    from face_eval.protocols.cfp import read_cfp
    from facecaffe.recognition.pair_evaluation import evaluate_pairs

    evaluate_pairs(flags, read_cfp(flags.protocol))
