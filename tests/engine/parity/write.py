"""Writes the stored outputs again, from the stock Caffe in .stock-caffe or FACECAFFE_STOCK."""

import sys

from tests.engine.parity import (
    commands,
    corners,
    data,
    interface,
    layers,
    old_project,
    programs,
    random_nets,
    recurrent,
    solvers,
)
from tests.support.caffes import STOCK

SUITES = [layers.LAYERS, solvers.SOLVERS, data.DATA, interface.INTERFACE, commands.COMMANDS]
SUITES += [recurrent.RECURRENT, corners.CORNERS, random_nets.RANDOM_NETS]
SUITES += [programs.PROGRAMS, old_project.OLD_PROJECT]


def main() -> None:
    if not (STOCK.bin / "caffe").exists():
        sys.exit(f"There is no stock Caffe in {STOCK.bin.parent}. Run `make stock-caffe`.")
    for suite in SUITES:
        suite.store(STOCK)
        print(f"{suite.path}: {len(suite.cases)} cases, {suite.path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
