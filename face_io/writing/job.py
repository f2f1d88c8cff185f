"""When a run is the same job as an earlier one, and so may take up its work.

It is if it has the same settings and its inputs are unchanged. A single output follows from all of
its inputs, so a Job covers both. An OutputFolder compares the settings, and each file's own inputs.
"""

from __future__ import annotations

import dataclasses
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, Sequence

from face_io.digests import origin_of, stamp


def recorded_form(settings: object) -> Any:
    """Settings as they are stored and compared, in the types of JSON.

    So a list is a tuple, a Path is its text, and NumPy's numbers are Python's: a job that a command
    began is the same when Python goes on with it.
    """
    return json.loads(json.dumps(settings, default=_in_json_types))


def _in_json_types(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    return repr(value)


@dataclasses.dataclass(frozen=True)
class Job:
    """What a long job's output follows from: its settings, its images and any other files."""

    settings: object
    root: Path
    paths: Sequence[str]  # Of the images, from the root.
    other_inputs: Sequence[Path] = ()

    @cached_property
    def key(self) -> str:
        """A word that is the same only for the same job."""
        settings = json.dumps(recorded_form(self.settings), sort_keys=True)
        others = [stamp(path) for path in self.other_inputs]
        return origin_of(self.root, self.paths, settings, others)
