"""What demo and check_caffe print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from face_io.models.extras import whose_caffe
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from facecaffe.training.starting.demo import DemoRun
    from facecaffe.training.starting.self_check import CaffeInstallation


def demo(run: DemoRun) -> None:
    """The steps have logged themselves, and the last of them was lfw_eval."""
    # A check of Caffe must not depend on the evaluators' libraries.
    from facecaffe.cli.text.verification import lfw_eval

    lfw_eval(run.scores)
    if run.notes:
        print()
        print_notes(run)


def check_caffe(found: CaffeInstallation) -> None:
    print(f"Package: {found.package} ({whose_caffe(found.is_engine)})")
    print(f"Command: {found.command}")
    print("It runs our Python layers.")
    if found.gpu is not None:
        print(
            f"GPU {found.gpu} gives the CPU's values and gradients, to {found.gpu_difference:.1g}."
        )
