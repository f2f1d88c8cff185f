"""Predict keypoints, with their RMSE in pixels where the source has labels.

SOURCE is a Kaggle CSV, an h5 file from build_h5, a table of landmarks, or a folder of images that
are framed like the training images.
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
    add("source", type=Path, metavar="SOURCE")
    add("--root", type=Path, help="where a table's paths start (default: its own folder)")
    add("--specialists", type=Path, metavar="DIR", help="each replaces its own points")
    add("--no-flip", dest="flip", action="store_false", help="do not average with the mirror image")
    add("--picture", type=cli.output, metavar="OUT.png", help="the first faces, with their points")
    add("--lookup", type=Path, metavar="CSV", help="Kaggle's IdLookupTable.csv")
    add("--submission", type=cli.output, metavar="OUT.csv", help="the file for Kaggle")
    add_model_arguments(parser, required=True, features=False)
    cli.add_allow_overlap(parser)
    cli.add_result_files(parser)
    flags = parser.parse_args()
    if bool(flags.lookup) != bool(flags.submission):
        parser.error("--lookup and --submission go together")

    from face_eval.result_files import ResultFiles, write_table
    from face_io.datasets.keypoint_sources import open_keypoints
    from face_io.provenance.overlap import Overlaps
    from face_io.writing.staging import check_free
    from facecaffe.recognition.prediction import kaggle, keypoints

    overlaps = Overlaps(flags.allow_overlap)
    files = ResultFiles(flags.json, flags.csv, flags.force, overlaps)
    general = ModelChoice.from_arguments(flags)
    for path in filter(None, [flags.picture, flags.submission]):
        check_free(path, flags.force)
    others = keypoints.specialist_choices(general, flags.specialists) if flags.specialists else []
    nets = [keypoints.KeypointNet(choice, flags.flip) for choice in [general, *others]]
    source = open_keypoints(flags.source, flags.root)
    keypoints.check_source(overlaps, source, nets)
    found = keypoints.predict(source, nets)
    cli.print_lines(f"Specialist: {choice.weights}" for choice in others)
    print(found, *overlaps.lines(), sep="\n")
    files.write(overlaps.marked({"images": len(found.rows), "rmse": found.rmse()}), found.records())
    if flags.submission:
        rows = kaggle.submission_rows(
            flags.lookup, found.paths, found.points, found.pixels, found.sizes
        )
        write_table(flags.submission, rows, flags.force)
    if flags.picture:
        from face_io.writing.figures import save_figure
        from facecaffe.training.contact_sheet import draw_sheet, tiles_of_predictions

        save_figure(draw_sheet(list(tiles_of_predictions(found, 32))), flags.picture, flags.force)
