"""`facecaffe --help`: the commands, grouped by job."""

from __future__ import annotations

import ast
from pathlib import Path

from facecaffe import catalog

USAGE = "usage: facecaffe COMMAND [ARGUMENT ...]"


def overview() -> str:
    """The text of `facecaffe --help`."""
    lines = [USAGE, "", "Face recognition with Caffe. `facecaffe COMMAND --help` describes one."]
    for job, modules in catalog.JOBS.items():
        lines += ["", f"{job}:"]
        for module, commands in modules.items():
            summaries = _summaries_in(module)
            lines += [f"  {command:19}{summaries[command]}" for command in commands]
    return "\n".join(lines)


def _summaries_in(module: str) -> dict[str, str]:
    """The first line of each function's docstring. Parsing is twice as quick as importing."""
    source = Path(catalog.__file__).with_name("api") / f"{module}.py"
    summaries = {}
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.FunctionDef):
            docstring = ast.get_docstring(node, clean=False) or ""
            summaries[node.name] = docstring.partition("\n")[0]
    return summaries


def unknown_command(name: str) -> str:
    """The message for a mistyped command."""
    import difflib

    likely = difflib.get_close_matches(name, catalog.MODULE_OF_COMMAND, n=1)
    hint = f"Did you mean {likely[0]}?" if likely else "`facecaffe --help` lists them."
    return f"{USAGE}\nfacecaffe: error: there is no command {name!r}. {hint}"
