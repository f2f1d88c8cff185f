"""Write the solver, train_val and deploy prototxts of a recipe, fitted to your data.

The class count and image size come from the data. Snapshots will go into DIR too.
"""

from __future__ import annotations

import argparse
import functools
from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.training.recipes.settings import NETS, RECIPES, VERIFICATION_LOSSES, WEIGHTINGS


def _rule(text: str) -> tuple[str, str]:
    name, _, rule = text.partition("=")
    if not name or not rule:
        raise argparse.ArgumentTypeError(f"{text!r} is not COLUMN=VALUE")
    return name, rule


def _bins(text: str) -> tuple[str, list[float]]:
    name, edges = _rule(text)
    return name, sorted(set(cli.numbers(edges)))


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("recipe", choices=RECIPES)
    add("--data", type=Path, required=True, metavar="DB", help="an LMDB, h5, list, table or folder")
    add("--out", type=cli.output, required=True, metavar="DIR")
    add("--val", type=Path, metavar="DB", help="validation data: adds a TEST net with accuracy")
    add("--root", type=Path, help="where a list file's paths start (default: its own folder)")
    add("--net", choices=NETS, help="default: the recipe's published one. small suits CPUs")
    add("--max-iter", type=cli.positive_int, metavar="N", help="the rate's drops move with it")
    add("--batch-size", type=cli.positive_int, metavar="N", help="a smaller one lowers the rate")
    add("--lr", type=cli.positive_float, metavar="RATE", help="the first learning rate")
    add("--dropout", type=cli.fraction, metavar="RATIO", help="on the feature")
    add("--feature-size", type=cli.positive_int, metavar="N", help="default: the net's own")
    add("--finetune", type=Path, metavar="W", help="start from this caffemodel, with new heads")
    cli.add_allow_overlap(parser)
    cli.add_seed(parser)
    cli.add_force(parser)

    add = parser.add_argument_group("batches").add_argument
    add("--mean", type=cli.numbers, metavar="M", help="subtracted from pixels: one value, or b,g,r")
    add("--scale", type=cli.positive_float, metavar="S", help="multiplies pixels after the mean")
    add("--jitter", action="store_const", const=True, help="the default for the small net")
    add("--no-jitter", dest="jitter", action="store_const", const=False)
    add("--no-flip", dest="flip", action="store_const", const=False)
    add("--balance", type=cli.count_range, metavar="N[-M]", help="images per person in each epoch")
    add("--member", type=cli.positive_int, metavar="J", help="keep to EasyEnsemble's list J")
    add("--patch", metavar="NAME", help="train on this part of each face, such as eyes")
    add("--images-per-person", type=cli.positive_int, metavar="K", help="in a triplet batch")

    add = parser.add_argument_group("identity losses").add_argument
    add("--center-weight", type=cli.positive_float, metavar="W", help="adds center loss")
    add("--margin", type=cli.positive_float, metavar="M")
    add("--logit-scale", type=cli.positive_float, metavar="S")
    add("--sample-rate", type=cli.fraction, metavar="R", help="Partial FC's share of the classes")
    add("--verification", choices=VERIFICATION_LOSSES, help="DeepID2's loss on pairs (l2)")
    add("--verification-weight", type=cli.weight, metavar="W", help="its lambda (0.05)")

    add = parser.add_argument_group("multitask, pose_directed and gender").add_argument
    many = functools.partial(add, nargs="+", default=[])
    add("--labels", type=Path, metavar="CSV", help="the table, if it is not --data itself")
    many("--tasks", metavar="COLUMN", help="pose_directed routes by the first")
    many("--bins", type=_bins, metavar="COLUMN=A,B", help="cut numbers into classes")
    many("--mirror", type=_rule, metavar="COLUMN=RULE", help="same, reverse, negate or A:B,C:D")
    add("--weighting", choices=WEIGHTINGS, help="of the tasks (dynamic)")
    add("--side-weight", type=cli.positive_float, metavar="W", help="of all side tasks together")
    many("--pose-groups", metavar="A,B", help="the classes of each group")

    add = parser.add_argument_group("keypoints").add_argument
    add("--points", nargs="+", default=[], metavar="NAME", help="default: all")
    add("--complete-only", action="store_true", help="leave out rows that lack one of them")
    add("--specialists", action="store_true", help="write DIR/GROUP for each group of points")
    flags = vars(parser.parse_args())

    from face_io.provenance.overlap import Overlaps
    from facecaffe.training.tailoring import Request, write_recipe

    overlaps = Overlaps(flags.pop("allow_overlap"))
    print(write_recipe(Request(**flags, overlaps=overlaps)))
