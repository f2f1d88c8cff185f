"""Saving a Matplotlib figure."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from face_io.errors import InputError
from face_io.writing.ownership import ONE_FILE, Layout
from face_io.writing.staging import staged

_DOTS_PER_INCH = 110
_MOST_PIXELS_A_SIDE = 30_000  # Matplotlib refuses much larger pictures.


def escaped_text(text: str) -> str:
    """The text escaped, since Matplotlib takes what is between dollar signs for a formula."""
    return text.replace("$", r"\$")


def save_figure(figure: Figure, path: Path, force: bool, layout: Layout = ONE_FILE) -> None:
    """Save it in the format of the name's ending, which needs neither pyplot nor its backend."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    longest_side = max(figure.get_size_inches())
    with staged(path, force, layout) as stand_in:
        figure.savefig(stand_in, dpi=min(_DOTS_PER_INCH, _MOST_PIXELS_A_SIDE / longest_side))
