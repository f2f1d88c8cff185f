"""The engine's one exception for bad input, where stock Caffe would abort the process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class CaffeError(RuntimeError):
    """Bad input. The message names the file or layer, the value found and the remedy."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any CaffeError raised inside."""
    try:
        yield
    except CaffeError as error:
        error.args = (f"{place}: {error}",)
        raise
