"""`facecaffe COMMAND ...`"""

from __future__ import annotations

import sys
from typing import Sequence

from facecaffe import catalog
from facecaffe.cli.overview import overview, unknown_command


def main() -> None:
    """Run the command that the first word names."""
    name, *words = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(overview())
    elif name == "--version":
        print(f"facecaffe {catalog.VERSION}")
    elif name in catalog.MODULE_OF_COMMAND:
        run_command(name, words, program=f"facecaffe {name}")
    else:
        print(unknown_command(name), file=sys.stderr)
        sys.exit(2)  # As argparse does for a bad command line.


def run_command(name: str, words: Sequence[str], program: str) -> None:
    """Parse `words`, and run the command. Usage lines and messages call it `program`."""
    # Each step imports only what it needs, so that both kinds of --help are quick.
    from facecaffe.calling.declaration import declaration_of
    from facecaffe.cli.flags import parser_for

    parser = parser_for(declaration_of(catalog.function_of(name)), program)
    arguments = vars(parser.parse_args(words))

    from facecaffe.cli.running import run

    run(name, arguments, parser)
