"""Run all of DeepID2: a net per patch, greedy selection, PCA, Joint Bayesian and an SVM.

The same command resumes. More patches, or other settings for the later steps, reuse the nets.
The published scale is --patches 200 --select 25 --pca 180 --groups 7.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.training.recipes.settings import NETS


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DB", help="aligned faces to train the nets on")
    add(
        "--fit-images",
        type=Path,
        required=True,
        metavar="ROOT",
        help="other people's, for the later steps",
    )
    add("--fit-list", type=Path, metavar="FILE", help="only these of them")
    add("--pairs", type=Path, required=True, metavar="FILE", help="to score")
    add("--images", type=Path, required=True, metavar="ROOT", help="the pairs' faces")
    add("--out", type=cli.output, required=True, metavar="DIR")
    add("--patches", nargs="+", default=["6"], metavar="N|NAME", help="a number, or names (6)")
    add(
        "--select",
        type=cli.positive_int,
        default=25,
        metavar="N",
        help="vectors in a group, at most (25)",
    )
    add("--pca", type=cli.positive_int, default=180, metavar="SIZE", help="(180)")
    add("--groups", type=cli.positive_int, default=7, metavar="N", help="at most (7)")
    add("--net", choices=NETS, help="default: deepid2")
    add("--max-iter", type=cli.positive_int, metavar="N", help="for each net")
    add("--batch-size", type=cli.positive_int, metavar="N")
    cli.add_gpu(parser)
    cli.add_allow_overlap(parser)
    cli.add_seed(parser)
    cli.add_result_files(parser)
    flags = vars(parser.parse_args())

    from face_eval.result_files import ResultFiles
    from face_eval.verification import table
    from face_io.provenance.overlap import Overlaps
    from facecaffe.training.deepid2 import DeepId2, choose_patches
    from facecaffe.training.tailoring import Request

    flags["overlaps"] = Overlaps(flags.pop("allow_overlap"))
    files = ResultFiles(flags.pop("json"), flags.pop("csv"), flags["force"], flags["overlaps"])
    training = {
        name: flags.pop(name)
        for name in ("data", "out", "net", "max_iter", "batch_size", "seed", "force")
    }
    evaluation = DeepId2(
        Request("deepid2", **training), choose_patches(flags.pop("patches")), **flags
    ).run()
    print(table.as_text(evaluation))
    files.write(table.as_json(evaluation), table.as_records(evaluation))
