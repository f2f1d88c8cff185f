"""A screen must pass every pair that reaches its bar, and few others."""

import numpy as np
import pytest

from face_eval.megaface import screens
from face_eval.megaface.screens import ByteScreen, FloatScreen, fastest_screen
from face_eval.scorers.base import unit_rows
from facecaffe.recognition.byte_products import byte_product

RANDOM = np.random.default_rng(0)
PROBES = unit_rows(RANDOM.standard_normal((50, 64), np.float32))
BLOCK = unit_rows(RANDOM.standard_normal((2000, 64), np.float32))
MANY = 10**9


def saturating_product(weights, scales):
    """What x86 computes without VNNI: each two products are added in 16 bits."""

    def product(rows):
        terms = rows[:, :, None].astype(int) * weights
        pairs = np.clip(terms[:, 0::2] + terms[:, 1::2], -(2**15), 2**15 - 1)
        sums = pairs.sum(axis=1) - 128 * weights.sum(axis=0, dtype=int)
        return np.clip(np.rint(sums * scales), 0, 255).astype(np.uint8).T

    return product


def check(screen, probes, block, bars):
    """Returns how many pairs were passed for each that had to be."""
    needed = set(zip(*np.nonzero(probes @ block.T >= bars[:, None])))
    rows, columns = screen.passed(block, bars)
    assert needed <= set(zip(rows, columns))
    assert np.all(np.diff(rows) >= 0)
    return len(rows) / len(needed)


@pytest.mark.parametrize("products", [byte_product, saturating_product])
def test_whole_numbers_pass_little_more_than_they_must(products):
    screen = fastest_screen(PROBES, MANY, products)
    assert isinstance(screen, ByteScreen)
    fifth_best = np.sort(PROBES @ BLOCK.T)[:, -5]
    assert 1 < check(screen, PROBES, BLOCK, fifth_best) < 3


@pytest.mark.parametrize("products", [byte_product, saturating_product])
def test_the_worst_rounding_loses_no_pair(products, monkeypatch):
    """Nearly every value is rounded down by almost half a step, so the errors all add up."""
    monkeypatch.setattr(screens, "_MOST_PASSED", 1)
    levels = RANDOM.integers(5, 15, (40, 64)) + 0.49
    levels[:20, 0] = 127
    levels[20:, 1] = 127
    vectors = unit_rows(levels.astype(np.float32))
    screen = fastest_screen(vectors[:20], MANY, products)
    for row in vectors[20:]:
        check(screen, vectors[:20], row[None], vectors[:20] @ row - 1e-6)


@pytest.mark.parametrize("products", [byte_product, saturating_product])
def test_the_largest_levels_do_not_overflow(products, monkeypatch):
    monkeypatch.setattr(screens, "_MOST_PASSED", 1)
    signs = unit_rows(np.sign(PROBES + 0.2))  # Each value is its vector's largest.
    screen = fastest_screen(signs, MANY, products)
    check(screen, signs, signs, np.full(len(signs), 0.3, np.float32))


@pytest.mark.parametrize("bar", [-np.inf, -0.2, 0.99])
def test_bars_beyond_the_range_of_the_results(bar, monkeypatch):
    monkeypatch.setattr(screens, "_MOST_PASSED", 1)
    block = np.vstack([BLOCK[:100], PROBES])
    check(fastest_screen(PROBES, MANY, byte_product), PROBES, block, np.full(50, bar, np.float32))


def test_features_that_are_all_alike_are_screened_again_in_float32():
    probes, block = unit_rows(PROBES + 1), unit_rows(BLOCK + 1)
    best = (probes @ block.T).max(axis=1)
    assert check(fastest_screen(probes, MANY, byte_product), probes, block, best) < 2


def test_bytes_are_seldom_tried_while_they_do_not_help_and_always_once_they_do():
    tries = []

    def counted(weights, scales):
        product = saturating_product(weights, scales)
        return lambda rows: tries.append(1) or product(rows)

    screen = ByteScreen(PROBES, counted, 64)
    for bar in [-1] * 40 + [0.9] * 10:
        screen.passed(BLOCK[:20], np.full(50, bar, np.float32))
    assert len(tries) == 8 + 4 + 10


def test_float32_serves_small_jobs_and_machines_without_a_runtime():
    assert isinstance(fastest_screen(PROBES, 1000, byte_product), FloatScreen)
    assert isinstance(fastest_screen(PROBES, MANY, lambda *_: None), FloatScreen)
