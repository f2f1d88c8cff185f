"""The files that are made from the public functions: their type stub, and two reference pages."""

from __future__ import annotations

from pathlib import Path

from scripts.generate import commands_page, python_page, stub

CHECKOUT = Path(__file__).resolve().parents[2]


def generated_files() -> dict[Path, str]:
    """Each file's right content."""
    return {
        CHECKOUT / "facecaffe/__init__.pyi": stub.text(),
        CHECKOUT / "docs/command-reference.md": commands_page.text(),
        CHECKOUT / "docs/python-reference.md": python_page.text(),
    }
