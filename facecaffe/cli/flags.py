"""A command's flags, made from the declaration of its function."""

from __future__ import annotations

import argparse
import re
from typing import Any

from facecaffe.calling import kinds
from facecaffe.calling.declaration import REQUIRED, Declaration, Option
from facecaffe.cli import values

# Python takes these as a first argument, but commands have always named them.
_ALWAYS_FLAGS = ("solver", "pairs", "protocol")
# A sentence that starts so, and the rest of its paragraph, would be no help in a shell.
_ONLY_FOR_PYTHON = re.compile(r"\s(Python\smay\salso|In\sPython,)([^\n]|\n(?!\n))*")


def parser_for(declaration: Declaration, program: str) -> argparse.ArgumentParser:
    """The command's parser. It leaves out flags that are not given, so the defaults hold."""
    parser = argparse.ArgumentParser(
        prog=program,
        description=_for_the_shell(declaration.description, declaration),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    # argparse would take values such as -1e-3 and -1,2 for flags.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    for title, options in declaration.sections().items():
        group = parser if title == "Args" else parser.add_argument_group(title.lower())
        for option in filter(is_on_command_line, options):
            help_text = help_of(option, declaration).replace("%", "%%")
            if option.kind is kinds.SWITCH:
                _add_switch(group, option, help_text)
            else:
                _add_value(group, option, help_text)
    return parser


def is_on_command_line(option: Option) -> bool:
    """Whether it has a flag. A command always shows progress, and can take no function."""
    return option.name != "progress" and not kinds.is_callback(option.kind)


def name_of(option: Option) -> str:
    """The option's name on the command line, such as ROOT, --max-iter or --no-flip."""
    if _is_positional(option):
        return option.name.upper()
    words = option.name.strip("_").replace("_", "-")
    return f"--no-{words}" if option.default is True else f"--{words}"


def help_of(option: Option, declaration: Declaration) -> str:
    """The option's help in the command line's terms, with its default."""
    text = _for_the_shell(option.help, declaration)
    if option.default is True:
        return f"Do not {text[:1].lower()}{text[1:]}"
    has_default = option.default not in (REQUIRED, None, ())
    if has_default and option.kind is not kinds.SWITCH:
        return f"{text} (default: {values.as_typed(option.kind, option.default)})"
    return text


def _is_positional(option: Option) -> bool:
    return option.is_positional and option.name not in _ALWAYS_FLAGS


def _for_the_shell(text: str, declaration: Declaration) -> str:
    """The text without what is only for Python, and with `val_list` as --val-list."""
    text = _ONLY_FOR_PYTHON.sub("", text)
    names = {option.name: name_of(option) for option in declaration.options}
    return re.sub(r"`(\w+)`", lambda match: names.get(match[1], match[0]), text)


def _add_switch(group: argparse._ActionsContainer, option: Option, help_text: str) -> None:
    flag = name_of(option)
    action = "store_false" if option.default is True else "store_true"
    group.add_argument(flag, dest=option.name, action=action, help=help_text)
    if option.default is None:  # Left out, the choice is made elsewhere, so both sides need a flag.
        opposite = flag.replace("--", "--no-", 1)
        help_text = f"Turn {flag} off, where it would otherwise be on."
        group.add_argument(opposite, dest=option.name, action="store_false", help=help_text)


def _add_value(group: argparse._ActionsContainer, option: Option, help_text: str) -> None:
    spelling = values.spelling_of(option.kind)
    settings: dict[str, Any] = {"type": values.reader_of(option.kind), "help": help_text}
    if option.kind.choices:
        settings["metavar"] = "{" + ",".join(option.kind.choices) + "}"
    else:
        settings["metavar"] = spelling.metavar or option.name.strip("_").upper()
    if option.takes_several or spelling.is_several_words or kinds.is_several_inputs(option.kind):
        settings.update(nargs="+", action="extend")

    if _is_positional(option):
        if option.default is not REQUIRED:
            settings.update(nargs="?", default=option.default)
        group.add_argument(option.name, **settings)
    else:
        is_required = option.default is REQUIRED
        group.add_argument(name_of(option), dest=option.name, required=is_required, **settings)
