"""What a data layer gives beside each image, changed as the image was."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, Sequence

import numpy as np

from face_io.labels.points import Points
from face_io.labels.tasks import Task
from face_io.placing.jitter import Change


class Targets(Protocol):
    """The values of the tops that follow the images."""

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shape of each of those tops, without its batch axis."""

    def of(self, index: int, change: Change) -> Sequence[np.ndarray]:
        """Their values for image `index`, once `change` has been made to it."""


@dataclass(frozen=True)
class ClassTargets:
    """The person, and then a class for each task. Each array has a value for every image."""

    people: np.ndarray
    tasks: Sequence[Task]
    task_labels: Sequence[np.ndarray]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [()] * (1 + len(self.tasks))

    def of(self, index: int, change: Change) -> Sequence[np.ndarray]:
        values = [self.people[index]]
        for task, labels in zip(self.tasks, self.task_labels):
            label = labels[index]
            values.append(task.mirrored(label) if change.mirrored else label)
        return values


@dataclass(frozen=True)
class KeypointTargets:
    """x and y of each chosen point, with 0 for a missing one, and a mask that is 0 there."""

    values: np.ndarray  # images x points x 2, with NaN for a missing point
    points: Points
    chosen: list[int]
    size: tuple[int, int]  # The images' height and width.

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        shape = (2 * len(self.chosen),)
        return [shape, shape]

    def of(self, index: int, change: Change) -> Sequence[np.ndarray]:
        # All are moved first, since a flip may make a chosen point out of another.
        moved = change.move(self.values[index], self.points, self.size)
        values = moved[self.chosen].ravel()
        known = np.isfinite(values)
        return np.where(known, values, 0), known
