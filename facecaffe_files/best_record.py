"""PREFIX_best.json: how good the best weights of a run are, so that it can be resumed."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from pathlib import Path

from facecaffe_files import versioned
from facecaffe_files.versioned import BadFile

FORMAT_VERSION = 1

# The types that JSON may give each field. They are compared exactly, so that `true` is no number.
_FIELD_TYPES: dict[str, list[type]] = {
    "iteration": [int],
    "score": [int, float],
    "measure": [str, type(None)],
}


@dataclass(frozen=True)
class BestRecord:
    """The iteration at which a run scored best so far, and that score. Higher is better.

    `measure` names what was scored. It is None in files from the first release.
    """

    iteration: int
    score: float
    measure: str | None = None

    def text(self) -> str:
        """Return the content of the file."""
        return versioned.dumps(asdict(self), FORMAT_VERSION)


def read(path: Path) -> BestRecord:
    """Read a record. Raises BadFile if it is damaged or comes from a newer release."""
    fields = versioned.loads(path.read_bytes(), FORMAT_VERSION, str(path))
    for name, allowed in _FIELD_TYPES.items():
        if type(fields.get(name)) not in allowed:
            raise BadFile(f"{path} is damaged (its {name} is {fields.get(name)!r})")
    if not math.isfinite(fields["score"]):
        raise BadFile(f"{path} is damaged (its score is {fields['score']})")
    return BestRecord(fields["iteration"], fields["score"], fields.get("measure"))
