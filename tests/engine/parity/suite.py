"""A group of cases, with what stock Caffe gave for each."""

from __future__ import annotations

import functools
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from tests.engine.parity import archive
from tests.support import pycaffe
from tests.support.caffes import ENGINE, Caffe

OUTPUTS = Path(__file__).with_name("outputs")
REMEDY = "With stock Caffe installed, run `python -m tests.engine.parity.write`."


@dataclass
class Suite:
    """`function(*cases[name])` gives a case's output, and is run by either Caffe's Python.

    Random inputs must come from `np.random.RandomState`, whose numbers NumPy never changes.
    """

    name: str
    function: Callable[..., Any]
    cases: Mapping[str, Sequence[Any]]
    folder: Path = OUTPUTS

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}.xz"

    def on_engine(self, case: str) -> Any:
        """Run one case on the engine."""
        return self.function(*self.cases[case])

    def run_all(self, caffe: Caffe) -> dict[str, Any]:
        """Run every case on that Caffe."""
        return caffe.call(pycaffe.each, self.function, self.cases)

    def store(self, stock: Caffe) -> None:
        """Write the file of stock Caffe's outputs again."""
        entries = {
            case: {"checksum": self._checksum(case), "output": output}
            for case, output in self.run_all(stock).items()
        }
        archive.save(self.path, entries)

    def stored(self, case: str) -> Any:
        """Return stock Caffe's output. A case that is new or has changed since is a failure."""
        assert case in self.entries, f"{self.path.name} has no output for {case!r}. {REMEDY}"
        entry = self.entries[case]
        assert entry["checksum"] == self._checksum(case), f"{case!r} has changed. {REMEDY}"
        return entry["output"]

    @functools.cached_property
    def entries(self) -> dict[str, Any]:
        return archive.load(self.path)

    def _checksum(self, case: str) -> int:
        return zlib.crc32(archive.encode(self.cases[case]))


class CommandSuite(Suite):
    """Its function takes the Caffe as its first argument, and starts that Caffe's command."""

    def on_engine(self, case: str) -> Any:
        return self.function(ENGINE, *self.cases[case])

    def run_all(self, caffe: Caffe) -> dict[str, Any]:
        return {case: self.function(caffe, *arguments) for case, arguments in self.cases.items()}
