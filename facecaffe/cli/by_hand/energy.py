"""Plot how much each task's classifier uses each dimension of the feature.

With --pairs it adds verification accuracy against the number of dimensions kept.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.model_flags import add_model_arguments
from facecaffe.recognition.choice import ModelChoice


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--out", type=cli.output, required=True, metavar="OUT.png", help="PNG, SVG or PDF")
    add("--heads", nargs="+", metavar="LAYER", help="identity first (default: the recipe's own)")
    add("--pairs", type=Path, metavar="FILE", help="with --images")
    add("--keep", type=cli.positive_int, nargs="+", metavar="N", help="default: each tenth")
    add_model_arguments(parser, required=False)
    cli.add_allow_overlap(parser)
    cli.add_result_files(parser)
    flags = parser.parse_args()
    if not (flags.model and flags.weights) or bool(flags.pairs) != bool(flags.images):
        parser.error("give --model and --weights; --pairs and --images go together")

    from tabulate import tabulate

    from face_eval import energy
    from face_eval.result_files import ResultFiles
    from face_eval.verification.pairs import read_pairs
    from face_io.provenance.overlap import Overlaps
    from face_io.writing.figures import save_figure
    from face_io.writing.staging import check_free
    from facecaffe.recognition.extraction import extract_for_pairs
    from facecaffe.recognition.runner import FeatureModel

    overlaps = Overlaps(flags.allow_overlap)
    files = ResultFiles(flags.json, flags.csv, flags.force, overlaps)
    choice = ModelChoice.from_arguments(flags)
    check_free(flags.out, flags.force)
    heads, records = FeatureModel(choice).heads(flags.heads), []
    if flags.pairs:
        pairs = read_pairs(flags.pairs)
        features, _ = extract_for_pairs(choice, flags.images, [pairs])
        identity = next(iter(heads.values()))
        records = list(energy.accuracies(features, pairs, identity, flags.keep, overlaps))
        print(tabulate(records, "keys", floatfmt=".4f"), *overlaps.lines(), sep="\n")
    save_figure(energy.draw(heads, records), flags.out, flags.force)
    found = {name: values.tolist() for name, values in energy.energies(heads).items()}
    by_dimension = [dict(zip(found, row)) for row in zip(*found.values())]
    files.write(overlaps.marked({"energy": found, "results": records}), records or by_dimension)
    print(f"{flags.out}: the energy of {', '.join(heads)}")
