"""The comparisons that the other tests rest on can fail."""

from subprocess import CompletedProcess

import numpy as np
import pytest

from tests.support.checks import assert_close, assert_refused


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (np.array([1, np.nan]), np.array([1, np.nan])),
        (np.array([np.inf]), np.array([np.inf])),
        (np.array([np.inf, 2]), np.array([np.inf, 1])),
        (np.array([1, 0.0002]), np.array([1, 0])),
        (np.ones((2, 1)), np.ones(2)),
        (np.zeros(0), np.zeros(0)),
        ({"a": 1}, {}),
        ([], []),
        ({"a": []}, {"a": []}),
        ({"a": 1, "b": 1}, {"a": 1}),
        ([1], [1, 1]),
        ([1, "text"], [1, "test"]),
    ],
)
def test_what_is_not_close(found, expected):
    with pytest.raises(AssertionError):
        assert_close(found, expected)


def test_the_tolerance_is_a_share_of_the_largest_value():
    assert_close({"a": [np.array([100, 0.009]), "x"]}, {"a": [np.array([100, 0]), "x"]})


@pytest.mark.parametrize(
    ("status", "message"), [(0, "bad"), (-11, "bad"), (1, "good"), (1, "Traceback: bad")]
)
def test_what_is_not_a_refusal(status, message):
    with pytest.raises(AssertionError):
        assert_refused(CompletedProcess([], status, "", message), "bad")
