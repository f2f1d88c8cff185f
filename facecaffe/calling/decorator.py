"""What every public function does around its own work."""

from __future__ import annotations

import functools
import inspect
import os
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Callable, Iterator, Sequence, TypeVar, cast

from face_io import calls, inputs
from face_io.errors import as_our_errors
from facecaffe.calling.arguments import checked, note_files
from facecaffe.calling.declaration import Option, declaration_of
from facecaffe.calling.kinds import is_callback
from facecaffe.calling.own_packages import require_packages_of

if TYPE_CHECKING:
    from face_io.results import Result

Function = TypeVar("Function", bound=Callable[..., Any])


class _CallersOwn(Exception):
    """Carries a callback's exception past every handler of ours, so that it arrives unchanged."""

    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.error = error


def command(function: Function) -> Function:
    """Make `function` public.

    Its arguments are checked and converted by their kinds, and no output may be an input. Its
    `progress` option, if it has one, turns the progress bars on. Errors of the system become
    errors of our family, and the result goes to the log.
    """
    declaration = declaration_of(function)
    signature = inspect.signature(function)

    @functools.wraps(function)
    def public(*positional: Any, **named: Any) -> Any:
        given = _bind(function.__name__, signature, positional, named)
        outer = calls.current()
        is_nested = calls.is_under_way()
        in_python = outer.in_python or not is_nested
        shows_progress = bool(given.get("progress")) or (is_nested and not in_python)

        with calls.entered(in_python, shows_progress), inputs.tracking(), _as_our_errors():
            arguments = _arguments(declaration.options, given)
            require_packages_of(function.__name__)
            note_files(declaration.options, arguments)
            result = function(**arguments)
        if in_python:
            _log(function.__name__, result)
        return result

    public.__doc__ = declaration.docstring()
    return cast(Function, public)


def _bind(
    name: str, signature: inspect.Signature, positional: tuple[Any, ...], named: dict[str, Any]
) -> dict[str, Any]:
    try:
        return dict(signature.bind(*positional, **named).arguments)
    except TypeError as error:
        raise TypeError(f"{name}() {error}. help(facecaffe.{name}) lists its arguments.") from None


def _arguments(options: Sequence[Option], given: dict[str, Any]) -> dict[str, Any]:
    """Every option's value, as the function's body expects it."""
    arguments = {}
    for declared in options:
        value = declared.default
        if declared.name in given:
            value = checked(declared, given[declared.name])
        if is_callback(declared.kind) and value is not None:
            value = _guarded(value)
        arguments[declared.name] = value
    return arguments


def _guarded(callback: Callable[..., Any]) -> Callable[..., Any]:
    """The callback, whose errors arrive unchanged, and which cannot move the call's files."""

    def call(*arguments: Any) -> Any:
        working_folder = os.getcwd()  # Relative paths, in prototxts too, count from here.
        try:
            return callback(*arguments)
        except Exception as error:
            raise _CallersOwn(error) from None
        finally:
            os.chdir(working_folder)

    return call


@contextmanager
def _as_our_errors() -> Iterator[None]:
    try:
        with as_our_errors():
            yield
    except _CallersOwn as carrier:
        raise carrier.error from carrier.error.__cause__


def _log(name: str, result: Result) -> None:
    from face_io.log import log  # --help needs no logging.

    log.info("%s: %r", name, result)
    for note in result.notes:
        log.warning("%s: %s", name, note)
