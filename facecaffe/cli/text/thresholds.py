"""The line on a threshold, which every command that uses one prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from face_eval.metrics.roc import percent

if TYPE_CHECKING:
    from face_eval.matcher import OperatingPoint


def print_threshold(point: OperatingPoint) -> None:
    people = "people the model was trained on" if point.on_trained_people else "held-out people"
    print(
        f"Threshold {point.threshold:.3f}: on {people} it accepted {percent(point.tar)}% of true "
        f"pairs, and at most {point.far:.2g} of the others"
    )
