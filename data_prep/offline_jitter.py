"""A balanced copy of a tree of faces, in which small classes are filled up with jittered images."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.datasets import open_listing
from face_io.digests import origin_of
from face_io.lists.folders import list_folder
from face_io.lists.list_files import LIST, write_list
from face_io.lists.listing import Listing, indices_by_label
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.placing.jitter import Jitter
from face_io.text.lines import write_lines
from face_io.writing.copy_names import copy_name
from face_io.writing.image_folder import aligner_of
from face_io.writing.output_folder import OutputFolder


def jitter_faces(
    root: Path,
    out: Path,
    span: Sequence[int],
    jitter: Jitter,
    listed: Path | None = None,
    seed: int = 0,
    force: bool = False,
) -> str:
    listing = open_listing(listed, root) if listed else list_folder(root)
    least, most = span[0], span[-1]
    settings = {"span": span, "seed": seed, **asdict(jitter)}
    people = indices_by_label(listing.labels)
    unreadable: list[str] = []

    def origin_for(person: np.ndarray) -> str:
        """Which images are taken, and how they are jittered, follows from all of a person's."""
        paths = [listing.paths[index] for index in person]
        return origin_of(root, paths, int(listing.labels[person[0]]))

    def fill(person: np.ndarray, origin: str) -> list[str]:
        """Person by person, so that only readable images count towards the range."""
        random = np.random.default_rng([seed, listing.labels[person[0]]])
        readable: dict[str, np.ndarray] = {}
        for path in dict.fromkeys(listing.paths[index] for index in random.permutation(person)):
            try:
                content = images.read_content(os.path.join(root, path))
                readable[path] = images.decode_image(content, path, gray=None)
            except images.UnreadableImage as error:
                unreadable.append(f"{path}: {error.reason}")
                continue
            if not folder.has(path):
                folder.write(path, content, origin)
            if len(readable) == most:
                break
        names = list(readable)
        copies = []
        made: Counter[str] = Counter()
        for path in (names[n % len(names)] for n in range(least - len(names) if names else 0)):
            made[path] += 1
            while copy_name(path, made[path]) in readable:  # The input is jittered itself.
                made[path] += 1
            copy = jitter.apply(readable[path], random, flip=True)
            name = copy_name(path, made[path])
            copies.append(name)
            if not folder.has(name):
                folder.write(name, images.encode_for(name, copy), origin)
        return names + sorted(copies)

    origins = list(map(origin_for, people))
    aligner = aligner_of(root)
    with OutputFolder(
        out, [root], force, "jitter_faces", aligner, listing.paths, **settings
    ) as folder:
        folder.keep(set(origins))
        work = list(zip(people, origins))
        filled = list(map_chunks(lambda chunk: fill(*chunk[0]), work, 1, "Jittering", "person"))
        paths = [path for own in filled for path in own]
        labels = np.repeat(np.arange(len(filled)), list(map(len, filled)))
        result = Listing(out, paths, labels, listing.names, listing.numbers, listing.named)
        with folder.summaries() as scratch:
            write_list(scratch / LIST, result)
            write_lines(scratch / "skipped.txt", sorted(unreadable))
        folder.finish()

    copies = len(set(paths).difference(listing.paths))
    unused = len(listing.paths) - (len(paths) - copies) - len(unreadable)
    lines = [
        f"{out}: {result}, listed in {out / LIST}",
        f"  jittered copies: {copies:,}",
        f"  left out of large classes: {unused:,}",
        f"  unreadable, listed in skipped.txt: {len(unreadable):,}",
    ]
    return "\n".join(lines + folder.removal_lines())
