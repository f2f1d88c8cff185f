"""The first seeds of tests/engine/random_nets."""

from tests.engine.parity.suite import Suite
from tests.engine.random_nets import builder, running

CASES = {f"seed {seed}": builder.draw(seed) for seed in range(30)}
RANDOM_NETS = Suite("random_nets", running.run, CASES)
