"""Compares the nets of a range of seeds with stock Caffe, and prints each that differs."""

import sys

import numpy as np

from tests.engine.random_nets import builder, running
from tests.support import pycaffe
from tests.support.caffes import STOCK
from tests.support.checks import assert_close


def _complaint(check, *arguments) -> str:
    try:
        check(*arguments)
    except AssertionError as error:
        return str(error)
    return ""


def main() -> None:
    first, stop = map(int, sys.argv[1:])
    cases = {seed: builder.draw(seed) for seed in range(first, stop)}
    stock_results = STOCK.call(pycaffe.each, running.run, cases)
    differing = []
    diverged = []
    warned = []
    warned_in_vain = []
    for seed, case in cases.items():
        if not np.isfinite(stock_results[seed]["backward"]["change in the saved model"]).all():
            diverged.append(seed)
            continue
        ours, has_warned = running.run_on_engine(*case)
        complaint = _complaint(running.assert_agreement, ours, stock_results[seed], has_warned)
        if complaint:
            differing.append(seed)
            print(f"Seed {seed}:", *case, complaint, sep="\n")
        if has_warned:
            warned.append(seed)
            if not _complaint(assert_close, ours, stock_results[seed]):
                warned_in_vain.append(seed)
    print(f"Of {len(cases)} nets, these differ: {differing}")
    print(f"The engine warned of {len(warned)}. Of those, these agree anyway: {warned_in_vain}")
    print(f"These diverge on stock Caffe, and were left out: {diverged}")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
