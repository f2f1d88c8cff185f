"""The whole workflow in a minute, through the public functions."""

from __future__ import annotations

import shlex
from contextlib import ExitStack
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Callable, Sequence

from data_prep.synthetic import write_faces
from face_eval.verification.results import VerificationScores
from face_io import calls
from face_io.lists.folders import list_folder
from face_io.lists.listing import Listing
from face_io.log import log
from face_io.pixels.images import describe_shape
from face_io.results import Result
from face_io.writing.folder_files import ForeignFiles
from face_io.writing.image_folder import DEMO
from face_io.writing.output_folder import OutputFolder
from face_io.writing.ownership import set_aside
from facecaffe.training.driver.results import TrainingRun
from facecaffe.training.recipes.prototxts import prefix_in, recipe_patterns
from facecaffe.training.starting.holding_out import hold_people_out

FunctionOf = Callable[[str], Callable[..., Any]]  # It gives a command's public function.

_DRAWN_FILES = ("faces/labels.csv", "faces/synthetic*/synthetic*.png")
_RUN_FILES = (*recipe_patterns("center"), *prefix_in(Path("center")).record_patterns())
_WORK_FILES = ("train.txt", "pairs.txt", "train_lmdb/*", *_RUN_FILES)
_FILES_OF_FURTHER_TRAINING = ("center/earlier-run-*", "center/snapshot_best.*")
_SYNTHETIC_NOTE = "These faces are synthetic. The score shows that the pipeline works, no more."


@dataclass(frozen=True, repr=False)
class DemoRun(Result):
    """The model that the demo trained, and its score. Its rows are those of `scores`.

    Attributes:
        accuracy: The verification accuracy on people who were not trained on, from 0 to 1.
        deploy: The model's deploy prototxt.
        weights: Its caffemodel.
        pairs: The pairs that it was scored on.
        images: The folder of all the faces, drawn or given.
        commands: The command line that does the same as each step.
        training: What train returned.
        scores: What lfw_eval returned.
    """

    accuracy: float
    deploy: Path
    weights: Path
    pairs: Path
    images: Path
    commands: list[str] = field(repr=False)
    training: TrainingRun = field(repr=False)
    scores: VerificationScores = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return self.scores.rows()


def run_demo(out: Path, faces: Path | None, max_iter: int, function_of: FunctionOf) -> DemoRun:
    """Make `out` anew, and in it build, train and score. Without `faces`, some are drawn."""
    # A bad folder of faces must fail before anything is cleared.
    listing = list_folder(faces) if faces else None
    with ExitStack() as stack:
        folder = _cleared(out, stack)
        if listing is None:
            listing = _draw_faces(folder)
        with folder.expecting(*_WORK_FILES):
            notes = [] if faces else [_SYNTHETIC_NOTE]
            demo = _train_and_score(out, listing, max_iter, _Commands(function_of), notes)
        folder.finish()
    return demo


def _cleared(out: Path, stack: ExitStack) -> OutputFolder:
    """A killed demo's files look like those of a user who trained on, so both are kept."""
    try:
        return stack.enter_context(OutputFolder(out, sources=[], force=True, tool=DEMO))
    except ForeignFiles as error:
        if not all(_may_be_of_a_demo(name) for name in error.names):
            raise
    kept = set_aside(out.resolve())
    log.info(f"{out} may hold your own work, so it is kept as {kept.name}")
    return stack.enter_context(OutputFolder(out, sources=[], force=True, tool=DEMO))


def _may_be_of_a_demo(name: str) -> bool:
    patterns = [*_DRAWN_FILES, *_WORK_FILES, *_FILES_OF_FURTHER_TRAINING]
    return any(fnmatch(name, pattern) for pattern in patterns)


def _draw_faces(folder: OutputFolder) -> Listing:
    log.info("Drawing synthetic faces: cartoons, not real people.")
    with folder.expecting(*_DRAWN_FILES):
        write_faces(folder.path / "faces", people=250, images_each=10)
    return list_folder(folder.path / "faces")


class _Commands:
    """Calls public functions, and first shows each call as a user would type it in a shell."""

    def __init__(self, function_of: FunctionOf) -> None:
        self._function_of = function_of
        self.lines: list[str] = []

    def run(self, name: str, *arguments: object, **options: object) -> Any:
        words = ["facecaffe", name, *map(str, arguments)]
        for option, value in options.items():
            words.append(f"--{option.replace('_', '-')}")
            words += _as_words(value)
        self.lines.append(shlex.join(words))
        log.info(f"\n$ {self.lines[-1]}")
        function = self._function_of(name)
        return function(*arguments, **options, progress=calls.current().shows_progress)


def _as_words(value: object) -> list[str]:
    if isinstance(value, tuple):  # This is an image's height and width.
        return ["x".join(map(str, value))]
    if isinstance(value, list):
        return [str(item) for item in value]
    return [str(value)]


def _train_and_score(
    out: Path, listing: Listing, max_iter: int, commands: _Commands, notes: list[str]
) -> DemoRun:
    train_list = out / "train.txt"
    pairs = out / "pairs.txt"
    hold_people_out(listing, train_list, pairs)

    built = commands.run(
        "build_lmdb", listing.root, out / "train_lmdb", list=train_list, resize=(56, 48)
    )
    log.info(f"{built.path}: {built.images:,} images, {describe_shape(built.shape)}")
    for note in built.notes:
        log.info(note)

    recipe = commands.run(
        "make_prototxt",
        "center",
        data=built.path,
        out=out / "center",
        net="small",
        max_iter=max_iter,
        batch_size=64,
    )
    log.info(f"{recipe.folder}: {recipe.people:,} people, {recipe.epochs:,.1f} epochs")

    training = commands.run("train", solver=recipe.solver)
    scores = commands.run(
        "lfw_eval",
        pairs=pairs,
        images=listing.root,
        model=recipe.deploy,
        weights=training.weights,
        fusion=["original", "concat", "add", "max"],
    )
    return DemoRun(
        accuracy=scores.accuracy,
        deploy=recipe.deploy,
        weights=training.weights,
        pairs=pairs,
        images=listing.root,
        commands=commands.lines,
        training=training,
        scores=scores,
        notes=notes,
    )
