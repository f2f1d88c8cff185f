"""A set of real faces with every kind of fault planted in it, and the truth about each."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple

import numpy as np

from face_io.pixels.images import read_image, resize
from face_io.pixels.opencv import cv2
from face_io.placing.jitter import Jitter

# How an image came to be where it is.
REAL = "real"
MOVED = "Face of another person in the set"
OUTSIDER = "Face of somebody outside the set"
SECOND_PERSON = "Second person in a folder"
WRONG_MAJORITY = "Wrong majority in a folder"
COPY = "Altered copy"
SHARED_COPY = "Altered copy under another name"
WRONG_FACES = (MOVED, OUTSIDER, SECOND_PERSON, WRONG_MAJORITY)

_REALIGNING = Jitter(scale=0.03, rotation=2, shift=0.015, brightness=0.2)


class Image(NamedTuple):
    path: str
    name: str  # What the noisy list calls its person.
    person: str  # Who it is, by CelebA's labels.
    kind: str = REAL
    original: str = ""  # The path that it is a copy of.


class NoisySet:
    """`photos` has the paths of each person. `noise` multiplies the amount of each fault.

    Attributes:
        images: The noisy set.
        owners: The person whom each name stands for.
        test: A test set, which shares some people under other names, if `with_test`.
        real: The people of the noisy set, with all their photos and none of its faults.
    """

    def __init__(
        self, photos: Mapping[str, list[str]], noise: float, with_test: bool, seed: int
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._noise = noise
        people = self._random.permutation(sorted(photos)).tolist()
        outside = len(people) // 5
        self._outsiders = {person: list(photos[person]) for person in people[:outside]}
        self._unspoilt = {person: list(photos[person]) for person in people[outside:]}
        self._people = len(self._unspoilt)
        self.real = [Image(path, who, who) for who in self._unspoilt for path in photos[who]]
        self.owners = {person: person for person in self._unspoilt}
        self.images: list[Image] = []
        self.test: list[Image] = []

        self._plant_wrong_majorities()
        self._plant_second_people()
        self._plant_second_names()
        if with_test:
            self._plant_test_set()
        for person, paths in self._unspoilt.items():
            self._add(paths, person, person)
        self._plant_single_faces(seed)
        # The first of two equals is kept, so the order must not tell which was planted.
        self.images = [self.images[row] for row in self._random.permutation(len(self.images))]

    def _add(self, paths: list[str], name: str, person: str, kind: str = REAL) -> None:
        self.images += [Image(path, name, person, kind) for path in paths]

    def _take(self, share: float, fewest: int, most: int = 10**6) -> list[tuple[str, list[str]]]:
        """That share of the people, among those with so many photos and no fault yet."""
        fitting = [who for who, paths in self._unspoilt.items() if fewest <= len(paths) <= most]
        chosen = fitting[: round(share * self._noise * self._people)]
        return [(person, self._unspoilt.pop(person)) for person in chosen]

    def _plant_wrong_majorities(self) -> None:
        givers = self._take(0.01, 8)
        for (person, paths), (giver, given) in zip(self._take(0.01, 2, 4), givers):
            self._add(paths, person, person)
            self._add(given[: len(paths) + 1], person, giver, WRONG_MAJORITY)
            self._add(given[len(paths) + 1 :], giver, giver)

    def _plant_second_people(self) -> None:
        guests = [who for who, paths in self._outsiders.items() if len(paths) >= 3]
        for person, paths in self._take(0.02, 4):
            self._add(paths, person, person)
            if guests:
                guest = guests.pop()
                self._add(
                    self._outsiders.pop(guest)[: len(paths) - 1], person, guest, SECOND_PERSON
                )

    def _plant_second_names(self) -> None:
        for person, paths in self._take(0.06, 2):
            cut = self._random.integers(1, len(paths))
            self.owners[f"{person}b"] = person
            self._add(paths[:cut], person, person)
            self._add(paths[cut:], f"{person}b", person)

    def _plant_test_set(self) -> None:
        tested = []
        for person, paths in self._take(0.06, 2):
            cut = self._random.integers(1, len(paths))
            self._add(paths[:cut], person, person)
            tested.append((person, paths[cut:]))
        others = list(self._outsiders)[: len(self._outsiders) // 2]
        tested += [(person, self._outsiders.pop(person)) for person in others]
        for number, (person, paths) in enumerate(tested):
            self.test += [Image(path, f"tested{number}", person) for path in paths]

    def _plant_single_faces(self, seed: int) -> None:
        """A name gets wrong faces in proportion to its size, and keeps one face of its own."""
        real = [row for row, image in enumerate(self.images) if image.kind == REAL]
        names = [self.images[row].name for row in real]
        firsts = set(dict(zip(names, real)).values())
        count = round(0.01 * self._noise * len(real))

        def another_name(person: str) -> str:
            while True:
                name = names[self._random.integers(len(names))]
                if self.owners[name] != person:
                    return name

        spare = self._random.permutation([row for row in real if row not in firsts]).tolist()
        for row in spare[: 4 * count]:
            image = self.images[row]
            self.images[row] = image._replace(name=another_name(image.person), kind=MOVED)
        for person, path in list(self._outsiders_in_turn())[: 3 * count]:
            self._add([path], another_name(person), person, OUTSIDER)

        unmoved = [row for row in real if self.images[row].kind == REAL]
        for number, row in enumerate(self._random.permutation(unmoved)[: 4 * count]):
            image = self.images[row]
            copy = image._replace(
                path=f"copies/{seed}-{number}.jpg", original=image.path, kind=COPY
            )
            if number % 4 == 0:
                copy = copy._replace(name=another_name(image.person), kind=SHARED_COPY)
            self.images.append(copy)

    def _outsiders_in_turn(self) -> Iterator[tuple[str, str]]:
        rounds = defaultdict(list)
        for person, paths in self._outsiders.items():
            for turn, path in enumerate(paths):
                rounds[turn].append((person, path))
        for faces in rounds.values():
            yield from faces

    def write_copies(self, root: Path) -> list[str]:
        """Make the files of the copies, as another site would have them. Returns their paths."""
        (root / "copies").mkdir(exist_ok=True)
        copies = [image for image in self.images if image.original]
        for copy in copies:
            (root / copy.path).write_bytes(self._altered(read_image(root / copy.original)))
        return [copy.path for copy in copies]

    def _altered(self, image: np.ndarray) -> bytes:
        """Shrunk by up to half, aligned anew, perhaps mirrored or grey, and compressed again."""
        height, width = image.shape[:2]
        share = self._random.uniform(0.5, 1)
        small = resize(image, (round(share * height), round(share * width)))
        image = _REALIGNING.apply(resize(small, (height, width)), self._random, flip=True)
        if self._random.random() < 0.1:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        quality = int(self._random.integers(40, 95))
        return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
