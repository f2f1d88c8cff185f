"""The flags that lfw_eval and cfp_eval share."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from face_eval.names import FUSION_NAMES, SCORER_NAMES
from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.model_flags import add_model_arguments


def add_fusion(parser: argparse.ArgumentParser) -> None:
    help_text = "of an image's feature and its mirror's (default: concat, if there are mirrors)"
    parser.add_argument("--fusion", choices=FUSION_NAMES, help=help_text)


def add_scoring(parser: argparse.ArgumentParser) -> None:
    """For the protocols that fit nothing themselves."""
    add = parser.add_mutually_exclusive_group().add_argument
    add("--fitted", type=Path, metavar="S.h5", help="a scorer from fit_scorer")
    add("--scorer", choices=["cosine", "routing"], default="cosine", help="default: cosine")
    add_fusion(parser)
    cli.add_allow_overlap(parser)


def _sizes(text: str) -> list[int]:
    match = re.fullmatch(r"([1-9]\d{0,4})(?::(\d{1,5}):([1-9]\d*))?", text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, or FIRST:LAST:STEP")
    return list(range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1)))


def _pca_settings(text: str) -> list[int] | list[str]:
    return [text] if text in ("none", "auto") else _sizes(text)


def parse_verification_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    add, fusions = parser.add_argument, [*FUSION_NAMES, "all"]
    add(
        "--features",
        type=Path,
        nargs="+",
        default=[],
        metavar="F.h5",
        help="of the models a, b, ...",
    )
    add_model_arguments(parser, required=False)
    add(
        "--fusion",
        nargs="+",
        choices=fusions,
        default=[],
        metavar="NAME",
        help=f"any of {', '.join(fusions)} (default: concat)",
    )
    add(
        "--row",
        nargs="+",
        action="extend",
        default=[],
        metavar="EXPRESSION",
        help="such as 'concat(min(a, a.mirror), b)', 'svm(a, b)' or 'select(5)'",
    )
    sizes = parser.add_mutually_exclusive_group().add_argument
    sizes(
        "--pca",
        nargs="+",
        type=_pca_settings,
        metavar="SIZE",
        help="a row each: sizes, none, or auto (the default)",
    )
    sizes(
        "--sweep",
        nargs="+",
        type=_sizes,
        metavar="SIZE",
        help="one row per fusion, choosing among these sizes, such as 8:384:8",
    )
    add("--scorer", choices=SCORER_NAMES, default="cosine", help="default: cosine")
    add(
        "--fit-on",
        type=Path,
        nargs="+",
        default=[],
        metavar="F.h5",
        help="other people's features, for PCA and the scorer",
    )
    add("--details", action="store_true", help="print EER, AUC and TAR too")
    add("--show-folds", action="store_true", help="print each fold's accuracy too")
    cli.add_allow_overlap(parser)
    cli.add_result_files(parser)
    add(
        "--report",
        type=cli.output,
        metavar="OUT.html",
        help="a page with curves and, given --images, the wrong pairs",
    )
    flags = parser.parse_args()
    model_parts = [flags.model, flags.weights, flags.images]
    if not (all(model_parts) or (flags.features and not any(model_parts[:2]))):
        parser.error("give --features, or all of --model, --weights and --images")
    if "all" in flags.fusion or (flags.sweep and not flags.fusion and not flags.row):
        flags.fusion = FUSION_NAMES
    return flags
