"""What every public function returns: figures as fields, a table as rows, and notes."""

from __future__ import annotations

import base64
import dataclasses
import os
from pathlib import Path
from typing import Any, Sequence

_MOST_ROWS_SHOWN = 20
_MOST_ITEMS_SHOWN = 6


class Result:
    """The base of all results.

    A subclass is a dataclass with `frozen=True, repr=False`. Its fields are the headline, and
    show in a notebook; bulky ones are kept out of that with `field(repr=False)`.
    """

    notes: Sequence[str] = ()  # What was skipped, assumed or left unchecked, as sentences.

    def rows(self) -> list[dict[str, Any]]:
        """The result as a table, in the form that `pandas.DataFrame` takes."""
        return [self._headline()]

    def _picture(self) -> Path | None:
        """The picture that was drawn, which a notebook shows if it is a PNG file."""
        return None

    def _headline(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        names = [field.name for field in fields if field.repr and field.name != "notes"]
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        parts = [f"{name}={_brief(value)}" for name, value in self._headline().items()]
        if self.notes:
            parts.append(f"notes={_brief(list(self.notes))}")
        return f"{type(self).__name__}({', '.join(parts)})"

    def _repr_html_(self) -> str:
        """How a notebook shows it. tabulate escapes the cells, so names stay text."""
        from html import escape

        from tabulate import tabulate

        headline = [(name, _brief(value)) for name, value in self._headline().items()]
        parts = [f"<b>{type(self).__name__}</b>"]
        parts.append(tabulate(headline, tablefmt="html", disable_numparse=True))
        if type(self).rows is not Result.rows:
            rows = self.rows()
            shown = [_cells(row) for row in rows[:_MOST_ROWS_SHOWN]]
            parts.append(tabulate(shown, "keys", tablefmt="html", disable_numparse=True))
            if len(rows) > len(shown):
                parts.append(f"<p>These are the first {len(shown)} of {len(rows):,} rows.</p>")
        parts.append(_as_image_tag(self._picture()))
        parts += [f"<p>{escape(note)}</p>" for note in self.notes[:_MOST_ROWS_SHOWN]]
        return "\n".join(parts)


class FileResult(Result):
    """A result that can be given wherever its `path` can."""

    path: Path

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def _as_image_tag(picture: Path | None) -> str:
    if picture is None or picture.suffix.lower() != ".png" or not picture.is_file():
        return ""
    content = base64.b64encode(picture.read_bytes()).decode()
    return f'<img src="data:image/png;base64,{content}">'


def _cells(row: dict[str, Any]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else _brief(value) for name, value in row.items()}


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, list):
        items = [_brief(item) for item in value[:_MOST_ITEMS_SHOWN]]
        if len(value) > len(items):
            items.append(f"... {len(value):,} in all")
        return f"[{', '.join(items)}]"
    return repr(value)
