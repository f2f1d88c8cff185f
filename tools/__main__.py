"""`facecaffe TOOL ...` runs tools/TOOL.py."""

from __future__ import annotations

import argparse
import ast
import runpy
import sys
from pathlib import Path


def _summary(tool: Path) -> str:
    # Parsed, not imported, so that listing the tools loads none of their libraries.
    docstring = ast.get_docstring(ast.parse(tool.read_bytes())) or ""
    return docstring.partition("\n")[0]


def main() -> None:
    tools = {path.stem: path for path in sorted(Path(__file__).parent.glob("[!_]*.py"))}
    parser = argparse.ArgumentParser(
        prog="facecaffe",
        description="The face pipeline's tools. `facecaffe TOOL --help` describes one.",
        epilog="\n".join(f"  {name:18}{_summary(path)}" for name, path in tools.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("tool", choices=tools, metavar="TOOL", help="one of those below")
    name = parser.parse_args(sys.argv[1:2] or ["--help"]).tool
    sys.argv[:2] = [f"facecaffe {name}"]
    runpy.run_module(f"{__package__}.{name}")["main"]()


if __name__ == "__main__":
    main()
