"""The exceptions for mistakes that a user can mend."""

from __future__ import annotations

from typing import Sequence


class InputError(ValueError):
    """Bad input. The message names the file, line or layer, the value found and the remedy."""


class OutOfMemory(InputError):
    """Or a worker's death, which usually has that cause. The work done so far is still good."""


class Stopped(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which end a tool as cleanly as Ctrl-C does."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number


def first_few(items: Sequence[str], limit: int = 5) -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
