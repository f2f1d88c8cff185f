"""Build a shuffled h5 file from a folder per person, or from a list file.

It holds `data` (N x C x H x W, uint8, BGR), `label` and `paths`. Beside it go OUT.h5.txt (the
`source` for an HDF5Data layer), OUT.h5.names.txt, OUT.h5.mean.binaryproto and OUT.h5.skipped.txt.
"""

from __future__ import annotations

if not __package__:
    import _checkout  # noqa: F401

from data_prep.building.arguments import add_build_arguments, parse_build_settings
from face_io import cli


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add_build_arguments(parser, "OUT.h5")
    settings = parse_build_settings(parser)

    from data_prep.building.build import build
    from face_io.datasets.h5_faces import H5Writer

    print(build(settings, H5Writer))


if __name__ == "__main__":
    main()
