"""docs/command-reference.md: every command, with the flags and help that --help shows."""

from __future__ import annotations

import textwrap

from facecaffe import catalog
from facecaffe.calling import kinds
from facecaffe.calling.declaration import Declaration, Option
from facecaffe.cli import flags, values
from scripts.generate import markdown, signatures

_INTRODUCTION = """\
This page lists every command and its flags. Once facecaffe is installed, a command is
`facecaffe NAME`. From a checkout it is `python tools/NAME.py`, which needs no install and works on
stock Caffe too.

```sh
facecaffe build_lmdb faces db --resize 112x96
python tools/build_lmdb.py --help
```

A mistake gives one message and an exit status that is not 0. Sizes are written `HEIGHTxWIDTH`.
`--force` replaces existing output and [nothing else](reliability.md#what-a-tool-may-replace).
Each command is also [a Python function](python.md) of the same name."""

_GUIDES = {
    "downloads": "[Models and downloads](models.md)",
    "galleries": "[Galleries](galleries.md)",
    "albums": "[Albums](albums.md)",
    "cleaning": "[Cleaning a set](cleaning.md)",
    "export": "[Deploying a model](deploying.md)",
    "starting": "[the tutorial](tutorial.md) and [Installation](installation.md)",
    "alignment": "[Alignment](alignment.md)",
    "lists": "[Data](data.md)",
    "datasets": "[Importing](importing.md)",
    "recipes": "[Recipes](recipes.md)",
    "training": "[DeepID2](deepid2.md)",
    "runs": "[Watching and comparing runs](runs.md)",
    "features": "[Evaluation](evaluation.md) and [Scaling](scaling.md)",
    "verification": "[Evaluation](evaluation.md)",
    "identification": "[Other protocols](protocols.md)",
    "photos": "[Photos](photos.md)",
    "prediction": "[Gender](gender.md) and [Keypoints](keypoints.md)",
    "nets": "[Net tools](net-tools.md)",
}


def text() -> str:
    parts = ["# Command reference", markdown.NOTICE, _INTRODUCTION]
    for job, modules in catalog.JOBS.items():
        guides = "; ".join(_GUIDES[module] for module in modules)
        parts += [f"## {job}", f"These are explained in {guides}."]
        for command in catalog.commands_of(job):
            parts += _command(signatures.declaration(command))
    return markdown.page(parts)


def _command(declaration: Declaration) -> list[str]:
    parser = flags.parser_for(declaration, f"facecaffe {declaration.name}")
    # argparse wraps to the terminal, and differently in each version of Python.
    words = parser.format_usage().split()[1:]
    usage = textwrap.fill(" ".join(words), 96, subsequent_indent="    ", break_on_hyphens=False)
    rows = []
    for options in declaration.sections().values():
        for option in filter(flags.is_on_command_line, options):
            rows.append([f"`{_spelled(option)}`", flags.help_of(option, declaration)])
    return [
        f"### {declaration.name}",
        markdown.prose(parser.description or ""),
        markdown.code("text", usage),
        markdown.table(["Argument", "Meaning"], rows) if rows else "",
    ]


def _spelled(option: Option) -> str:
    name = flags.name_of(option)
    metavar = values.spelling_of(option.kind).metavar
    if option.kind is kinds.SWITCH or not name.startswith("--") or not metavar or "|" in metavar:
        return name
    return f"{name} {metavar}"
