"""A public function's signature, as its callers see it."""

from __future__ import annotations

import inspect

from facecaffe import catalog
from facecaffe.calling.declaration import REQUIRED, Declaration, Option, declaration_of


def declaration(command: str) -> Declaration:
    return declaration_of(catalog.function_of(command))


def result_name(command: str) -> str:
    """The name of the class that it returns, or two names joined by a |."""
    annotation = inspect.signature(catalog.function_of(command)).return_annotation
    return annotation if isinstance(annotation, str) else annotation.__name__


def accepted_type(option: Option) -> str:
    """The type that callers may give, which is wider than the one that the body gets."""
    accepted = option.kind.accepted
    if option.takes_several:
        accepted = f"{accepted} | Iterable[{accepted}]"
    if option.default in (None, ()):
        accepted = f"{accepted} | None"
    return accepted


def default_text(option: Option) -> str:
    default = option.default
    is_path = hasattr(default, "__fspath__")
    return repr(str(default) if is_path else default)


def parameters(command: str, with_types: bool) -> list[str]:
    """The text of each parameter, such as ["root", "*", "force=False"]."""
    texts = []
    for option in declaration(command).options:
        if not option.is_positional and "*" not in texts:
            texts.append("*")
        text = option.name
        if with_types:
            text += f": {accepted_type(option)}"
        if option.default is not REQUIRED:
            text += " = " if with_types else "="
            text += default_text(option)
        texts.append(text)
    return texts
