import pytest

from face_io.errors import InputError
from face_io.placing.patches import require_aligned

DETECTED = "mostly detected; MTCNN, central face from 20 px, to {}".format


@pytest.mark.parametrize(
    ("size", "aligner"),
    [
        ((112, 96), ""),
        ((56, 48), ""),
        ((112, 112), ""),
        ((250, 250), DETECTED("250x250")),
        ((64, 55), DETECTED("112x96")),
        ((80, 60), "mostly given box; given landmarks to 160x120"),
    ],
)
def test_aligned_faces_pass(size, aligner):
    assert require_aligned(size, aligner, "faces") is None


@pytest.mark.parametrize(
    ("size", "aligner", "message"),
    [
        ((250, 250), "", "are 250x250 and have no record"),
        ((218, 178), "", "are 218x178 and have no record"),
        ((112, 96), "mostly centre crop; given landmarks to 112x96", "centre crops"),
        ((55, 47), DETECTED("112x96") + ", patch face-3", r"patches already \(patch face-3\)"),
        ((112, 112), DETECTED("112x96"), "aligned to 112x96 and then stretched or cropped"),
    ],
)
def test_other_images_are_refused(size, aligner, message):
    with pytest.raises(InputError, match=f"^faces: .*{message}"):
        require_aligned(size, aligner, "faces")
