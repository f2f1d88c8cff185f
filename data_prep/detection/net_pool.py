"""Nets that several threads use, though each net serves one at a time."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Callable, Generic, Iterator, TypeVar

Net = TypeVar("Net")


class NetPool(Generic[Net]):
    """Lends nets, and loads another only when all are in use.

    A server that starts a thread for each request therefore loads no net for each. A pickled
    pool arrives empty, so `load` is all that must be fit to send to a worker process.
    """

    def __init__(self, load: Callable[[], Net]) -> None:
        self._load = load
        self._idle: list[Net] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return NetPool, (self._load,)

    @contextmanager
    def borrowed(self) -> Iterator[Net]:
        """A net for this thread alone. One that fails is not lent again."""
        try:
            net = self._idle.pop()
        except IndexError:
            net = self._load()
        yield net
        self._idle.append(net)
