"""The stored outputs of stock Caffe are still what it gives, and no case goes without one."""

import numpy as np
import pytest

from tests.engine.parity import archive
from tests.engine.parity.suite import Suite
from tests.engine.parity.write import SUITES
from tests.support.caffes import ENGINE
from tests.support.checks import assert_close


def without_files(output):
    """HDF5 puts the time into its files, so a snapshot is judged by resuming from it."""
    if isinstance(output, dict) and "files" in output:
        return {**output, "files": list(output["files"])}
    return output


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.name)
def test_stock_caffe_still_gives_the_stored_outputs(stock, suite):
    for case, output in suite.run_all(stock).items():
        # Another processor makes BLAS round in another order, and the log has only six digits.
        assert_close(without_files(output), without_files(suite.stored(case)), 5e-5, case)


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.name)
def test_exactly_the_present_cases_are_stored(suite):
    assert list(suite.entries) == list(suite.cases)


def test_a_new_or_changed_case_fails(tmp_path):
    Suite("s", np.square, {"same": [np.arange(3)], "changed": [np.ones(2)]}, tmp_path).store(ENGINE)
    cases = {"same": [np.arange(3)], "changed": [-np.ones(2)], "new": [np.ones(2)]}
    suite = Suite("s", np.square, cases, tmp_path)
    assert suite.stored("same").tolist() == [0, 1, 4]
    with pytest.raises(AssertionError, match="'changed' has changed"):
        suite.stored("changed")
    with pytest.raises(AssertionError, match="has no output for 'new'"):
        suite.stored("new")


def test_an_archive_gives_back_what_went_in(tmp_path):
    tree = {"z": [np.eye(2, 3, dtype=np.float32).T, np.float32(1 / 3)], "a": ["text", b"\n\0", 2.5]}
    archive.save(tmp_path / "tree", tree)
    assert_close(archive.load(tmp_path / "tree"), tree, 0)
