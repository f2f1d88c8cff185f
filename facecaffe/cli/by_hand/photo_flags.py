"""The flags that verify, identify and cluster share."""

from __future__ import annotations

import argparse
from pathlib import Path

from facecaffe.cli.by_hand import cli


def add_photo_arguments(parser: argparse.ArgumentParser, far: float, far_help: str) -> None:
    add = parser.add_argument
    add(
        "--fitted",
        type=Path,
        required=True,
        metavar="S.h5",
        help="the scorer that fit_scorer saved",
    )
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("--mtcnn", type=Path, metavar="DIR", help="find and align the faces with these models")
    source("--aligned", action="store_true", help="the images are aligned faces already")
    add("--far", type=cli.fraction, default=far, metavar="RATE", help=f"{far_help} ({far:g})")
    add("--model", type=Path, help="the deploy prototxt, if it is no longer where it was")
    add("--weights", type=Path, help="the caffemodel, likewise")
    cli.add_gpu(parser)
    cli.add_result_files(parser)
