"""Score face verification on a pairs file by LFW's ten-fold protocol.

Give feature files, or a model and the images. Each fold's mean, PCA, threshold and, with
`--pca auto`, PCA size are fitted on the other folds.
"""

from __future__ import annotations

import argparse
from pathlib import Path

if not __package__:
    import _checkout  # noqa: F401

from face_eval.fusion import FUSIONS
from face_io import cli
from face_io.models.arguments import ModelChoice, add_model_arguments


def pca_setting(text: str) -> int | str:
    return text if text in ("none", "auto") else cli.positive_int(text)


def parse_arguments() -> argparse.Namespace:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--pairs", type=Path, required=True, metavar="FILE", help="such as LFW's pairs.txt")
    add("--features", type=Path, nargs="+", default=[], metavar="F.h5", help="one for each model")
    add_model_arguments(parser, required=False)
    fusions = [*FUSIONS, "all"]
    add(
        "--fusion",
        nargs="+",
        choices=fusions,
        default=[],
        metavar="NAME",
        help=f"any of {', '.join(fusions)} (default: concat)",
    )
    add(
        "--pca",
        nargs="+",
        type=pca_setting,
        default=["auto"],
        metavar="SIZE",
        help="sizes, none, or auto (the default)",
    )
    add("--show-folds", action="store_true", help="print each fold's accuracy too")
    add("--json", type=Path, metavar="OUT", help="also write the results as JSON")
    cli.add_force(parser)
    arguments = parser.parse_args()
    model_parts = [arguments.model, arguments.weights, arguments.images]
    if not (all(model_parts) or (arguments.features and not any(model_parts))):
        parser.error("give --features, or all of --model, --weights and --images")
    arguments.fusion = list(FUSIONS) if "all" in arguments.fusion else arguments.fusion
    return arguments


@cli.command
def main() -> None:
    arguments = parse_arguments()

    from face_eval.lfw import VerificationTable
    from face_eval.pairs import read_pairs
    from face_io.features import read_features
    from face_io.outputs import check_free, staged

    if arguments.json:
        check_free(arguments.json, arguments.force)
    table = VerificationTable(read_pairs(arguments.pairs))
    for path in arguments.features:
        table.add(str(path), read_features(path), arguments.fusion, arguments.pca)
    if arguments.model:
        from face_eval.extraction import extract_for_pairs

        choice = ModelChoice.from_arguments(arguments)
        features, notes = extract_for_pairs(choice, arguments.images, table.pairs)
        table.notes += notes
        table.add(arguments.weights.name, features, arguments.fusion, arguments.pca)
    print(table.text(arguments.show_folds))
    if arguments.json:
        with staged(arguments.json, arguments.force) as new:
            new.write_text(table.json())


if __name__ == "__main__":
    main()
