"""What a solver file asks for beyond Caffe's fields, to which stock Caffe allows no addition."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from typing import Any

from facecaffe_files import notes
from facecaffe_files.versioned import BadFile


@dataclass(frozen=True)
class SolverNote:
    """The content of a solver's `# facecaffe:` line.

    `final_momentum` is where the momentum goes over the run. `weights` is a model to fine-tune
    from; a relative path starts at the working directory.
    """

    final_momentum: float | None = None
    weights: str | None = None

    def text(self) -> str:
        """Return the line for the solver file, or an empty string if there is nothing to say."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return notes.write(given) if given else ""

    def starting_weights(self, solver: object) -> str | None:
        """Return the model to start from, for a run that is given neither weights nor a snapshot.

        Raises BadFile, naming the file `solver`, if that model is missing.
        """
        if self.weights and not os.path.isfile(self.weights):
            raise BadFile(
                f"{solver} fine-tunes from {self.weights}, which is missing. Run from the folder "
                "where that path starts, or give the file's new place as the weights."
            )
        return self.weights


def parse(text: str, path: object) -> SolverNote:
    """Return the note in a solver's text, which is empty if it has none. `path` is for messages."""
    fields = notes.parse(text, path) or {}
    damaged = f"{notes.place_in(path)} is damaged"
    for key in fields:
        if key not in ("final_momentum", "weights"):
            raise BadFile(f"{damaged} (its keys are final_momentum and weights, not {key!r})")
    note = SolverNote(**fields)
    final = note.final_momentum
    if final is not None and not (isinstance(final, (int, float)) and 0 <= final < 1):
        raise BadFile(f"{damaged} (final_momentum is {final!r}, not a number from 0 to below 1)")
    if note.weights is not None and not isinstance(note.weights, str):
        raise BadFile(f"{damaged} (weights is {note.weights!r}, not a file's name)")
    return note


class MomentumSchedule:
    """A momentum that goes evenly from the solver's to `final`, which it would reach at max_iter.

    It rises in stages, since on stock Caffe each change takes a new solver.
    """

    def __init__(self, param: Any, final: float, solver: object) -> None:
        """`param` is the SolverParameter of the file `solver`."""
        if param.type in ("AdaGrad", "RMSProp"):
            raise BadFile(f"{solver} uses {param.type}, which has no momentum to change")
        self._first: float = param.momentum
        self._final = final
        self._max_iter: int = max(1, param.max_iter)
        self._stage_length = max(1, min(1000, self._max_iter // 10))

    def at(self, iteration: int) -> float:
        """Return the momentum for that iteration."""
        stage_start = iteration - iteration % self._stage_length
        return self._first + (self._final - self._first) * stage_start / self._max_iter
