"""Write the features of every image under a folder, and of its mirror image, to an h5 file.

If it is stopped, the same command resumes.
"""

from __future__ import annotations

from pathlib import Path

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.model_flags import add_model_arguments
from facecaffe.recognition.choice import ModelChoice


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add_model_arguments(parser, required=True)
    parser.add_argument("--out", type=cli.output, required=True, metavar="F.h5")
    parser.add_argument(
        "--list", type=Path, metavar="FILE", help="only its images; any labels are kept"
    )
    cli.add_sharing(parser, "one for each core, on a large job")
    cli.add_force(parser)
    flags = parser.parse_args()

    from facecaffe.recognition.feature_job import extract_to_file

    places = flags.images, flags.out, flags.list
    choice = ModelChoice.from_arguments(flags)
    print(extract_to_file(choice, *places, flags.shard, flags.workers, flags.force))
