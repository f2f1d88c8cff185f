"""What the commands that score identification print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabulate import tabulate

from face_eval.metrics.roc import percent
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from face_eval.megaface.devkit import BinConversion
    from face_eval.megaface.results import MegaFaceScores
    from face_eval.protocols.identification import GalleryScores
    from face_eval.protocols.ijba import IjbaScores


def megaface_eval(scores: MegaFaceScores) -> None:
    titles = ["distractors"]
    titles += [f"rank-{rank} (%)" for rank in scores.by_size[0].headline_ranks()]
    titles += [f"TAR at FAR {far:g} (%)" for far in scores.tar_at_far]
    rows = []
    for among in scores.by_size:
        rates = [*among.headline_ranks().values(), *among.tar_at_far.values()]
        rows.append([f"{among.distractors:,}", *map(percent, rates)])
    print(tabulate(rows, titles, disable_numparse=True, stralign="right"))
    print()
    print_notes(scores)


def megaface_bin(done: BinConversion) -> None:
    if done.wrote_bins:
        print(f"{done.out}: {done.images:,} files that end in {done.ending}")
    else:
        print(f"{done.out}: {done.dimensions}-d features of {done.images:,} images")


def ijba_eval(scores: IjbaScores) -> None:
    for split in scores.splits:
        counts = [f"{count:,} {what}" for what, count in split.counts.items()]
        print(f"{split.protocol}, split {split.split}: {', '.join(counts)}")
    rows = []
    for row in scores.rows():
        deviation = "" if row["deviation"] is None else percent(row["deviation"])
        rows.append([row["protocol"], _title(row["figure"]), percent(row["mean"]), deviation])
    print()
    print(tabulate(rows, ["", "", "mean (%)", "deviation"], disable_numparse=True))
    print_notes(scores)


def _title(figure: str) -> str:
    """Such as "rank-5" for rank5, and "TAR at FAR 0.01" for tar_at_far_0.01."""
    if figure.startswith("rank"):
        return figure.replace("rank", "rank-")
    return " ".join(word if word == "at" else word.upper() for word in figure.split("_"))


def gallery_eval(scores: GalleryScores) -> None:
    print(
        f"Gallery: {scores.gallery_images:,} images of {scores.gallery_people:,} people. "
        f"Not scored: {scores.probes_without_mate:,} probes of other people, "
        f"{scores.images_without_person:,} images without a person, "
        f"and {scores.unused_images:,} images outside the protocol."
    )
    rows = []
    for group in scores.groups:
        rates = [group.rank1, group.rank5, group.rank10]
        rows.append([group.group, f"{group.probes:,}", *map(percent, rates)])
    titles = ["", "probes", "rank-1 (%)", "rank-5 (%)", "rank-10 (%)"]
    print()
    print(tabulate(rows, titles, disable_numparse=True, stralign="right"))
    print_notes(scores)
