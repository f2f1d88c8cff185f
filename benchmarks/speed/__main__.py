"""Time each feature beside its peers, interleaved in one run, with each one's peak memory."""

from __future__ import annotations

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.speed.race import Race

GROUPS = (
    *("training", "classes", "small_nets", "extraction", "building", "alignment", "start"),
    *("scaling", "triplet", "pca_sweep", "megaface", "lists", "interfaces", "photos", "gpu"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"default: {', '.join(GROUPS)}")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is their median (3)")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="the jobs with this in the title"
    )
    parser.add_argument("--gpu", type=int, metavar="ID", help="the GPU for the group gpu")
    flags = parser.parse_args()
    unknown = set(flags.groups).difference(GROUPS)
    if unknown:
        parser.error(f"there is no group {unknown.pop()}")
    for group in flags.groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            race = Race(Path(folder), flags.rounds, flags.only, flags.gpu)
            importlib.import_module(f"{__package__}.{group}").measure(race)


if __name__ == "__main__":
    main()
