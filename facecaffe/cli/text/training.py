"""What the commands that train print."""

from __future__ import annotations

from facecaffe.training.driver.results import TrainingRun


def train(run: TrainingRun) -> None:
    """Nothing is left to print: a run logs as it goes, since a signal ends it with no result."""
