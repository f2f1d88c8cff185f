"""Keeping a gallery of known people, and naming the faces of photos by it."""

from typing import TYPE_CHECKING, Optional, Sequence

from face_io.errors import InputError
from facecaffe.calling.arguments import require_at_most_one
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    Fraction,
    Input,
    Output,
    PositiveFloat,
    PositiveInt,
    Precision,
    Runtime,
    WholeNumber,
)

if TYPE_CHECKING:
    from facecaffe.recognition.galleries.identifying import IdentifiedPhotos
    from facecaffe.recognition.galleries.results import GalleryFaces


@command
def identify(
    gallery: Input,
    photos: Sequence[Input],
    *,
    far: Fraction = 1e-2,
    frame_rate: PositiveFloat = 1,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    fitted: Optional[Input] = None,
    detector: Optional[Input] = None,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    min_size: Optional[PositiveInt] = None,
    precision: Precision = "float32",
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    draw: Optional[Output] = None,
    report: Optional[Output] = None,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
    progress: bool = False,
) -> "IdentifiedPhotos":
    """Name every face in photos and videos from a gallery, or say "unknown".

    Args:
        gallery: A file from gallery_add, or a folder with a folder for each person or with photos
            that are named after them.
        photos: Photos and videos, or folders of them.
        far: The false accept rate: how often a stranger may be given a name.

    Output:
        draw: Write the photos into this folder, with boxes and names drawn in.
        report: Write a page of the people found to this HTML file.
        json: Write a record for each face to this JSON file.
        csv: Write those records to this CSV file.

    Example:
        >>> photo = "faces/synthetic0003/synthetic0003_0001.png"
        >>> found = facecaffe.identify("faces", photo, fitted="scorer.h5", aligned=True, far=0.2)
        >>> found.people
        ['synthetic0003']
    """
    require_at_most_one(detector=detector, mtcnn=mtcnn, aligned=aligned)

    from dataclasses import replace

    from face_eval.result_files import ResultFiles
    from face_io.lists.list_files import media_files
    from facecaffe.recognition.galleries import identifying
    from facecaffe.recognition.photos.recognizer import Recognizer
    from facecaffe.recognition.photos.sightings import write_records
    from facecaffe.recognition.showing.outputs import Showing

    outputs = ResultFiles(json, csv, force)
    showing = Showing(draw, report, force, frame_rate)
    files, passed_over = media_files(photos)
    recognizer = Recognizer(
        model,
        detector or mtcnn,
        fitted,
        weights=weights,
        aligned=aligned,
        min_size=min_size,
        precision=precision,
        runtime=runtime,
        gpu=gpu,
    )
    identified = identifying.identify(recognizer, gallery, files, far, frame_rate)
    written = showing.write(identified.sightings, identified.notes)
    if outputs.are_wanted:
        write_records(identified.rows(), outputs)
    return replace(identified, notes=[*identified.notes, *passed_over, *written])


@command
def gallery_add(
    gallery: Output,
    photos: Sequence[Input],
    *,
    name: Optional[str] = None,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    fitted: Optional[Input] = None,
    detector: Optional[Input] = None,
    aligned: bool = False,
    min_size: Optional[PositiveInt] = None,
    precision: Precision = "float32",
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    progress: bool = False,
) -> "GalleryFaces":
    """Enrol people in a gallery's file, which is made if there is none.

    It takes one face from each photo, and warns of any that does not look like its person's
    others. A photo that is enrolled already is passed over.

    Args:
        gallery: The gallery's file.
        photos: Photos, or folders of them.
        name: Whom they all show. Without it, people are named after their folders or files.

    Example:
        >>> added = facecaffe.gallery_add("a.gallery", "faces", fitted="scorer.h5", aligned=True)
        >>> added.faces, len(added.people)
        (72, 12)
    """
    from facecaffe.recognition.galleries import folders, jobs
    from facecaffe.recognition.photos.recognizer import Recognizer

    offer = folders.offer_of(photos, name)
    recognizer = Recognizer(
        model,
        detector,
        fitted,
        weights=weights,
        aligned=aligned,
        min_size=min_size,
        precision=precision,
        runtime=runtime,
        gpu=gpu,
    )
    return jobs.add_offer(recognizer, gallery, offer)


@command
def gallery_list(
    gallery: Input,
    *,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
) -> "GalleryFaces":
    """List the people in a gallery's file, with the number and the photo of each face.

    Args:
        gallery: The gallery's file.

    Example:
        >>> added = facecaffe.gallery_add("b.gallery", "faces", fitted="scorer.h5", aligned=True)
        >>> facecaffe.gallery_list("b.gallery").people["synthetic0003"]
        6
    """
    from face_eval.result_files import ResultFiles
    from facecaffe.recognition.galleries import store
    from facecaffe.recognition.galleries.results import GalleryFaces

    outputs = ResultFiles(json, csv, force)
    gallery.stat()  # Here a missing file is a mistake, and no empty gallery.
    with store.reading(gallery) as contents:
        listed = GalleryFaces.of(gallery, contents.faces())
    outputs.write(listed.rows(), listed.rows())
    return listed


@command
def gallery_remove(
    gallery: Output, name: str, *, faces: Optional[Sequence[PositiveInt]] = None
) -> "GalleryFaces":
    """Erase a person from a gallery's file, so that their name and features are not in its bytes.

    Args:
        gallery: The gallery's file.
        name: The person, spelt as gallery_list shows them.
        faces: Remove only their faces of these numbers.

    Example:
        >>> added = facecaffe.gallery_add("c.gallery", "faces", fitted="scorer.h5", aligned=True)
        >>> facecaffe.gallery_remove("c.gallery", "synthetic0003").faces
        6
    """
    from facecaffe.recognition.galleries import changes

    gallery.stat()
    removed = changes.remove_person(gallery, changes.as_name(name), faces)
    if not removed.faces and faces is None:
        raise InputError(f"{gallery} has nobody called {name}. gallery_list shows who is in it.")
    return removed
