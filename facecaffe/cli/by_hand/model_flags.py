"""The flags of every tool that runs a model."""

from __future__ import annotations

import argparse
from pathlib import Path

from facecaffe.cli.by_hand import cli


def add_model_arguments(
    parser: argparse.ArgumentParser, required: bool, features: bool = True
) -> None:
    """Without `features`, it leaves out what only our own recipes' deploy files can say."""
    group = parser.add_argument_group(
        "the model",
        "Nets made by make_prototxt carry their preprocessing. For others, the default is BGR, "
        "(x - 127.5) / 128."
        if features
        else None,
    )
    add = group.add_argument
    add("--model", type=Path, required=required, help="the deploy prototxt")
    add("--weights", type=Path, required=required, help="the caffemodel")
    if features:
        add(
            "--images",
            type=Path,
            required=required,
            metavar="ROOT",
            help="a folder of aligned faces",
        )
        add("--blob", help="the feature blob (default: the net's output)")
        add("--rgb", action="store_const", const=True, help="feed RGB in place of BGR")
        add(
            "--mean",
            type=cli.numbers,
            metavar="M",
            help="subtracted from pixels: one value, or a,b,c",
        )
        add(
            "--scale", type=cli.positive_float, metavar="S", help="multiplies pixels after the mean"
        )
        add("--patch", metavar="NAME", help="feed this part of each face, such as eyes")
    cli.add_precision(group)
    cli.add_gpu(group)
    add("--batch-size", type=cli.positive_int, metavar="N", help="default: 8, or 128 on a GPU")
