"""The whole workflow in a minute, through the real commands."""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.lists.copies import find_copies
from data_prep.synthetic import write_faces
from face_eval.verification.drawing import write_random_pairs
from face_io.errors import InputError
from face_io.lists.folders import list_folder
from face_io.lists.listing import Listing, indices_by_label
from face_io.pixels.images import UnreadableImage, read_image
from face_io.text.lines import write_lines
from face_io.writing.image_folder import DEMO
from face_io.writing.output_folder import ForeignFiles, OutputFolder
from face_io.writing.ownership import set_aside
from facecaffe.training.commands import caffe_command, logging_environment, running
from facecaffe.training.recipes.prototxts import DEPLOY, SOLVER, final_weights, recipe_patterns

_FACES = ("faces/labels.csv", "faces/synthetic*/synthetic*.png")
_FILES = ("train.txt", "pairs.txt", "train_lmdb/*", *recipe_patterns("center"))
_MOST_PEOPLE, _MOST_IMAGES_EACH, _MOST_HELD_OUT = 1000, 20, 100


def run_demo(out: Path, faces: Path | None, steps: int) -> None:
    # A bad folder fails before anything is cleared.
    listing = list_folder(faces) if faces else None
    with ExitStack() as stack:
        folder = _cleared(out, stack)
        if listing is None:
            print("Drawing synthetic faces: cartoons, not real people.", flush=True)
            with folder.expecting(*_FACES):
                write_faces(out / "faces", people=250, images_each=10)
            listing = list_folder(out / "faces")
        with folder.expecting(*_FILES):
            _train_and_score(out, listing, steps)
        folder.finish()
    if not faces:
        print("\nThese faces are synthetic. The score shows that the pipeline works, no more.")


def _cleared(out: Path, stack: ExitStack) -> OutputFolder:
    """A killed demo's files look like those of a user who trained on, so both are kept."""
    try:
        return stack.enter_context(OutputFolder(out, [], True, DEMO))
    except ForeignFiles as error:
        patterns = [*_FACES, *_FILES, "center/earlier-run-*", "center/snapshot_best.*"]
        if not all(any(fnmatch(name, one) for one in patterns) for name in error.names):
            raise
    print(f"{out} may hold your own work, so it is kept as {set_aside(out.resolve()).name}")
    return stack.enter_context(OutputFolder(out, [], True, DEMO))


def _train_and_score(out: Path, listing: Listing, steps: int) -> None:
    train_list, pairs = out / "train.txt", out / "pairs.txt"
    _hold_people_out(listing, train_list, pairs)

    def tool(name: str, *arguments: object) -> None:
        _run(["facecaffe", name], [sys.executable, "-m", "facecaffe", name], arguments)

    database, recipe = out / "train_lmdb", out / "center"
    tool("build_lmdb", listing.root, database, "--list", train_list, "--resize", "56x48")
    sizes = ["--net", "small", "--max-iter", steps, "--batch-size", 64]
    tool("make_prototxt", "center", "--data", database, "--out", recipe, *sizes)
    _run(["caffe"], [caffe_command()], ["train", "-solver", recipe / SOLVER])
    model = ["--model", recipe / DEPLOY, "--weights", final_weights(recipe, steps)]
    fusions = ["--fusion", "original", "concat", "add", "max"]
    tool("lfw_eval", "--pairs", pairs, "--images", listing.root, *model, *fusions)


def _hold_people_out(listing: Listing, train_list: Path, pairs: Path) -> None:
    random = np.random.default_rng(0)
    people = [
        random.permutation(own)[:_MOST_IMAGES_EACH] for own in indices_by_label(listing.labels)
    ]
    people = [people[index] for index in random.permutation(len(people))]
    repeated = [index for index, own in enumerate(people) if len(own) > 1]
    chosen = set(repeated[: min(max(2, len(repeated) // 5), _MOST_HELD_OUT)])
    training = [own for index, own in enumerate(people) if index not in chosen][:_MOST_PEOPLE]
    candidates = [image for index in sorted(chosen) for image in people[index]]
    candidates = _without_copies(listing, candidates, np.concatenate([[], *training]).astype(int))
    held_out = [image for image in candidates if _is_readable(listing, image)]
    counts = np.unique(listing.labels[held_out], return_counts=True)[1]
    if len(training) < 2 or len(counts) < 2 or np.sum(counts * (counts - 1) // 2) < 5:
        raise InputError(
            f"{listing.root} has too few faces to hold some out. The demo needs about four people "
            "with three images each, in a folder per person."
        )
    lines = [f"{listing.paths[i]} {listing.labels[i]}" for own in training for i in own]
    write_lines(train_list, lines)
    paths = [listing.paths[image] for image in held_out]
    write_random_pairs(pairs, paths, listing.labels[held_out], per_kind=500, seed=0)
    print(
        f"Of {len(listing.paths):,} images of {len(people):,} people, {len(lines):,} of "
        f"{len(training):,} people train the net, and {len(held_out):,} of {len(counts):,} other "
        "people make the pairs.",
        flush=True,
    )


def _without_copies(listing: Listing, images: list[int], trained: np.ndarray) -> list[int]:
    paths = [listing.paths[image] for image in [*trained, *images]]
    sources = find_copies(listing.root, paths).sources
    is_first = sources == np.arange(len(paths))
    is_new = (is_first & ~np.isin(sources, sources[: len(trained)]))[len(trained) :]
    if not is_new.all():
        print(f"Left out of the pairs: {np.sum(~is_new):,} copies of other images")
    return [image for image, new in zip(images, is_new) if new]


def _is_readable(listing: Listing, index: int) -> bool:
    try:
        read_image(listing.root / listing.paths[index])
    except UnreadableImage as error:
        print(f"Left out of the pairs: {error}")
        return False
    return True


def _run(shown: list[str], program: list[str], arguments: Sequence[object]) -> None:
    words = list(map(str, arguments))
    print(f"\n$ {shlex.join(shown + words)}", flush=True)
    environment = logging_environment() if shown == ["caffe"] else None
    log = subprocess.PIPE if environment else None
    with running(program + words, env=environment, stderr=log) as process:
        for line in process.stderr or ():  # Of Caffe's long log, only the loss and any trouble.
            if re.search(r"\] Iteration.*loss = ", line) or not line.startswith("I"):
                print(line.partition("] ")[2] or line, end="", flush=True)
    if process.returncode:
        raise InputError(f"`{' '.join(shown)}` failed; its message is above")
