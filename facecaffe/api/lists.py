"""Listing faces, and splitting, balancing and pairing the lists."""

from typing import TYPE_CHECKING, Optional, Sequence

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    CountRange,
    Fraction,
    Input,
    Output,
    PositiveInt,
    WholeNumber,
    one_of,
)

if TYPE_CHECKING:
    from data_prep.lists.jobs import BalancedLists, SplitLists
    from data_prep.lists.making import MadeList
    from data_prep.lists.pairing import MadePairs

SplitBy = Annotated[str, one_of(["image", "person"])]


@command
def make_list(
    sources: Sequence[Input],
    *,
    out: Optional[Output] = None,
    root: Optional[Input] = None,
    min_images: PositiveInt = 1,
    exclude: Sequence[Input] = (),
    names: Optional[Input] = None,
    force: bool = False,
    progress: bool = False,
) -> "MadeList":
    """List folders of faces: merge them by person, clean them, and label the people from 0.

    It always tells how many images the people have. Without `out` it writes nothing.

    Args:
        sources: Each is a folder per person, a list or a table.
        out: The list to write. The people's names go beside it, into a file that adds .names.txt.
        root: Where the paths start: by default, the folder that holds the sources.
        min_images: Drop the people who have fewer images.
        exclude: Drop the people of these test sets: pairs files, files of names or folders.
        names: For `exclude`, a file with an identifier and a name on each line.

    Example:
        >>> made = facecaffe.make_list(["faces", "test"], min_images=6, out="all.txt")
        >>> made.read.people, made.people, made.images
        (52, 12, 72)
    """
    if names and not exclude:
        raise ArgumentError(f"{option('names')} is for {option('exclude')}, so give that too")

    from data_prep.lists import making

    return making.make_list(sources, out, root, min_images, exclude, names, force)


@command
def split_list(
    source: Input,
    train: Output,
    val: Output,
    *,
    by: SplitBy = "image",
    val_fraction: Fraction = 0.05,
    root: Optional[Input] = None,
    seed: WholeNumber = 0,
    force: bool = False,
    progress: bool = False,
) -> "SplitLists":
    """Split a list into training and validation lists, by image or by person.

    No copy of a validation image stays in the training list. A table of labels gives two tables.

    Args:
        source: A list, a table, or a folder per person.
        train: The training list to write.
        val: The validation list to write.
        by: By image, both lists have the same people. By person, they share nobody.
        val_fraction: The share that goes into `val`.
        root: Where a list's paths start, for finding identical images.

    Example:
        >>> split = facecaffe.split_list("faces", "a.txt", "b.txt", by="person", val_fraction=0.25)
        >>> split.train.people, split.val.people
        (9, 3)
    """
    from data_prep.lists import jobs

    return jobs.split_list(source, train, val, by, val_fraction, seed, force, root)


@command
def balance_list(
    source: Input,
    out: Output,
    *,
    balance: CountRange,
    lists: Optional[PositiveInt] = None,
    seed: WholeNumber = 0,
    force: bool = False,
    progress: bool = False,
) -> "BalancedLists":
    """Bring each person's number of images into a range, by repeating or leaving out.

    Split off the validation images first.

    Args:
        source: A list, or a folder per person.
        out: The list to write.
        balance: The number of images for each person, or its range.
        lists: Write this many lists for EasyEnsemble, over which large classes are spread.
            An `out` of train.txt then becomes train1.txt, train2.txt and so on.

    Example:
        >>> balanced = facecaffe.balance_list("faces", "even.txt", balance=(8, 20))
        >>> balanced.lists[0].images
        96
    """
    from data_prep.lists import jobs

    return jobs.balance_list(source, out, balance, lists, seed, force)


@command
def make_pairs(
    source: Input,
    out: Output,
    *,
    count: PositiveInt = 3000,
    root: Optional[Input] = None,
    seed: WholeNumber = 0,
    force: bool = False,
    progress: bool = False,
) -> "MadePairs":
    """Make a pairs file for lfw_eval from any folder of people.

    With enough people it has ten folds that share nobody; otherwise it has one fold.

    Args:
        source: A folder per person, or a list.
        out: The pairs file to write.
        count: The most pairs of each kind: of one person, and of two.
        root: Where a list's paths start, for finding identical images.

    Example:
        >>> made = facecaffe.make_pairs("test", "few_pairs.txt", count=100)
        >>> made.pairs, made.folds
        (200, 1)
    """
    from data_prep.lists import pairing
    from face_eval.verification.drawing import write_random_pairs

    return pairing.make_pairs(source, out, count, root, seed, force, write_random_pairs)
