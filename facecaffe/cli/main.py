"""`facecaffe COMMAND ...`"""

from __future__ import annotations

import importlib
import sys
from typing import Sequence


def main() -> None:
    run_command(sys.argv[1], sys.argv[2:], f"facecaffe {sys.argv[1]}")


def run_command(name: str, words: Sequence[str], program: str) -> None:
    sys.argv = [program, *words]
    importlib.import_module(f"facecaffe.cli.by_hand.{name}").main()
