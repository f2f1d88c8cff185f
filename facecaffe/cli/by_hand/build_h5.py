"""Build a shuffled h5 file of faces for recognition, or of faces with keypoints.

From a folder per person, or a --list, it holds `data` (N x C x H x W, uint8, BGR), `label` and
`paths`. Beside it go OUT.h5.txt (the `source` for an HDF5Data layer), OUT.h5.names.txt,
OUT.h5.mean.binaryproto and OUT.h5.skipped.txt.

From Kaggle's training.csv or a table of landmarks in place of ROOT, or with --landmarks, `data`
holds scaled pixels and `label` the points, from -1 to 1.
"""

from __future__ import annotations

from pathlib import Path

from data_prep.building.settings import PIXEL_RANGES
from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.build_flags import add_build_arguments, parse_build_settings


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add_build_arguments(parser, "OUT.h5")
    add = parser.add_argument_group("keypoints").add_argument
    add("--landmarks", type=Path, metavar="FILE", help="the points of the images under ROOT")
    add("--pixels", choices=PIXEL_RANGES, help="their range (0:1); write --pixels=-1:1")
    settings = parse_build_settings(parser)

    from data_prep.building.build import build
    from data_prep.building.keypoints import build_keypoints
    from face_io.datasets.h5_faces import H5Writer

    has_points = settings.landmarks or settings.root.is_file()
    print(build_keypoints(settings) if has_points else build(settings, H5Writer))
