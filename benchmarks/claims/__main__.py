"""Tests the papers' claims on CelebA, and prints one table of them.

    python -m benchmarks.claims center mirror --work /tmp/work --epochs 5 --seeds 0 1 2

Pairs are of held-out CelebA people, or with --lfw those of LFW. Other flags go to make_prototxt,
for every net. Claims share their nets, and no net is trained twice, so a stopped command resumes
and a finished one only prints.

"Steps" are those of all the nets behind a side: where there is one number, the budgets are equal.
The gain's standard error and p cover the folds and the seeds; with one seed, the folds alone.
"""

from __future__ import annotations

import argparse
import sys

from benchmarks.celeba import CelebA, add_flags
from benchmarks.claims.bench import Bench
from benchmarks.claims.experiments import CLAIMS
from benchmarks.claims.table import Comparison, markdown
from face_io.errors import Error


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.claims",
        description=__doc__,
        epilog="\n".join(f"{name:16}{claim.__doc__}" for name, claim in CLAIMS.items()),
        formatter_class=argparse.RawTextHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("names", nargs="+", choices=[*CLAIMS, "all"], metavar="NAME")
    add_flags(parser)
    parser.add_argument("--epochs", type=float, default=5, help="the budget of a net from scratch")
    parser.add_argument("--batch-size", type=int, default=128)
    flags, passed_on = parser.parse_known_args()
    names = list(CLAIMS if "all" in flags.names else dict.fromkeys(flags.names))

    celeba = CelebA.of(flags)
    trial = celeba.lfw if flags.lfw else celeba.tuning
    comparisons: list[Comparison] = []
    failed = []
    for seed in dict.fromkeys(flags.seeds):
        bench = Bench(celeba, trial, flags.people, flags.epochs, flags.batch_size, seed, passed_on)
        for name in names:
            try:
                found = list(CLAIMS[name](bench))
            except (SystemExit, Error) as stop:  # One failure must not cost the other claims.
                print(stop, file=sys.stderr)
                failed.append(f"{name} with seed {seed}")
                continue
            print(f"Seed {seed}\n{markdown(found)}\n", flush=True)
            comparisons += found

    scored = "LFW's pairs.txt" if flags.lfw else "pairs of held-out CelebA people"
    print(f"Accuracy in per cent on {scored}, after steps of {flags.batch_size} images:\n")
    print(markdown(comparisons))
    if failed:
        sys.exit(f"The table lacks {', '.join(failed)}, for which a command failed.")


if __name__ == "__main__":
    main()
