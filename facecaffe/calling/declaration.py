"""A public function's options and help, read from its signature and its docstring."""

from __future__ import annotations

import collections.abc
import inspect
import textwrap
from typing import Any, Callable, NamedTuple, Union

from typing_extensions import Annotated, get_args, get_origin

from facecaffe.calling import docstrings, kinds
from facecaffe.calling.shared_help import SHARED_HELP

REQUIRED = inspect.Parameter.empty


class Option(NamedTuple):
    """One parameter of a public function, which is also one argument of its command."""

    name: str
    kind: kinds.Kind
    takes_several: bool
    default: Any  # REQUIRED, if there is none.
    is_positional: bool
    section: str
    help: str


class Declaration(NamedTuple):
    """All that is known of a public function without running it."""

    name: str
    description: str  # Its first line is the summary.
    options: list[Option]
    example: str  # In doctest's form.

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    def sections(self) -> dict[str, list[Option]]:
        """The options by section: the function's own sections first, and then the shared ones."""
        sections: dict[str, list[Option]] = {}
        for option in sorted(self.options, key=_place_of_section):
            sections.setdefault(option.section, []).append(option)
        return sections

    def docstring(self) -> str:
        """The function's docstring with the shared options' help filled in, for `help()`."""
        parts = [self.description]
        for title, options in self.sections().items():
            entries = [_as_entry(option) for option in options]
            parts.append("\n".join([f"{title}:", *entries]))
        parts.append("Example:\n" + textwrap.indent(self.example, "    "))
        return "\n\n".join(parts)


def declaration_of(function: Callable[..., Any]) -> Declaration:
    """Read a public function. An option that its docstring omits takes the shared help."""
    function = inspect.unwrap(function)
    docstring = docstrings.parse(inspect.getdoc(function) or "")
    helps = {}
    for sections in (SHARED_HELP, docstring.sections):
        for title, entries in sections.items():
            helps.update({name: (title, text) for name, text in entries.items()})

    options = []
    for name, parameter in inspect.signature(function).parameters.items():
        kind, takes_several = _kind_of(parameter.annotation)
        is_positional = parameter.kind is not parameter.KEYWORD_ONLY
        section, text = helps.get(name, ("Args", ""))
        options.append(
            Option(name, kind, takes_several, parameter.default, is_positional, section, text)
        )
    return Declaration(function.__name__, docstring.description, options, docstring.example)


def _kind_of(annotation: Any) -> tuple[kinds.Kind, bool]:
    """The kind, and whether the option takes several values of it."""
    if get_origin(annotation) is Union:  # Optional[...]
        annotation = get_args(annotation)[0]
    takes_several = get_origin(annotation) is collections.abc.Sequence
    if takes_several:
        annotation = get_args(annotation)[0]
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[1], takes_several
    return kinds.BUILT_IN[annotation], takes_several


def _place_of_section(option: Option) -> int:
    shared = list(SHARED_HELP)
    return shared.index(option.section) if option.section in shared else -1


def _as_entry(option: Option) -> str:
    entry = f"{option.name}: {option.help}"
    return textwrap.fill(entry, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
