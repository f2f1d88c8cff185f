"""Build a shuffled LMDB from a folder per person, or from a list file.

People are labelled from 0. The folder DB also gets names.txt (line n names label n, from 0),
mean.binaryproto and skipped.txt (the unreadable images).
"""

from __future__ import annotations

from facecaffe.cli.by_hand import cli
from facecaffe.cli.by_hand.build_flags import add_build_arguments, parse_build_settings


@cli.command
def main() -> None:
    parser = cli.new_parser(__doc__)
    add_build_arguments(parser, "DB")
    parser.add_argument("--encoded", action="store_true", help="store JPEG or PNG, not raw pixels")
    settings = parse_build_settings(parser)

    from data_prep.building.build import build
    from face_io.datasets.lmdb_faces import LmdbWriter

    print(build(settings, LmdbWriter))
