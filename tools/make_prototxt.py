"""Write the solver, train_val and deploy prototxts of a recipe, fitted to your data.

The class count and image size come from the data. Snapshots will go into DIR too.
"""

from __future__ import annotations

from pathlib import Path

if not __package__:
    import _checkout  # noqa: F401

from face_io import cli
from face_train.recipes.settings import NETS, RECIPES, VERIFICATION_LOSSES


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("recipe", choices=RECIPES)
    add("--data", type=Path, required=True, metavar="DB", help="an LMDB, h5 file, list or folder")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--val", type=Path, metavar="DB", help="validation data: adds a TEST net with accuracy")
    add("--root", type=Path, help="where a list file's paths start (default: its own folder)")
    add("--net", choices=NETS, help="default: resnet, or deepid2 for that recipe. small suits CPUs")
    add("--max-iter", type=cli.positive_int, metavar="N", help="the rate's drops move with it")
    add("--batch-size", type=cli.positive_int, metavar="N", help="a smaller one lowers the rate")
    add("--lr", type=cli.positive_float, metavar="RATE", help="the first learning rate")
    add("--dropout", type=cli.fraction, metavar="RATIO", help="on the feature (default: none)")
    add("--jitter", action="store_const", const=True, help="the default for the small net")
    add("--no-jitter", dest="jitter", action="store_const", const=False, help="flip only")
    add("--balance", type=cli.count_range, metavar="N[-M]", help="images per person in each epoch")
    add("--member", type=cli.positive_int, metavar="J", help="keep to EasyEnsemble's list J")
    add("--patch", metavar="NAME", help="train on this part of each face, such as eyes")
    add("--feature-size", type=cli.positive_int, metavar="N", help="default: the net's own")
    add("--images-per-person", type=cli.positive_int, metavar="K", help="in a triplet batch")
    add(
        "--center-weight",
        type=cli.positive_float,
        metavar="W",
        help="adds center loss to any classifier",
    )
    add("--margin", type=cli.positive_float, metavar="M")
    add("--logit-scale", type=cli.positive_float, metavar="S")
    add(
        "--sample-rate",
        type=cli.fraction,
        metavar="R",
        help="Partial FC: the share of classes in a step",
    )
    add("--verification", choices=VERIFICATION_LOSSES, help="DeepID2's loss on pairs (l2)")
    add("--verification-weight", type=cli.weight, metavar="W", help="its lambda (0.05)")
    add("--finetune", type=Path, metavar="W", help="start from this caffemodel, with new people")
    cli.add_seed(parser)
    cli.add_force(parser)
    arguments = parser.parse_args()

    from face_train.recipes.tailoring import Request, write_recipe

    print(write_recipe(Request(**vars(arguments))))


if __name__ == "__main__":
    main()
