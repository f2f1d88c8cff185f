"""What every public function does around its own work."""

from __future__ import annotations

import functools
import inspect
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Callable, Iterator, TypeVar, cast

from face_io import calls, inputs
from face_io.errors import Error, FileError, InputError, MissingFile, OutOfMemory
from facecaffe.calling.arguments import checked, note_files
from facecaffe.calling.declaration import declaration_of
from facecaffe.calling.own_packages import require_packages_of

if TYPE_CHECKING:
    from face_io.results import Result

Function = TypeVar("Function", bound=Callable[..., Any])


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
            arguments = {}
            for declared in declaration.options:
                if declared.name in given:
                    arguments[declared.name] = checked(declared, given[declared.name])
                else:
                    arguments[declared.name] = declared.default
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


@contextmanager
def _as_our_errors() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except OSError as error:
        raise _as_file_error(error) from error
    except MemoryError as error:
        raise OutOfMemory("this machine is out of memory. Work on less at a time.") from error
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object!a} cannot be written as {error.encoding}, which a prototxt or this "
            "locale needs. Rename that file or folder."
        ) from error


def _as_file_error(error: OSError) -> FileError:
    kind = MissingFile if isinstance(error, FileNotFoundError) else FileError
    if error.filename is None:
        return kind(*error.args)
    return kind(error.errno, error.strerror, error.filename, None, error.filename2)


def _log(name: str, result: Result) -> None:
    from face_io.log import log  # --help needs no logging.

    log.info("%s: %r", name, result)
    for note in result.notes:
        log.warning("%s: %s", name, note)
