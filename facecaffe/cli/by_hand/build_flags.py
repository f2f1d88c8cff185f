"""The flags that build_lmdb and build_h5 share."""

from __future__ import annotations

import argparse
from pathlib import Path

from data_prep.building.settings import BuildSettings
from facecaffe.cli.by_hand import cli


def add_build_arguments(parser: argparse.ArgumentParser, output: str) -> None:
    add = parser.add_argument
    add(
        "root", type=Path, metavar="ROOT", help="a folder per person, or where --list's paths start"
    )
    add("output", type=cli.output, metavar=output, help="the training set to write")
    add(
        "--list",
        type=Path,
        metavar="FILE",
        help="lines of `path label`, of paths, or a label table",
    )
    add("--resize", type=cli.image_size, metavar="HxW", help="needed if the sizes differ")
    add("--gray", action="store_true", help="store one channel")
    add(
        "--val",
        type=cli.output,
        metavar=output,
        help="also write a validation set, of the same people",
    )
    add("--val-fraction", type=cli.fraction, metavar="F", help="its share of the images (0.05)")
    add("--val-list", type=Path, metavar="FILE", help="its images, in place of a random share")
    add("--no-shuffle", dest="shuffle", action="store_false", help="keep the listed order")
    cli.add_allow_overlap(parser)
    cli.add_seed(parser)
    cli.add_force(parser)


def parse_build_settings(parser: argparse.ArgumentParser) -> BuildSettings:
    arguments = parser.parse_args()
    if (arguments.val_fraction or arguments.val_list) and not arguments.val:
        parser.error("--val-fraction and --val-list need --val, the name of the validation set")
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    return BuildSettings(**given)
