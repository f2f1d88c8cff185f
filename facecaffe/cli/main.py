"""`facecaffe COMMAND ...`"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from typing import Sequence

from facecaffe import catalog


def main() -> None:
    run_command(sys.argv[1], sys.argv[2:], f"facecaffe {sys.argv[1]}")


def run_command(name: str, words: Sequence[str], program: str) -> None:
    if importlib.util.find_spec(f"facecaffe.cli.by_hand.{name}"):
        sys.argv = [program, *words]
        importlib.import_module(f"facecaffe.cli.by_hand.{name}").main()
        return

    from facecaffe.calling.declaration import declaration_of
    from facecaffe.cli.flags import parser_for

    parser = parser_for(declaration_of(catalog.function_of(name)), program)
    arguments = vars(parser.parse_args(words))

    from facecaffe.cli.running import run

    run(name, arguments, parser)
