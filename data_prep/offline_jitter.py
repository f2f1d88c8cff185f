"""A balanced copy of a tree of faces, in which small classes are filled up with jittered images."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.jitter import Jitter
from data_prep.lists.splitting import copy_name
from face_io import images
from face_io.digests import digest
from face_io.parallel import map_chunks
from face_io.text.folders import list_folder
from face_io.text.lines import write_lines
from face_io.text.list_files import LIST, names_file, read_list, write_list
from face_io.text.listing import Listing, indices_by_label
from face_io.writing.image_folder import IMAGE_ENDINGS, ImageFolder, aligner_of


def jitter_faces(
    root: Path,
    out: Path,
    span: Sequence[int],
    jitter: Jitter,
    listed: Path | None = None,
    seed: int = 0,
    force: bool = False,
) -> str:
    listing = read_list(listed, root) if listed else list_folder(root)
    least, most = span[0], span[-1]
    settings = {"span": span, "seed": seed, "images": len(listing.paths), **asdict(jitter)}
    settings["list"] = digest(listed) if listed else None
    writes = (*IMAGE_ENDINGS, LIST, names_file(Path(LIST)).name, "skipped.txt")
    folder = ImageFolder(out, [root], force, "jitter_faces", aligner_of(root), writes, **settings)
    unreadable: list[str] = []

    def fill(person: np.ndarray) -> list[str]:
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
                folder.write(path, content)
            if len(readable) == most:
                break
        names = list(readable)
        made: Counter[str] = Counter()
        for path in (names[n % len(names)] for n in range(least - len(names) if names else 0)):
            made[path] += 1
            copy = jitter.apply(readable[path], random, flip=True)
            name = copy_name(path, made[path])
            if not folder.has(name):
                folder.write(name, images.encode_for(name, copy))
        return names + [
            copy_name(path, n) for path, count in made.items() for n in range(1, count + 1)
        ]

    people = indices_by_label(listing.labels)
    filled = list(map_chunks(lambda chunk: fill(chunk[0]), people, 1, "Jittering", "person"))
    paths = [path for own in filled for path in own]
    labels = np.repeat(np.arange(len(filled)), list(map(len, filled)))
    result = Listing(out, paths, labels, listing.names, listing.numbers, listing.named)
    write_list(out / LIST, result)
    write_lines(out / "skipped.txt", sorted(unreadable))
    folder.finish()

    copies = len(set(paths).difference(listing.paths))
    unused = len(listing.paths) - (len(paths) - copies) - len(unreadable)
    return (
        f"{out}: {result}, listed in {out / LIST}\n  jittered copies: {copies:,}\n"
        f"  left out of large classes: {unused:,}\n  unreadable, listed in skipped.txt: "
        f"{len(unreadable):,}"
    )
