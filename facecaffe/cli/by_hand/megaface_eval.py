"""Score MegaFace: rank-k by the number of distractors, and TAR at a FAR of one in a million.

The figures are exact, and the distractors are streamed.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.verification_flags import add_fusion


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add(
        "--probes",
        type=Path,
        required=True,
        metavar="P.h5",
        help="features, with a folder per person",
    )
    add("--distractors", type=Path, required=True, metavar="D.h5")
    add_fusion(parser)
    add("--probe-list", type=Path, metavar="FILE", help="the devkit's facescrub_features_list.json")
    add(
        "--distractor-lists",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="the devkit's, one per size (default: random subsets)",
    )
    add("--probe-noise", type=Path, metavar="FILE", help="facescrub_noises.txt")
    add("--distractor-noise", type=Path, metavar="FILE", help="megaface_noises.txt")
    add("--max-rank", type=cli.positive_int, default=100, metavar="K", help="of the CMC (100)")
    add(
        "--far",
        dest="fars",
        type=cli.fraction,
        nargs="+",
        default=[1e-6],
        metavar="RATE",
        help="(1e-6)",
    )
    add("--allow-mixed", action="store_true", help="accept two models, preprocessings or aligners")
    cli.add_allow_overlap(parser)
    cli.add_seed(parser)
    cli.add_result_files(parser)
    flags = vars(parser.parse_args())

    from face_eval.megaface.evaluation import MegaFace, as_text, without_curves
    from face_eval.result_files import ResultFiles
    from face_io.provenance.overlap import Overlaps

    overlaps = Overlaps(flags.pop("allow_overlap"))
    files = ResultFiles(flags.pop("json"), flags.pop("csv"), flags.pop("force"), overlaps)
    evaluation = MegaFace(**flags, overlaps=overlaps)
    results = evaluation.run()
    print(as_text(results), "", *evaluation.notes, *overlaps.lines(), sep="\n")
    content = {**results[-1], "by_size": results, "notes": evaluation.notes}
    files.write(overlaps.marked(content), without_curves(results))
