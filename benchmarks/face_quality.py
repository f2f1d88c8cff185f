"""What small, blurred, dark and cut faces do to MobileFaceNet's scores, and how many are refused.

The limits of data_prep.detection.quality come from this table, which uses the tuning people of
group_photos.py. Spoiled faces are scored against sound ones of the same person, and against
spoiled ones of other people: where that second figure rises, strangers would get names.
"""

from __future__ import annotations

import functools
from typing import Callable, Tuple

import numpy as np
from tabulate import tabulate

from benchmarks.commands import mobilefacenet, real_data
from benchmarks.group_photos import photos_by_person
from data_prep.detection.faces import A_FACE, BEYOND_CHANCE, SURE, FoundFace
from data_prep.detection.finding import cut_face, find_faces
from data_prep.detection.quality import problem_of
from face_io.pixels import images
from face_io.pixels.opencv import cv2
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.detection import make_detector
from facecaffe.recognition.mirrors import run_with_mirrors
from facecaffe.recognition.runner import FeatureModel

Sample = Tuple[np.ndarray, np.ndarray]  # A photo, and the five points of its face.
_SIZE = (112, 96)
_CFP_PEOPLE = 120
_CONFIDENCES = (A_FACE, BEYOND_CHANCE, SURE)


def _scale_of(points: np.ndarray) -> float:
    return abs(geometry.fit(points).factor)


def shrunk(side: float, image: np.ndarray, points: np.ndarray) -> Sample:
    length = round(len(image) * side / geometry.BOX_SIDE / _scale_of(points))
    return images.resize(image, (length, length)), (points + 0.5) * length / len(image) - 0.5


def blurred(sigma: float, image: np.ndarray, points: np.ndarray) -> Sample:
    return cv2.GaussianBlur(image, (0, 0), sigma * _scale_of(points)), points


def darkened(share: float, image: np.ndarray, points: np.ndarray) -> Sample:
    return image * share, points


def cut_at(column: float, image: np.ndarray, points: np.ndarray) -> Sample:
    """The photo ends at that column of the aligned face, whose first eye is at 30."""
    left = int(geometry.fit(points)(column + 52j).real)
    return image[:, left:], points - [left, 0]


def _as_a_camera_would(image: np.ndarray, random: np.random.Generator) -> Photo:
    noisy = np.clip(image + random.normal(0, 1.5, image.shape), 0, 255).astype(np.uint8)
    _, content = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 85])
    return Photo.from_content(content.tobytes(), "")


def _judged(photo: Photo, points: np.ndarray) -> str | None:
    side = _scale_of(points) * geometry.BOX_SIDE
    return problem_of(photo, FoundFace(np.array([0, 0, side, side]), points, 1))


def _features(model: FeatureModel, faces: list[np.ndarray]) -> np.ndarray:
    parts = [run_with_mirrors(model, [face], ["fc5"])[0] for face in faces]
    features = np.concatenate([sides.original + sides.mirrored for sides in parts])
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def profiles_by_confidence(model: FeatureModel) -> list[dict[str, object]]:
    """How well CFP's profiles match their people's frontal faces, by YuNet's confidence."""
    detector = make_detector(real_data() / "models/yunet")
    confidences = []
    scores = []
    for folder in sorted(real_data().glob("cfp/**/profile"))[:_CFP_PEOPLE]:
        files = [folder.parent / "frontal/01.jpg", *sorted(folder.iterdir())[:3]]
        photos = [Photo.from_file(file) for file in files]
        mains = [(photo, face) for photo in photos for face in find_faces(photo, detector)[:1]]
        features = _features(model, [cut_face(photo, face.points, _SIZE) for photo, face in mains])
        confidences += [face.confidence for _, face in mains[1:]]
        scores += list(features[1:] @ features[0])
    bands = np.digitize(confidences, _CONFIDENCES) - 1
    rows: list[dict[str, object]] = []
    for band, least in enumerate(_CONFIDENCES):
        own = np.array(scores)[bands == band]
        rows.append({"confidence from": str(least), "profiles": len(own), "mean score": own.mean()})
    return rows


def main() -> None:
    lines = (real_data() / "lfw/lfw_landmark.txt").read_text().splitlines()
    points_of = {path: np.array(rest, float).reshape(5, 2) for path, *rest in map(str.split, lines)}
    files = [file for own in photos_by_person(True) if len(own) > 1 for file in own[:2]]
    samples = [
        (images.read_image(one), points_of[f"{one.parent.name}/{one.name}"]) for one in files
    ]
    people = np.array([file.parent.name for file in files])
    differ = people[:, None] != people
    same = ~differ & ~np.eye(len(files), dtype=bool)

    spoilers: dict[str, Callable[..., Sample]] = {"as they are": lambda *sample: sample}
    for title, spoil, amounts in [
        ("side in pixels", shrunk, (32, 22, 16, 12)),
        ("blur in aligned pixels", blurred, (2, 3, 4)),
        ("share of the light", darkened, (0.25, 0.12, 0.06)),
        ("edge at column", cut_at, (24, 36)),
    ]:
        spoilers.update({f"{title} {one}": functools.partial(spoil, one) for one in amounts})

    model = FeatureModel(ModelChoice(*mobilefacenet()))
    sound = _features(model, [cut_face(Photo(image, ""), at, _SIZE) for image, at in samples])
    random = np.random.default_rng(0)
    rows = []
    for title, spoil in spoilers.items():
        spoiled = [spoil(*sample) for sample in samples]
        photos = [(_as_a_camera_would(image, random), points) for image, points in spoiled]
        features = _features(model, [cut_face(*photo, _SIZE) for photo in photos])
        row = {
            "faces": title,
            "same person, mean": (features @ sound.T)[same].mean(),
            "others, top 0.1%": np.quantile((features @ features.T)[differ], 0.999),
            "refused": np.mean([_judged(*photo) is not None for photo in photos]),
        }
        rows.append(row)
    print(tabulate(rows, "keys", floatfmt=".2f"))
    print()
    print(tabulate(profiles_by_confidence(model), "keys", floatfmt=".2f"))


if __name__ == "__main__":
    main()
