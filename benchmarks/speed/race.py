"""Running contenders in turn, and showing the result."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Callable, Mapping

from tabulate import tabulate

from benchmarks.commands import CHECKOUT, Finished, real_data, run
from face_io.lists.list_files import images_under

PEERS = CHECKOUT / ".peers/bin"
Contender = Callable[[Path], Finished]  # It is given a fresh name to write to.


def peer(program: str, *arguments: object) -> Finished:
    return run(PEERS, "python", "-m", f"benchmarks.peers.{program}", *arguments)


@dataclass(frozen=True)
class Race:
    folder: Path
    rounds: int
    only: str = ""
    gpu: int | None = None

    def wants(self, title: str) -> bool:
        return self.only.lower() in title.lower()

    def run(
        self, title: str, ours: Mapping[str, Contender], peers: Mapping[str, Contender]
    ) -> None:
        if not self.wants(title):
            return
        runs = self._in_turn({**peers, **ours})
        seconds = {name: median(one.seconds for one in done) for name, done in runs.items()}
        rows = []
        for name, done in runs.items():
            megabytes = max(one.megabytes for one in done)
            row = [name, f"{seconds[name]:.4g}", f"{megabytes:,.0f}"]
            if name in ours:
                row += [f"{seconds[other] / seconds[name]:.2f}" for other in peers]
            rows.append(row)
        titles = [title, "seconds", "peak MB", *(f"x {name}" for name in peers)]
        print(tabulate(rows, titles, disable_numparse=True), end="\n\n", flush=True)

    def _in_turn(self, contenders: Mapping[str, Contender]) -> dict[str, list[Finished]]:
        """Each round runs everyone once, so that a slow spell of the machine hits all alike."""
        scratch = self.folder / "scratch"
        runs: dict[str, list[Finished]] = {name: [] for name in contenders}
        for _ in range(self.rounds):
            for name, contender in contenders.items():
                scratch.mkdir()
                runs[name].append(contender(scratch / "out"))
                shutil.rmtree(scratch)
        return runs

    def lfw_faces(self, count: int, kind: str = "aligned") -> Path:
        """A folder with links to that many of LFW's images, repeated if need be."""
        folder = self.folder / f"{kind}{count}"
        if folder.exists():
            return folder
        root = real_data() / "lfw" / kind
        paths = images_under(root)[0]
        for number in range(count):
            person, name = paths[number % len(paths)].split("/")
            (folder / person).mkdir(parents=True, exist_ok=True)
            (folder / person / f"{number}_{name}").symlink_to(root / person / name)
        return folder
