"""The call under way: whether it came from Python or a command line, and what to undo after it."""

from __future__ import annotations

import functools
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Callable, ContextManager, Iterator, NamedTuple, TypeVar, cast

from face_io.errors import as_our_errors

Method = TypeVar("Method", bound=Callable[..., Any])


class Call(NamedTuple):
    """One use of a public function. A command owns its process; in Python we are guests."""

    in_python: bool
    shows_progress: bool
    undoing: ExitStack | None = None
    held: set[object] | None = None  # The settings that `once_until_the_end` has entered.


# Outside any call, the code runs as a layer of `caffe train`, which is a command too.
_NO_CALL = Call(in_python=False, shows_progress=True)
_current: ContextVar[Call] = ContextVar("call", default=_NO_CALL)
_NO_VALUE = object()


def current() -> Call:
    """The call that this thread works for. Outside any, that of a command stands in."""
    return _current.get()


def is_under_way() -> bool:
    """Whether this thread works for a public function or a command."""
    return current() is not _NO_CALL


@contextmanager
def entered(in_python: bool, shows_progress: bool) -> Iterator[None]:
    """Run the block as one call."""
    with ExitStack() as undoing:
        token = _current.set(Call(in_python, shows_progress, undoing, held=set()))
        undoing.callback(_current.reset, token)
        yield


def public_method(method: Method) -> Method:
    """Make each use of a public class's method a call, unless it is part of one already."""
    from face_io.forking import no_fork  # --help needs no threads.

    @functools.wraps(method)
    def public(*positional: Any, **named: Any) -> Any:
        if is_under_way():
            return method(*positional, **named)
        with no_fork(), entered(in_python=True, shows_progress=False), as_our_errors():
            return method(*positional, **named)

    return cast(Method, public)


def until_the_end(setting: ContextManager[Any]) -> None:
    """Enter `setting` now, and leave it when the call ends. Outside a call, nothing happens."""
    undoing = current().undoing
    if undoing is not None:
        undoing.enter_context(setting)


def once_until_the_end(setting: Callable[[], ContextManager[Any]]) -> None:
    """`until_the_end(setting())`, unless this call has entered that setting already."""
    held = current().held
    if held is not None and setting not in held:
        held.add(setting)
        until_the_end(setting())


def option(name: str, value: object = _NO_VALUE) -> str:
    """An option as the caller would write it, for a message.

    | Arguments        | On a command line | In Python     |
    |------------------|-------------------|---------------|
    | `"val_list"`     | --val-list        | `val_list`    |
    | `"force", True`  | --force           | force=True    |
    | `"flip", False`  | --no-flip         | flip=False    |
    | `"net", "small"` | --net small       | net='small'   |
    """
    if current().in_python:
        return f"`{name}`" if value is _NO_VALUE else f"{name}={value!r}"
    flag = name.strip("_").replace("_", "-")
    if value is _NO_VALUE or value is True:
        return f"--{flag}"
    if value is False:
        return f"--no-{flag}"
    return f"--{flag} {value}"
