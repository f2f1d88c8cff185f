"""Predict gender, pose or any other class that a net has learned, for photos.

Given a table of labels in place of the photos, it reports accuracy and a confusion matrix.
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
    add("photos", type=Path, nargs="+", metavar="PHOTO", help="photos, folders, or one table")
    add("--root", type=Path, help="where the table's paths start (default: its own folder)")
    add("--mtcnn", type=Path, metavar="DIR", help="find and align the faces with these models")
    add(
        "--size", type=cli.image_size, metavar="HxW", help="what the training faces were aligned to"
    )
    add_model_arguments(parser, required=True, features=False)
    cli.add_allow_overlap(parser)
    cli.add_result_files(parser)
    flags = parser.parse_args()

    from tabulate import tabulate

    from face_eval.result_files import ResultFiles
    from face_io.lists.label_table import LabelTable
    from face_io.lists.list_files import image_files
    from face_io.provenance.overlap import Overlaps
    from facecaffe.recognition.prediction import classes
    from facecaffe.recognition.runner import FeatureModel

    overlaps = Overlaps(flags.allow_overlap)
    results = ResultFiles(flags.json, flags.csv, flags.force, overlaps)
    first = flags.photos[0]
    root = flags.root or first.parent
    is_table = len(flags.photos) == 1 and first.suffix.lower() in (".csv", ".tsv", ".txt")
    table = LabelTable(first) if is_table else None
    files = [root / path for path in table.paths] if table else image_files(flags.photos)
    classifier = classes.Classifier(
        FeatureModel(ModelChoice.from_arguments(flags)), flags.mtcnn, flags.size
    )
    if table:
        classes.check_table(overlaps, flags.weights, classifier.tasks, table, root)
    kept, found = classifier.probabilities(files)
    records = classifier.records([table.paths[n] if table else str(files[n]) for n in kept], found)
    scores = classes.scores(classifier.tasks, table, kept, found) if table else []
    print("\n\n".join(map(classes.as_text, scores)) or tabulate(records, "keys", floatfmt=".3f"))
    cli.print_lines(classifier.reader.problem_lines() + overlaps.lines())
    results.write(overlaps.marked({"results": scores, "predictions": records}), records)
