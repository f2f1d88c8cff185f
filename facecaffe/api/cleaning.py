"""Cleaning a set by its faces."""

from typing import TYPE_CHECKING, Optional, Sequence

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    Fraction,
    Input,
    Numbers,
    Output,
    PositiveFloat,
    PositiveInt,
    Precision,
    Runtime,
    WholeNumber,
    one_of,
)

if TYPE_CHECKING:
    from facecaffe.recognition.cleaning.results import CleanedFaces

Check = Annotated[str, one_of(["labels", "duplicates", "names"])]


@command
def clean_faces(
    source: Input,
    out: Output,
    *,
    root: Optional[Input] = None,
    features: Optional[Input] = None,
    test: Sequence[Input] = (),
    test_root: Sequence[Input] = (),
    overrule: Sequence[Input] = (),
    skip: Sequence[Check] = (),
    relabel: bool = False,
    far: Fraction = 1e-3,
    wrong_below: Optional[float] = None,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    blob: Optional[str] = None,
    rgb: Optional[bool] = None,
    mean: Optional[Numbers] = None,
    scale: Optional[PositiveFloat] = None,
    precision: Precision = "float32",
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    workers: Optional[PositiveInt] = None,
    force: bool = False,
    progress: bool = False,
) -> "CleanedFaces":
    """Find wrong labels, duplicates, people under two names and a test set's people, by face.

    It writes a cleaned list, with a table of the findings and a page of their pictures beside it.
    No image is changed or deleted.

    Args:
        source: Aligned faces as a folder per person, a list or a table; or their feature file.
        out: The cleaned list to write. A table gives a table.
        root: Where the paths of a list, a table or a feature file start.
        features: The source's feature file from extract_features, in place of running the model.
        test: Test sets, of the same kinds as `source`. Their people are left out.
        test_root: Where the test sets' paths start: one folder for all, or one for each.
        overrule: Findings not to act on: files with an image's path or a person's name on each
            line, or earlier tables of findings with an x in the column overrule.
        skip: Do not report or mend these kinds of fault.
        relabel: Move a wrongly labelled face to the person whom it looks like, if there is one,
            in place of leaving it out.
        far: The chance that a person is taken for somebody else in the set. A higher one joins
            more names, and drops more people for a test set.
        wrong_below: A face is wrongly labelled if its mean cosine with its person's is under
            this. If not given, it follows from the set's own scores.

    Example:
        >>> cleaned = facecaffe.clean_faces("test", "clean.txt", features="test.h5")
        >>> cleaned.images_read, cleaned.page.name
        (200, 'clean.txt.review.html')
    """
    if len(test_root) not in (0, min(1, len(test)), len(test)):
        raise ArgumentError(
            f"give {option('test_root')} one folder, or one for each {option('test')}"
        )
    if wrong_below is not None and not -1 < wrong_below < 1:
        raise ArgumentError(f"{option('wrong_below')} is a cosine, so it must be between -1 and 1")

    from face_io.models.store import model_files
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.cleaning import job, sets

    def choose_model() -> ModelChoice:
        return ModelChoice(
            *model_files(model, weights),
            blob=blob,
            mean=mean,
            scale=scale,
            rgb=rgb,
            precision=precision,
            gpu=gpu,
            runtime=runtime,
        )

    faces = sets.source_at(source, root, features)
    tests = sets.tests_at(test, test_root)
    is_named = any(given is not None for given in (model, weights, blob, rgb, mean, scale))
    extractor = sets.Extractor(choose_model, workers, is_named)
    choices = job.Choices(far, wrong_below, skip, relabel, overrule)
    return job.clean(faces, tests, extractor, choices, out, force)
