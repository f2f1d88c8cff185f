"""Which images of a build train and which validate, such that none does both."""

from __future__ import annotations

from typing import Iterable, NamedTuple

import numpy as np

from data_prep.building.settings import BuildSettings
from data_prep.building.source_images import NO_LABEL, SourceImages
from data_prep.lists.splitting import are_jittered, originals, split_by_image
from face_io.calls import option
from face_io.provenance.overlap import Overlap, Overlaps


class Division(NamedTuple):
    """The indices of the images for each set, in the order in which to write them."""

    parts: list[np.ndarray]  # The training set's, and then the validation set's if there is one.
    left_out: int  # The number of images in neither.


def divide(source: SourceImages, settings: BuildSettings) -> Division:
    """Take the validation list's images, or a random share, or none, as the settings say."""
    random = np.random.default_rng(settings.seed)
    usable = source.usable()
    if settings.val_list:
        is_training = usable < source.training_count
        is_labelled = source.labels[usable] != NO_LABEL
        parts = [usable[is_training], usable[~is_training & is_labelled]]
    elif settings.val:
        # The share is drawn from distinct images, so every file is read before any is written.
        fraction = settings.val_fraction
        parts = list(split_by_image(_originals(source), usable, source.anchors, fraction, random))
    else:
        parts = [usable]

    left_out = len(usable) - sum(len(part) for part in parts)
    if settings.shuffle:
        parts = [random.permutation(part) for part in parts]
    return Division(parts, left_out)


def _originals(source: SourceImages) -> np.ndarray:
    paths = source.listing.paths
    return originals(paths, source.fingerprints(np.arange(len(paths))))


class LeakWatch:
    """Stops a build whose validation list shares images with the training images.

    Comparing them all beforehand would read every file twice. So training images are looked up
    as they are written, and all are compared only after a match, to count the shared ones.
    """

    def __init__(self, source: SourceImages, division: Division, settings: BuildSettings) -> None:
        self.overlaps = Overlaps(allowed=settings.allow_overlap)
        self._source = source
        self._division = division
        self._val_list = settings.val_list
        self._watched: set[int] = set()
        if not settings.val_list:
            return
        if are_jittered(source.listing.paths).any():
            self._compare_all()  # A jittered copy has other bytes than its original.
        else:
            _, validation = division.parts
            self._watched = set(source.fingerprints(validation).tolist())

    def check(self, fingerprints: Iterable[int]) -> None:
        """Raise if one of these training images is a validation image, unless that is allowed."""
        if not self._watched.isdisjoint(fingerprints):
            self._watched = set()
            self._compare_all()

    def _compare_all(self) -> None:
        listing = self._source.listing
        training, validation = self._division.parts
        original_of = _originals(self._source)
        is_shared = np.isin(original_of[validation], original_of[training])
        shared = [listing.paths[index] for index in np.sort(validation[is_shared])]
        overlap = Overlap(str(self._val_list), "the training images", shared, len(validation))
        remedy = f"Make both lists with split_list and {option('root', str(listing.root))}"
        self.overlaps.add(overlap, remedy)
