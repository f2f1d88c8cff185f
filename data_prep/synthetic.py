"""Drawn faces with exact labels, for the demo and the tests. They show no real person."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.pixels.images import encode_image
from face_io.pixels.opencv import cv2
from face_io.text.landmarks import POINT_COLUMNS

HEIGHT, WIDTH = 112, 96
POSES = (-30, -15, 0, 15, 30)  # yaw in degrees; positive looks to the image's right
LIGHTS = ("left", "front", "right")
POSE_NAMES = ("far left", "left", "frontal", "right", "far right")
EXPRESSIONS = ("neutral", "smile", "frown", "surprise")
GENDERS = ("female", "male")

_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Person:
    """Lengths are in pixels, colours BGR."""

    gender: int
    skin: np.ndarray
    hair: np.ndarray
    iris: np.ndarray
    head_width: float
    head_height: float
    hairline: float
    eye_offset: float
    eye_size: float
    brow_height: float
    brow_slope: float
    nose_length: float
    nose_width: float
    mouth_width: float
    mouth_height: float
    beard: bool

    @classmethod
    def draw_from(cls, random: np.random.Generator) -> Person:
        between, gender = random.uniform, int(random.integers(2))
        return cls(
            gender=gender,
            skin=between(0.45, 1) * np.array([between(150, 195), between(185, 205), 240]),
            hair=between(0.1, 1) * np.array([between(40, 110), between(90, 170), 190]),
            iris=between(20, 150, 3),
            head_width=between(31, 38) + 2 * gender,
            head_height=between(44, 52),
            hairline=between(20, 36),
            eye_offset=between(14, 20),
            eye_size=between(4.5, 7.5),
            brow_height=between(6, 12),
            brow_slope=between(-2.5, 2.5),
            nose_length=between(14, 23),
            nose_width=between(3.5, 8),
            mouth_width=between(10, 17),
            mouth_height=between(85, 94),
            beard=bool(gender and random.random() < 0.4),
        )


@dataclass(frozen=True)
class Face:
    image: np.ndarray
    landmarks: np.ndarray  # 5 x (x, y), in the order of POINTS; pixel centres from 0
    pose: int
    light: int
    expression: int


class _Canvas:
    """Draws on a turned head: x counts from the face's middle, and depth towards the viewer."""

    def __init__(self, background: np.ndarray, yaw_degrees: float) -> None:
        self.image = np.full((HEIGHT, WIDTH, 3), background, np.uint8)
        self.sin, self.cos = np.sin(np.radians(yaw_degrees)), np.cos(np.radians(yaw_degrees))

    def at(self, x: float, y: float, depth: float = 16) -> np.ndarray:
        return np.array([(WIDTH - 1) / 2 + x * self.cos + depth * self.sin, y])

    def oval(
        self,
        centre: np.ndarray,
        radii: Sequence[float],
        colour: np.ndarray,
        arc: Sequence[int] = (0, 360),
    ) -> None:
        angles = np.radians(np.linspace(*arc, 40))  # type: ignore[call-overload]
        self.shape(centre + np.stack([np.cos(angles), np.sin(angles)], 1) * radii, colour)

    def shape(self, points: np.ndarray, colour: np.ndarray) -> None:
        fixed = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(self.image, [fixed], colour.tolist(), cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_face(person: Person, random: np.random.Generator) -> Face:
    pose, light, expression = (
        int(random.integers(len(kinds))) for kinds in (POSES, LIGHTS, EXPRESSIONS)
    )
    canvas = _Canvas(random.uniform(30, 225, 3), POSES[pose])
    _draw_head(canvas, person, clothes=random.uniform(20, 235, 3))
    mood = EXPRESSIONS[expression]
    landmarks = [*_draw_eyes(canvas, person, mood), _draw_nose(canvas, person)]
    landmarks += _draw_mouth(canvas, person, mood)

    warp = cv2.getRotationMatrix2D(
        (WIDTH / 2, HEIGHT / 2), random.uniform(-6, 6), random.uniform(0.94, 1.06)
    )
    warp[:, 2] = warp[:, 2] + random.uniform(-2, 2, 2)
    image = cv2.warpAffine(canvas.image, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    shading = 1 + 0.35 * (light - 1) * np.linspace(-1, 1, WIDTH)[:, None]
    lit = image * shading * random.uniform(0.7, 1.1) * random.uniform(0.92, 1.08, 3)
    noisy = np.clip(lit + 3 * random.standard_normal(lit.shape, np.float32), 0, 255).astype(
        np.uint8
    )
    return Face(noisy, np.array(landmarks) @ warp[:, :2].T + warp[:, 2], pose, light, expression)


def _draw_head(canvas: _Canvas, person: Person, clothes: np.ndarray) -> None:
    width, height = person.head_width, person.head_height
    if GENDERS[person.gender] == "female":
        canvas.oval(canvas.at(0, 64, -4), (width + 8, 60), person.hair)
    canvas.oval(canvas.at(0, 122, 0), (50, 20), clothes)
    canvas.oval(canvas.at(0, 46, -2), (width + 3, 40), person.hair)
    canvas.oval(canvas.at(0, 58, 3), (width, height), person.skin)
    if person.beard:
        chin = (0.72 * width, height - 22)
        canvas.oval(canvas.at(0, 80, 8), chin, (person.hair + person.skin) / 2.5, (0, 180))
    canvas.oval(
        canvas.at(0, person.hairline, 2),
        (0.9 * width, person.hairline - 5),
        person.hair,
        (180, 360),
    )


def _draw_eyes(canvas: _Canvas, person: Person, mood: str) -> list[np.ndarray]:
    size, opening = person.eye_size, {"surprise": 0.8, "smile": 0.42}.get(mood, 0.55)
    brow_y = 52 - person.brow_height - 2 * (mood == "surprise")
    slope = person.brow_slope - 2 * (mood == "frown")
    thickness = 1.2 + person.gender
    eyes = []
    for side in (-1, 1):
        x = side * person.eye_offset
        eyes.append(canvas.at(x, 52))
        canvas.oval(eyes[-1], (size * canvas.cos, size * opening), np.full(3, 235))
        canvas.oval(eyes[-1], (size * 0.42, size * 0.42), person.iris)
        canvas.oval(eyes[-1], (size * 0.15, size * 0.15), np.zeros(3))
        inner, outer = (
            canvas.at(x - side * 7, brow_y - slope),
            canvas.at(x + side * 8, brow_y + slope),
        )
        up = np.array([0, -thickness])
        canvas.shape(np.array([inner, outer, outer + up, inner + up]), person.hair * 0.6)
    return eyes


def _draw_nose(canvas: _Canvas, person: Person) -> np.ndarray:
    y = 52 + person.nose_length
    tip = canvas.at(0, y, 26)
    wings = [canvas.at(side * person.nose_width, y + 1, 18) for side in (-1, 1)]
    canvas.shape(np.array([canvas.at(0, 54, 18), wings[0], wings[1]]), person.skin * 0.86)
    canvas.oval(tip, (person.nose_width * 0.55, 2), person.skin * 0.7)
    return tip


def _draw_mouth(canvas: _Canvas, person: Person, mood: str) -> list[np.ndarray]:
    half = person.mouth_width * {"smile": 1.12, "surprise": 0.7}.get(mood, 1)
    bend = {"smile": 5, "frown": -4}.get(mood, 0)
    opening = 5 if mood == "surprise" else 2.2 - 0.8 * person.gender
    along = np.linspace(-1, 1, 15)
    middle = np.array(
        [canvas.at(half * t, person.mouth_height - bend * (t * t - 0.5)) for t in along]
    )
    lips = np.outer(np.sqrt(1 - along**2), (0, opening))
    canvas.shape(
        np.concatenate([middle - lips, (middle + lips)[::-1]]), person.skin * (0.4, 0.35, 0.75)
    )
    return [middle[0], middle[-1]]


def write_faces(folder: Path, people: int, images_each: int, seed: int = 0) -> None:
    """`folder/NAME/NAME_0001.png` and so on, as LFW is laid out, with `folder/labels.csv`."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "labels.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "gender", "pose", "light", "expression", *POINT_COLUMNS])
        for number in range(people):
            random = np.random.default_rng([seed, number])
            # Another seed draws other people, who must not have the same names.
            name = f"synthetic{number:04d}s{seed}" if seed else f"synthetic{number:04d}"
            person = Person.draw_from(random)
            (folder / name).mkdir(exist_ok=True)
            for index in range(1, images_each + 1):
                face, path = draw_face(person, random), f"{name}/{name}_{index:04d}.png"
                (folder / path).write_bytes(encode_image(face.image, lossless=True))
                labels = [("female", "male")[person.gender], POSE_NAMES[face.pose]]
                labels += [LIGHTS[face.light], EXPRESSIONS[face.expression]]
                table.writerow([path, *labels, *face.landmarks.round(2).ravel()])
