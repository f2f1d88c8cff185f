"""What train, deepid2 and contact_sheet print."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from facecaffe.training.contact_sheet import ContactSheet
    from facecaffe.training.deepid2.results import DeepId2System, PatchVector
    from facecaffe.training.driver.results import TrainingRun


def train(run: TrainingRun) -> None:
    """Nothing is left to print: a run logs as it goes, since a signal ends it with no result."""


def deepid2(system: DeepId2System) -> None:
    from facecaffe.cli.text.verification import lfw_eval  # train must not import face_eval.

    lfw_eval(replace(system.scores, notes=()))  # The system's notes include these.
    for number, group in enumerate(system.groups, 1):
        print(f"Group {number}: {', '.join(_name_of(vector) for vector in group)}")
    print_notes(system)


def _name_of(vector: PatchVector) -> str:
    return f"{vector.patch} mirrored" if vector.mirrored else vector.patch


def contact_sheet(sheet: ContactSheet) -> None:
    print(f"{sheet.path}: {sheet.images} images")
    print_notes(sheet)
