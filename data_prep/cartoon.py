"""Draws the cartoon of a face, for data_prep.synthetic. Lengths are pixels, and colours BGR."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from face_io.pixels.opencv import cv2

HEIGHT = 112
WIDTH = 96
GENDERS = ("female", "male")

_SUBPIXEL_BITS = 4
_EYE_Y = 52
_SIDES = (-1, 1)  # The image's left, and its right.
# The angles between which an oval is drawn, in degrees clockwise from the right.
_WHOLE = (0, 360)
_LOWER_HALF = (0, 180)
_UPPER_HALF = (180, 360)


@dataclass(frozen=True)
class Looks:
    """What stays the same in all pictures of one person."""

    gender: str
    skin: np.ndarray
    hair: np.ndarray
    iris: np.ndarray
    head_width: float  # This and the other sizes are measured from the middle of each part.
    head_height: float
    hairline: float
    eye_offset: float
    eye_size: float
    brow_height: float
    brow_slope: float
    nose_length: float
    nose_width: float
    mouth_width: float
    mouth_y: float
    has_beard: bool

    @classmethod
    def at_random(cls, random: np.random.Generator) -> Looks:
        between = random.uniform
        gender = GENDERS[random.integers(2)]
        is_male = gender == "male"
        extra_width = 2 if is_male else 0
        return cls(
            gender=gender,
            skin=between(0.45, 1) * np.array([between(150, 195), between(185, 205), 240]),
            hair=between(0.1, 1) * np.array([between(40, 110), between(90, 170), 190]),
            iris=between(20, 150, 3),
            head_width=between(31, 38) + extra_width,
            head_height=between(44, 52),
            hairline=between(20, 36),
            eye_offset=between(14, 20),
            eye_size=between(4.5, 7.5),
            brow_height=between(6, 12),
            brow_slope=between(-2.5, 2.5),
            nose_length=between(14, 23),
            nose_width=between(3.5, 8),
            mouth_width=between(10, 17),
            mouth_y=between(85, 94),
            has_beard=is_male and random.random() < 0.4,
        )


class Canvas:
    """An image of a head that is turned to one side, on a plain background."""

    def __init__(self, background: np.ndarray, yaw_degrees: float) -> None:
        self.image = np.full((HEIGHT, WIDTH, 3), background, np.uint8)
        self.sin = np.sin(np.radians(yaw_degrees))
        self.cos = np.cos(np.radians(yaw_degrees))

    def at(self, x: float, y: float, depth: float = 16) -> np.ndarray:
        """Where a point shows. `x` counts from the head's middle, and `depth` towards us."""
        return np.array([(WIDTH - 1) / 2 + x * self.cos + depth * self.sin, y])

    def oval(
        self,
        centre: np.ndarray,
        radii: tuple[float, float],
        colour: np.ndarray,
        arc: tuple[int, int] = _WHOLE,
    ) -> None:
        angles = np.radians(np.linspace(arc[0], arc[1], 40))
        circle = np.stack([np.cos(angles), np.sin(angles)], 1)
        self.polygon(centre + circle * radii, colour)

    def polygon(self, points: np.ndarray, colour: np.ndarray) -> None:
        fixed_point = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(self.image, [fixed_point], colour.tolist(), cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_portrait(canvas: Canvas, looks: Looks, expression: str, clothes: np.ndarray) -> np.ndarray:
    """Draw the person, and return the 5 x (x, y) places of eyes, nose and mouth corners."""
    _draw_head(canvas, looks, clothes)
    eyes = []
    for side in _SIDES:
        eyes.append(_draw_eye(canvas, looks, expression, side))
        _draw_brow(canvas, looks, expression, side)
    nose = _draw_nose(canvas, looks)
    mouth_corners = _draw_mouth(canvas, looks, expression)
    return np.array([*eyes, nose, *mouth_corners])


def _draw_head(canvas: Canvas, looks: Looks, clothes: np.ndarray) -> None:
    """The parts are drawn from back to front."""
    width = looks.head_width
    if looks.gender == "female":
        canvas.oval(canvas.at(0, 64, -4), (width + 8, 60), looks.hair)  # Long hair
    canvas.oval(canvas.at(0, 122, 0), (50, 20), clothes)
    canvas.oval(canvas.at(0, 46, -2), (width + 3, 40), looks.hair)
    canvas.oval(canvas.at(0, 58, 3), (width, looks.head_height), looks.skin)
    if looks.has_beard:
        chin = (0.72 * width, looks.head_height - 22)
        canvas.oval(canvas.at(0, 80, 8), chin, (looks.hair + looks.skin) / 2.5, _LOWER_HALF)
    fringe = (0.9 * width, looks.hairline - 5)
    canvas.oval(canvas.at(0, looks.hairline, 2), fringe, looks.hair, _UPPER_HALF)


def _draw_eye(canvas: Canvas, looks: Looks, expression: str, side: int) -> np.ndarray:
    """Return its centre."""
    size = looks.eye_size
    opening = {"surprise": 0.8, "smile": 0.42}.get(expression, 0.55)
    centre = canvas.at(side * looks.eye_offset, _EYE_Y)
    white = np.full(3, 235)
    black = np.zeros(3)
    canvas.oval(centre, (size * canvas.cos, size * opening), white)
    canvas.oval(centre, (size * 0.42, size * 0.42), looks.iris)
    canvas.oval(centre, (size * 0.15, size * 0.15), black)
    return centre


def _draw_brow(canvas: Canvas, looks: Looks, expression: str, side: int) -> None:
    x = side * looks.eye_offset
    y = _EYE_Y - looks.brow_height
    slope = looks.brow_slope
    if expression == "surprise":
        y -= 2
    if expression == "frown":
        slope -= 2
    inner = canvas.at(x - side * 7, y - slope)
    outer = canvas.at(x + side * 8, y + slope)
    thickness = 2.2 if looks.gender == "male" else 1.2
    up = np.array([0, -thickness])
    canvas.polygon(np.array([inner, outer, outer + up, inner + up]), looks.hair * 0.6)


def _draw_nose(canvas: Canvas, looks: Looks) -> np.ndarray:
    """Return its tip."""
    y = _EYE_Y + looks.nose_length
    bridge = canvas.at(0, _EYE_Y + 2, 18)
    wings = [canvas.at(side * looks.nose_width, y + 1, 18) for side in _SIDES]
    canvas.polygon(np.array([bridge, *wings]), looks.skin * 0.86)
    tip = canvas.at(0, y, 26)
    canvas.oval(tip, (looks.nose_width * 0.55, 2), looks.skin * 0.7)
    return tip


def _draw_mouth(canvas: Canvas, looks: Looks, expression: str) -> list[np.ndarray]:
    """Return its two corners."""
    width = looks.mouth_width * {"smile": 1.12, "surprise": 0.7}.get(expression, 1)
    bend = {"smile": 5, "frown": -4}.get(expression, 0)
    opening = 2.2
    if looks.gender == "male":
        opening -= 0.8
    if expression == "surprise":
        opening = 5

    along = np.linspace(-1, 1, 15)  # From one corner to the other.
    heights = looks.mouth_y - bend * (along * along - 0.5)
    middle = np.array([canvas.at(x, y) for x, y in zip(width * along, heights)])
    lip = np.outer(np.sqrt(1 - along**2), (0, opening))
    upper_edge = middle - lip
    lower_edge = middle + lip
    outline = np.concatenate([upper_edge, lower_edge[::-1]])
    canvas.polygon(outline, looks.skin * (0.4, 0.35, 0.75))
    return [middle[0], middle[-1]]
