"""What a data layer gives beside each image, changed as the image was."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, Sequence

import numpy as np

from face_io.labels.points import Points
from face_io.labels.tasks import Task
from face_io.placing.jitter import Change


class Targets(Protocol):
    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Of each top after the images, for one image."""

    def of(self, index: int, change: Change) -> Sequence[np.ndarray]: ...


@dataclass(frozen=True)
class Classes:
    """The person, and then a class for each task."""

    columns: Sequence[np.ndarray]
    tasks: Sequence[Task]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [()] * len(self.columns)

    def of(self, index: int, change: Change) -> Sequence[np.ndarray]:
        person, *labels = (column[index] for column in self.columns)
        if change.mirrored:
            labels = [task.mirrored(label) for task, label in zip(self.tasks, labels)]
        return [person, *labels]


@dataclass(frozen=True)
class Keypoints:
    """x and y of each chosen point, with 0 for a missing one, and a mask that is 0 there."""

    values: np.ndarray
    points: Points
    chosen: list[int]
    size: tuple[int, int]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [(2 * len(self.chosen),)] * 2

    def of(self, index: int, change: Change) -> Sequence[np.ndarray]:
        # All are moved first, since a flip may make a chosen point out of another.
        values = change.move(self.values[index], self.points, self.size)[self.chosen].ravel()
        known = np.isfinite(values)
        return np.where(known, values, 0), known
