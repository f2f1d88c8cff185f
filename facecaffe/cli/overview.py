"""`facecaffe --help`: the commands, grouped by job."""

from __future__ import annotations

from facecaffe import catalog

USAGE = "usage: facecaffe COMMAND [ARGUMENT ...]"


def overview() -> str:
    lines = [USAGE, "", "Face recognition with Caffe. `facecaffe COMMAND --help` describes one."]
    for job in catalog.JOBS:
        lines += ["", f"{job}:"]
        for command in catalog.commands_of(job):
            summary = (catalog.function_of(command).__doc__ or "").partition("\n")[0]
            lines.append(f"  {command:19}{summary}")
    return "\n".join(lines)


def unknown_command(name: str) -> str:
    """The message for a mistyped command."""
    import difflib

    likely = difflib.get_close_matches(name, catalog.MODULE_OF_COMMAND, n=1)
    hint = f"Did you mean {likely[0]}?" if likely else "`facecaffe --help` lists them."
    return f"{USAGE}\nfacecaffe: error: there is no command {name!r}. {hint}"
