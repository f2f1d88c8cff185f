"""The demo's split: some people train the net, and others make the pairs."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from data_prep.lists.copies import find_copies
from face_eval.verification.drawing import write_random_pairs
from face_io.errors import InputError
from face_io.lists.listing import Listing, indices_by_label
from face_io.log import log
from face_io.pixels.unreadable import UnreadableImages
from face_io.text.lines import write_lines

# These keep the demo to about a minute, however many faces there are.
_MOST_PEOPLE_TRAINED = 1000
_MOST_PEOPLE_HELD_OUT = 100
_MOST_IMAGES_EACH = 20
_PAIRS_OF_EACH_KIND = 500

_FEWEST_PAIRS_OF_ONE_PERSON = 5


def hold_people_out(listing: Listing, train_list: Path, pairs: Path) -> None:
    """Write a list to train on, and pairs of about a fifth of the people, who are not in it."""
    trained_people, tested_people = _split_people(listing)
    trained = _all_images(trained_people)
    tested = _without_copies(listing, _all_images(tested_people), trained)
    tested = _readable(listing, tested)

    _, images_each = np.unique(listing.labels[tested], return_counts=True)
    pairs_of_one_person = np.sum(images_each * (images_each - 1) // 2)
    has_enough_people = len(trained_people) >= 2 and len(images_each) >= 2
    if not has_enough_people or pairs_of_one_person < _FEWEST_PAIRS_OF_ONE_PERSON:
        raise InputError(
            f"{listing.root} has too few faces to hold some out. The demo needs about four people "
            "with three images each, in a folder per person."
        )

    lines = [f"{listing.paths[image]} {listing.labels[image]}" for image in trained]
    write_lines(train_list, lines)
    tested_paths = [listing.paths[image] for image in tested]
    write_random_pairs(pairs, tested_paths, listing.labels[tested], _PAIRS_OF_EACH_KIND, seed=0)
    log.info(
        f"Of {len(listing.paths):,} images of {listing.people_count:,} people, "
        f"{len(trained):,} of {len(trained_people):,} people train the net, "
        f"and {len(tested):,} of {len(images_each):,} other people make the pairs."
    )


def _split_people(listing: Listing) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the people to train on and those to test, each as the indices of their images."""
    random = np.random.default_rng(0)
    people = []
    for images in indices_by_label(listing.labels):
        people.append(random.permutation(images)[:_MOST_IMAGES_EACH])
    can_be_paired = sum(len(images) > 1 for images in people)
    wanted = min(max(2, can_be_paired // 5), _MOST_PEOPLE_HELD_OUT)

    trained = []
    tested: list[np.ndarray] = []
    for person in random.permutation(len(people)):
        images = people[person]
        if len(images) > 1 and len(tested) < wanted:
            tested.append(images)
        else:
            trained.append(images)
    return trained[:_MOST_PEOPLE_TRAINED], tested


def _all_images(people: list[np.ndarray]) -> list[int]:
    return [int(image) for images in people for image in images]


def _without_copies(listing: Listing, images: list[int], trained: list[int]) -> list[int]:
    """Leave out the images that repeat a trained one, or an earlier one of their own."""
    paths = [listing.paths[image] for image in trained + images]
    sources = find_copies(listing.root, paths).sources
    trained_sources = set(sources[: len(trained)])
    originals = []
    for place, image in enumerate(images, len(trained)):
        if sources[place] == place and place not in trained_sources:
            originals.append(image)
    if len(originals) < len(images):
        log.info(f"Left out of the pairs: {len(images) - len(originals):,} copies of other images")
    return originals


def _readable(listing: Listing, images: list[int]) -> list[int]:
    unreadable = UnreadableImages()
    readable = [image for image in images if unreadable.read(listing.root, listing.paths[image])]
    for entry in unreadable.entries():
        log.info(f"Left out of the pairs: {entry}")
    return readable
