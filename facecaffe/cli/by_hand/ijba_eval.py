"""Score IJB-A's 1:1 and 1:N protocols, over all the splits that are there."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.verification_flags import add_scoring


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add(
        "--protocol",
        type=Path,
        required=True,
        metavar="DIR",
        help="holds IJB-A_11_sets, IJB-A_1N_sets or both",
    )
    add("--features", type=Path, required=True, metavar="F.h5", help="with paths SUBJECT_ID/FILE")
    add_scoring(parser)
    cli.add_result_files(parser)
    flags = parser.parse_args()

    from face_eval.matcher import check_protocol, scoring_for
    from face_eval.protocols import ijba
    from face_eval.result_files import ResultFiles
    from face_io.features import read_features
    from face_io.provenance.overlap import Overlaps

    overlaps = Overlaps(flags.allow_overlap)
    files = ResultFiles(flags.json, flags.csv, flags.force, overlaps)
    stored = read_features(flags.features)
    scored = stored.take(ijba.scored_rows(flags.protocol, stored.paths, stored.name))
    check_protocol(overlaps, scored, flags.fitted)
    features, scorer = scoring_for(stored, flags.fitted, flags.fusion, flags.scorer)
    splits = list(ijba.evaluate_ijba(flags.protocol, stored.paths, features, stored.name, scorer))
    if not splits:
        parser.error(f"{flags.protocol} has no verify_metadata_N.csv or search_gallery_N.csv")
    print(ijba.as_text(splits), *overlaps.lines(), sep="\n")
    results = ijba.summary(splits)
    files.write(overlaps.marked({"results": results, "splits": splits}), results)
