"""Write the features of every image under a folder, and of its mirror image, to an h5 file."""

from __future__ import annotations

from pathlib import Path

if not __package__:
    import _checkout  # noqa: F401

from face_io import cli
from face_io.models.arguments import ModelChoice, add_model_arguments


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add_model_arguments(parser, required=True)
    parser.add_argument("--out", type=Path, required=True, metavar="F.h5")
    parser.add_argument(
        "--list", type=Path, metavar="FILE", help="only its images; any labels are kept"
    )
    cli.add_force(parser)
    arguments = parser.parse_args()

    from face_eval.extraction import Extraction
    from face_io.features import write_features
    from face_io.image_folder import aligner_of
    from face_io.models.runner import FeatureModel
    from face_io.text.listing import images_under

    paths, others = images_under(arguments.images, arguments.list)
    model = FeatureModel(ModelChoice.from_arguments(arguments))
    extraction = Extraction(model, arguments.images, paths, strict=False, listed=arguments.list)
    provenance = {**model.provenance(), "aligner": aligner_of(arguments.images)}
    count, size = write_features(arguments.out, extraction, provenance, arguments.force)
    print(*extraction.notes(), sep="\n")
    if others:
        print(f"{others:,} files passed over: not images")
    print(f"{arguments.out}: {size}-d features of {count:,} images and their mirror images")


if __name__ == "__main__":
    main()
