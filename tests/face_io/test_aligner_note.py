"""The texts here stand in users' files, so each must be written and read exactly so."""

import pytest

from face_io.placing.aligner_note import AlignerNote

MTCNN = "MTCNN 0a1b2c3d with L-Net"
DETECTED = AlignerNote.of_detector(MTCNN, "central", 20, (112, 96))


@pytest.mark.parametrize(
    ("note", "text"),
    [
        (AlignerNote(), ""),
        (AlignerNote("another program's"), "another program's"),
        (AlignerNote.of_landmarks((14, 12)), "given landmarks to 14x12"),
        (AlignerNote.of_landmarks().with_patch("eye"), "given landmarks, patch eye"),
        (AlignerNote().with_patch("face-3"), "unrecorded, patch face-3"),
        (DETECTED, f"{MTCNN}, central face from 20 px, to 112x96"),
        (
            DETECTED.with_usual_method("centre crop").with_patch("face-3").with_patch("eyes"),
            f"mostly centre crop; {MTCNN}, central face from 20 px, to 112x96, "
            "patch face-3, patch eyes",
        ),
    ],
)
def test_a_note_is_its_stored_text(note, text):
    assert note.text == text
    assert AlignerNote.parse(text) == note
