"""docs/python-reference.md: every public function, result and error."""

from __future__ import annotations

import inspect
import textwrap

import facecaffe
from facecaffe import catalog
from facecaffe.calling import docstrings
from scripts.generate import markdown, signatures

_INTRODUCTION = """\
This page lists every function, class and error of the `facecaffe` package. [Python](python.md) says
what they have in common, and which files the examples take for granted.

```pycon
>>> import facecaffe
>>> facecaffe.make_list("faces").people
12
```"""


def text() -> str:
    parts = ["# Python reference", markdown.NOTICE, _INTRODUCTION]
    for job in catalog.JOBS:
        parts.append(f"## {job}")
        for command in catalog.commands_of(job):
            parts += _function(command)

    classes = [getattr(facecaffe, name) for name in sorted(catalog.MODULE_OF_CLASS)]
    parts.append("## Results and other classes")
    for kind in classes:
        if not issubclass(kind, Exception):
            parts += _class(kind)
    errors = [kind for kind in classes if issubclass(kind, Exception)]
    parts += ["## Errors", markdown.table(["Error", "Is a", "Meaning"], list(map(_error, errors)))]
    return markdown.page(parts)


def _function(command: str) -> list[str]:
    declaration = signatures.declaration(command)
    call = f"facecaffe.{command}({', '.join(signatures.parameters(command, with_types=False))})"
    rows = []
    for options in declaration.sections().values():
        for option in options:
            value = option.kind.expected + (", or several" if option.takes_several else "")
            rows.append([f"`{option.name}`", value, option.help])
    results = signatures.result_name(command).split(" | ")
    links = [f"[{result}](#class-{result.lower()})" for result in results]
    return [
        f"### {command}",
        markdown.prose(declaration.description),
        markdown.code("text", textwrap.fill(call, 96, subsequent_indent="    ")),
        markdown.table(["Argument", "Takes", "Meaning"], rows) if rows else "",
        f"It returns {' or '.join(links)}.",
        markdown.code("pycon", declaration.example),
    ]


def _class(kind: type) -> list[str]:
    docstring = docstrings.parse(inspect.getdoc(kind) or "")
    members = {}
    for entries in docstring.sections.values():
        members.update(entries)
    for name, member in vars(kind).items():
        is_own = not name.startswith("_") and name not in getattr(kind, "_fields", ())
        if is_own and _is_code(member) and member.__doc__:
            label = f"{name}()" if inspect.isfunction(member) else name
            members.setdefault(label, " ".join(member.__doc__.partition("\n\n")[0].split()))
    rows = [[f"`{name}`", meaning] for name, meaning in members.items()]
    return [
        f"### class {kind.__name__}",
        markdown.prose(docstring.description),
        markdown.table(["Member", "Meaning"], rows) if rows else "",
        markdown.code("pycon", docstring.example) if docstring.example else "",
    ]


def _is_code(member: object) -> bool:
    """Whether it is a method or a property, as against a field's default value."""
    return hasattr(type(member), "__get__")


def _error(kind: type) -> list[str]:
    bases = ", ".join(f"`{base.__name__}`" for base in kind.__bases__)
    return [f"`{kind.__name__}`", bases, " ".join((kind.__doc__ or "").split())]
