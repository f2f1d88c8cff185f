"""Lets a command run from a checkout with no install and no PYTHONPATH."""

import os
import sys


def run(command: str) -> None:
    """Run the command of that name on this process's arguments."""
    root = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    sys.path.insert(0, root)
    sys.path.append(os.path.join(root, "engine"))  # Last: an installed Caffe stays in charge.

    from facecaffe.cli.main import run_command

    run_command(command, sys.argv[1:], program=os.path.basename(sys.argv[0]))
