"""The pieces of Markdown that both reference pages use."""

from __future__ import annotations

from typing import Sequence

NOTICE = "<!-- `make reference` writes this page from facecaffe/api. -->"


def table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table, in whose cells a | stays text."""
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def code(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def prose(docstring: str) -> str:
    """A paragraph that is indented in a docstring is laid out by hand, and stays so."""
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        is_laid_out = paragraph.startswith(" ")
        paragraphs.append(code("text", paragraph) if is_laid_out else paragraph)
    return "\n\n".join(paragraphs)


def page(parts: Sequence[str]) -> str:
    return "\n\n".join(part for part in parts if part) + "\n"


def _cell(text: str) -> str:
    return text.replace("|", "\\|")
