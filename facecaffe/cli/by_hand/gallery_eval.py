"""Score identification of probes against a gallery, overall and by pose or another label."""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.verification_flags import add_scoring


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add(
        "--features", type=Path, required=True, metavar="F.h5", help="of the gallery and the probes"
    )
    protocol = parser.add_mutually_exclusive_group(required=True).add_argument
    protocol("--gallery", type=Path, metavar="LIST", help="the enrolled images")
    protocol("--multi-pie", action="store_true", help="its usual protocol, from the file names")
    add("--probes", type=Path, metavar="LIST", help="default: all other images")
    add(
        "--labels",
        type=Path,
        metavar="CSV",
        help="a table with `path`, and perhaps `person`",
    )
    add("--by", metavar="COLUMN", help="of --labels, such as pose")
    add("--max-rank", type=cli.positive_int, default=100, metavar="K", help="of the CMC (100)")
    add_scoring(parser)
    cli.add_result_files(parser)
    flags = parser.parse_args()
    if (flags.by and not flags.labels) or (flags.multi_pie and (flags.probes or flags.labels)):
        parser.error("--by needs --labels, and --multi-pie takes neither those nor --probes")

    from face_eval.matcher import check_protocol, scoring_for
    from face_eval.protocols import gallery
    from face_eval.result_files import ResultFiles
    from face_io.features import read_features
    from face_io.provenance.overlap import Overlaps

    overlaps = Overlaps(flags.allow_overlap)
    files = ResultFiles(flags.json, flags.csv, flags.force, overlaps)
    stored = read_features(flags.features)
    if flags.multi_pie:
        chosen = gallery.multi_pie(stored.paths, stored.name)
    else:
        chosen = gallery.from_lists(stored, flags.gallery, flags.probes, flags.labels, flags.by)
    # A gallery of one's own may well hold the people who were trained on. Multi-PIE's may not.
    unseen = chosen.people[chosen.probes].tolist() if flags.multi_pie else []
    check_protocol(overlaps, stored.take(chosen.probes), flags.fitted, unseen)
    overlaps.add(gallery.enrolled_copies(stored, chosen), "Leave those copies out")
    result = gallery.identify_all(
        chosen, *scoring_for(stored, flags.fitted, flags.fusion, flags.scorer), flags.max_rank
    )
    print(gallery.as_text(result), *overlaps.lines(), sep="\n")
    files.write(overlaps.marked(result), result["groups"])
