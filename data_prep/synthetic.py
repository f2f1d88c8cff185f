"""Drawn faces with exact labels, for the demo and the tests. They show no real person.

A seed always gives the same faces, so the order in which random numbers are drawn must stay.
"""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data_prep.cartoon import HEIGHT, WIDTH, Canvas, Looks, draw_portrait
from face_io.pixels.images import encode_image
from face_io.pixels.opencv import cv2
from face_io.text.landmarks import POINT_COLUMNS

POSES = (-30, -15, 0, 15, 30)  # Yaw in degrees. A positive one looks to the image's right.
POSE_NAMES = ("far left", "left", "frontal", "right", "far right")
LIGHTS = ("left", "front", "right")
EXPRESSIONS = ("neutral", "smile", "frown", "surprise")

_SHADING = {"left": -0.35, "front": 0, "right": 0.35}  # The change at the image's right edge.
_NOISE = 3  # The standard deviation, in grey levels.


@dataclass(frozen=True)
class _Picture:
    image: np.ndarray  # HEIGHT x WIDTH x 3, BGR
    landmarks: np.ndarray  # 5 x (x, y), in pixels from 0
    pose: str
    light: str
    expression: str


def write_faces(folder: str | Path, people: int, images_each: int, seed: int = 0) -> None:
    """Draw faces of 112x96 pixels into `folder`, laid out as LFW is.

    Each person gets `NAME/NAME_0001.png` and so on. `labels.csv` gives each image's gender, pose,
    light, expression and five landmarks. Another `seed` gives other people, with other names.

    Example:
        >>> from data_prep.synthetic import write_faces
        >>> write_faces("drawn", people=12, images_each=6)
    """
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "labels.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "gender", "pose", "light", "expression", *POINT_COLUMNS])
        for number in range(people):
            name = _name(number, seed)
            (folder / name).mkdir(exist_ok=True)
            random = np.random.default_rng([seed, number])
            looks = Looks.at_random(random)
            for index in range(1, images_each + 1):
                picture = _take_picture(looks, random)
                path = f"{name}/{name}_{index:04d}.png"
                (folder / path).write_bytes(encode_image(picture.image, lossless=True))
                labels = [looks.gender, picture.pose, picture.light, picture.expression]
                table.writerow([path, *labels, *picture.landmarks.round(2).ravel()])


def _name(number: int, seed: int) -> str:
    """Another seed draws other people, who must not have the same names."""
    name = f"synthetic{number:04d}"
    return f"{name}s{seed}" if seed else name


def _take_picture(looks: Looks, random: np.random.Generator) -> _Picture:
    pose = random.integers(len(POSES))
    light = LIGHTS[random.integers(len(LIGHTS))]
    expression = EXPRESSIONS[random.integers(len(EXPRESSIONS))]
    background = random.uniform(30, 225, 3)
    clothes = random.uniform(20, 235, 3)

    canvas = Canvas(background, POSES[pose])
    landmarks = draw_portrait(canvas, looks, expression, clothes)
    image, landmarks = _misaligned(canvas.image, landmarks, random)
    return _Picture(_lit(image, light, random), landmarks, POSE_NAMES[pose], light, expression)


def _misaligned(
    image: np.ndarray, landmarks: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Turn, scale and shift both a little, since no real alignment is exact."""
    degrees = random.uniform(-6, 6)
    scale = random.uniform(0.94, 1.06)
    warp = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, scale)
    shift = random.uniform(-2, 2, 2)
    warp[:, 2] = warp[:, 2] + shift
    warped = cv2.warpAffine(image, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    return warped, landmarks @ warp[:, :2].T + warp[:, 2]


def _lit(image: np.ndarray, light: str, random: np.random.Generator) -> np.ndarray:
    """Light the image from one side, and add a camera's exposure, tint and noise."""
    shading = 1 + _SHADING[light] * np.linspace(-1, 1, WIDTH)[:, None]
    exposure = random.uniform(0.7, 1.1)
    tint = random.uniform(0.92, 1.08, 3)
    noise = _NOISE * random.standard_normal(image.shape, np.float32)
    lit = image * shading * exposure * tint
    return np.clip(lit + noise, 0, 255).astype(np.uint8)
