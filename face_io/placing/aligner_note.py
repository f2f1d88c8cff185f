"""The note of how faces were aligned, which folders, training sets and feature files store."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

GIVEN_LANDMARKS = "given landmarks"
INSIGHTFACE = "insightface"  # Its packed sets come aligned, by whatever means.
UNRECORDED = "unrecorded"
_STORED_FORM = re.compile(
    r"""
    (?:mostly\ (?P<usual_method>[^;]*);\ )?
    (?P<means>.*?)
    (?:,?\ ?\bto\ (?P<height>\d+)x(?P<width>\d+))?
    (?P<patches>(?:,\ patch\ [^,]*)*)
    """,
    re.VERBOSE | re.DOTALL,
)
_SEARCH = re.compile(r", (?P<face>main|central|largest) face(?: from (?P<min_size>\d+) px)?$")
_BEFORE_PATCH = ", patch "


@dataclass(frozen=True)
class AlignerNote:
    """How a set of faces was aligned. Two sets with equal notes were aligned in the same way.

    Files hold `text`, whose form must not change, and `parse` reads it back.

    Attributes:
        means: What located the faces. It is "" if nothing is recorded.
        size: The height and width that they were aligned to, in pixels, if that is recorded.
        patches: The patch that was then cut from them. There are several if it was cut again.
        usual_method: The one of `methods.METHODS` by which most were aligned, or "".

    >>> note = AlignerNote.parse("mostly given box; given landmarks to 112x96")
    >>> note.size, note.usual_method
    ((112, 96), 'given box')
    >>> note.with_patch("eyes").text
    'mostly given box; given landmarks to 112x96, patch eyes'
    """

    means: str = ""
    size: tuple[int, int] | None = None
    patches: tuple[str, ...] = ()
    usual_method: str = ""

    @classmethod
    def of_landmarks(cls, size: tuple[int, int] | None = None) -> AlignerNote:
        """The note for given landmarks. A patch that is cut straight from a photo has no size."""
        return cls(GIVEN_LANDMARKS, size)

    @classmethod
    def of_detector(
        cls, detector: str, face: str, min_size: int | None, size: tuple[int, int]
    ) -> AlignerNote:
        """The note for the `face` (main, central or largest), of `min_size` pixels if given."""
        least = f" from {min_size} px" if min_size else ""
        return cls(f"{detector}, {face} face{least}", size)

    @classmethod
    def parse(cls, text: str) -> AlignerNote:
        """Text of another form, such as another program's, counts as the `means` alone."""
        parts = _STORED_FORM.fullmatch(text)
        assert parts  # The means match any text.
        size = None
        if parts["height"]:
            size = (int(parts["height"]), int(parts["width"]))
        patches = tuple(parts["patches"].split(_BEFORE_PATCH)[1:])
        return cls(parts["means"], size, patches, parts["usual_method"] or "")

    def with_patch(self, name: str) -> AlignerNote:
        """The note for the patches of that name, cut from these faces."""
        return replace(self, means=self.means or UNRECORDED, patches=(*self.patches, name))

    def with_usual_method(self, method: str) -> AlignerNote:
        return replace(self, usual_method=method)

    @property
    def search(self) -> tuple[str, int | None] | None:
        """The `face` and the `min_size` of a detector's note, or None for any other."""
        parts = _SEARCH.search(self.means)
        if not parts:
            return None
        return parts["face"], int(parts["min_size"]) if parts["min_size"] else None

    @property
    def text(self) -> str:
        text = self.means
        if self.size:
            separator = " " if self.means == GIVEN_LANDMARKS else ", "
            text += f"{separator}to {self.size[0]}x{self.size[1]}"
        for patch in self.patches:
            text += _BEFORE_PATCH + patch
        if self.usual_method:
            return f"mostly {self.usual_method}; {text}"
        return text
