"""Caffe's other programs. Each is a function of its own name, which takes its command line.

Only extract_features and classify import PyTorch.
"""

from __future__ import annotations

import importlib
import signal
import sys

MODULES = {
    "convert_imageset": "imageset",
    "compute_image_mean": "mean",
    "extract_features": "features",
    "upgrade_net_proto_text": "upgrades",
    "upgrade_net_proto_binary": "upgrades",
    "upgrade_solver_proto_text": "upgrades",
    "convert_mnist_data": "tutorial_sets",
    "convert_cifar_data": "tutorial_sets",
    "draw_net": "drawing",
    "classify": "classifying",
    "log_to_seconds": "logs",
    "log_to_csv": "logs",
    "log_to_tables": "logs",
    "plot_training_log": "logs",
    "make_root": "root",
}


def run(name: str, words: list[str]) -> None:
    """Run the program of that name."""
    # An orderly exit deletes what is half written.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    module = importlib.import_module(f"{__name__}.{MODULES[name]}")
    getattr(module, name)(words)
