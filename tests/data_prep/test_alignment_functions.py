"""align_faces, crop_patches and jitter_faces as Python functions, with no outside data."""

import csv
import json
import math
import shutil

import numpy as np
import pytest

import caffe
import facecaffe
from face_io.pixels.images import encode_image, read_image
from face_io.placing.geometry import TEMPLATE
from face_io.text.landmarks import Hints
from tests.support.checks import assert_refused

BROKEN = "synthetic0001/synthetic0001_0002.png"
UNMARKED = "synthetic0011/synthetic0011_0006.png"


@pytest.fixture
def photos(faces, tmp_path):
    """The drawn faces, of which one is unreadable and one has no row in labels.csv."""
    root = shutil.copytree(faces, tmp_path / "photos")
    (root / BROKEN).write_text("no image")
    rows = (root / "labels.csv").read_text().splitlines()
    (root / "labels.csv").write_text("\n".join(rows[:-1]))
    return root


def as_cell(value):
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:g}"
    return str(value)


def test_the_aligned_faces_have_the_rows_of_the_table(photos, tmp_path):
    aligned = facecaffe.align_faces(str(photos), tmp_path / "out", landmarks=photos / "labels.csv")
    assert (aligned.faces, aligned.photos, aligned.done_earlier) == (71, 72, 0)
    assert aligned.by_method == {"five given points": 70, "centre crop": 1, "unreadable": 1}
    assert aligned.problems == {BROKEN: "not an image, or cut off"}
    assert aligned.notes == [
        "1 faces are centre crops, which are not really aligned",
        "1 files were passed over, since they are not images",
        f"1 files had problems: {BROKEN} (not an image, or cut off)",
    ]
    given = Hints(photos / "labels.csv").get(aligned.paths[3]).points()
    assert aligned.points[3] == pytest.approx(given, abs=0.005)

    again = facecaffe.align_faces(photos, tmp_path / "out", landmarks=photos / "labels.csv")
    assert again.done_earlier == 71
    with open(aligned.table, newline="") as file:
        table = list(csv.DictReader(file))
    for result in aligned, again:
        cells = [{name: as_cell(value) for name, value in row.items()} for row in result.rows()]
        assert cells == table


def test_the_patches_have_an_outcome_and_a_width_for_each_photo(photos, tmp_path):
    marks = photos / "labels.csv"
    cropped = facecaffe.crop_patches(
        "eye", photos, tmp_path / "out", landmarks=marks, width=(1, 99)
    )
    assert (cropped.patches, cropped.images) == (70, 72)
    assert cropped.skipped == {"unreadable": 1, "without landmarks": 1}
    listed = cropped.skipped_file.read_text().splitlines()
    assert listed == [f"{BROKEN}: unreadable", f"{UNMARKED}: without landmarks"]

    first, *_, last = cropped.rows()
    width = 0.78 * math.dist(*Hints(marks).get(first["path"]).points(2))
    assert (first["outcome"], first["width"]) == ("written", pytest.approx(width))
    assert math.isnan(last["width"])
    assert facecaffe.crop_patches("eye", photos, tmp_path / "from_faces").widths is None


def test_jittering_fills_small_classes_and_cuts_large_ones(photos, tmp_path):
    filled = facecaffe.jitter_faces(photos, tmp_path / "filled", balance=8)
    assert (filled.images, filled.people, filled.copies, filled.left_out) == (96, 12, 25, 0)
    assert filled.unreadable == 1
    assert len(filled.list_file.read_text().splitlines()) == 96
    assert len(list(filled.folder.glob("*/*.jitter1.png"))) == 25

    cut = facecaffe.jitter_faces(filled.folder, tmp_path / "cut", balance=(2, 5))
    assert (cut.images, cut.copies, cut.left_out, cut.notes) == (60, 0, 36, [])


def test_each_kind_of_jitter_reaches_the_record(faces, tmp_path):
    changes = {"zoom": 0.1, "rotation": 20, "shift": 0.3, "brightness": 0.4}
    facecaffe.jitter_faces(faces, tmp_path / "out", balance=1, seed=5, **changes)
    settings = json.loads((tmp_path / "out/made-by.json").read_text())["settings"]
    stored = [settings[name] for name in ("scale", "rotation", "shift", "brightness", "seed")]
    assert stored == [0.1, 20, 0.3, 0.4, 5]


@pytest.mark.parametrize(
    ("command", "words", "options", "in_python", "as_flags"),
    [
        ("align_faces", [], {"frame_rate": 2000}, "`frame_rate` must be 1000", "--frame-rate"),
        ("align_faces", [], {"mtcnn": ".", "min_size": 11}, "`min_size` must be 12", "--min-size"),
        ("crop_patches", ["eye"], {"width": 20}, "`width` needs `landmarks`", "--width needs"),
        ("jitter_faces", [], {"zoom": 1}, "`zoom` must be a share below 1", "--zoom must"),
    ],
)
def test_a_mistake_is_told_in_the_callers_words(
    engine, faces, tmp_path, command, words, options, in_python, as_flags
):
    words = [*words, faces, tmp_path / "out"]
    with pytest.raises(facecaffe.ArgumentError, match=in_python):
        getattr(facecaffe, command)(*words, **options)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert_refused(engine.tool(command, *words, *flags, check=False), f"error: {as_flags}")
    assert not (tmp_path / "out").exists()


def test_missing_models_point_to_the_function(faces, tmp_path):
    with pytest.raises(facecaffe.InputError, match=r"missing\. facecaffe\.download\('mtcnn', '/"):
        facecaffe.align_faces(faces, tmp_path / "out", mtcnn=tmp_path)


def test_given_landmarks_need_no_caffe(engine, faces, tmp_path):
    program = f"""
import sys
sys.modules["caffe"] = None  # Importing it now fails.
import facecaffe
print(facecaffe.align_faces({str(faces)!r}, "out", landmarks={str(faces / "labels.csv")!r}).faces)
"""
    assert engine.run("python", "-c", program, cwd=tmp_path).stdout == "72\n"


def write_spot_net(folder, number, side, constants):
    """One of MTCNN's nets, whose "face" is a white square in a black frame.

    `constants` are its other outputs, by name.
    """
    text = f'input: "data" input_shape {{ dim: 1 dim: 3 dim: {side} dim: {side} }}\n'
    for name, values in {"score": [0, 0], **constants}.items():
        if number == 1:
            options = f"num_output: {len(values)} kernel_size: 12 stride: 2"
            kind = f'type: "Convolution" convolution_param {{ {options} }}'
        else:
            kind = f'type: "InnerProduct" inner_product_param {{ num_output: {len(values)} }}'
        text += f'layer {{ name: "{name}" bottom: "data" top: "{name}" {kind} }}\n'
    text += 'layer { name: "prob1" bottom: "score" top: "prob1" type: "Softmax" }\n'
    (folder / f"det{number}.prototxt").write_text(text)

    net = caffe.Net(folder / f"det{number}.prototxt", caffe.TEST)
    is_inside = np.pad(np.ones((side * 2 // 3,) * 2, bool), side // 6)
    contrast = np.where(is_inside, 1 / is_inside.sum(), -1 / (~is_inside).sum())
    weights, bias = net.params["score"]
    weights.data.reshape(2, 3, side, side)[1, 0] = 10 * contrast
    bias.data[1] = -8.5  # The contrast is 2 at best, and must be about 1.
    for name, values in constants.items():
        net.params[name][1].data[...] = values
    net.save(folder / f"det{number}.caffemodel")


@pytest.fixture(scope="module")
def spots(tmp_path_factory):
    """A folder with `models` that find white squares, and 20 `photos`, and the squares' centres."""
    folder = tmp_path_factory.mktemp("spots")
    (folder / "models").mkdir()
    no_offsets = np.zeros(4)
    template = np.concatenate([TEMPLATE.real / 96, TEMPLATE.imag / 112])
    write_spot_net(folder / "models", 1, 12, {"conv4-2": no_offsets})
    write_spot_net(folder / "models", 2, 24, {"conv5-2": no_offsets})
    write_spot_net(folder / "models", 3, 48, {"conv6-2": no_offsets, "conv6-3": template})

    (folder / "photos").mkdir()
    centres = [(30 + 4 * number, 50 - number) for number in range(20)]
    for number, (x, y) in enumerate(centres):
        photo = np.zeros((80, 140, 3), np.uint8)
        photo[y - 13 : y + 14, x - 13 : x + 14] = 255
        (folder / f"photos/{number:02}.png").write_bytes(encode_image(photo, lossless=True))
    return folder, np.array(centres)


def test_two_workers_detect_for_a_thread_of_a_script_with_no_guard(any_caffe, spots, tmp_path):
    folder, centres = spots
    (tmp_path / "script.py").write_text(f"""
from concurrent.futures import ThreadPoolExecutor
import facecaffe
print("started")
photos, models = {str(folder / "photos")!r}, {str(folder / "models")!r}
job = ThreadPoolExecutor().submit(facecaffe.align_faces, photos, "out", mtcnn=models, workers=2)
print(job.result().by_method, job.result().faces_detected.sum())
""")
    done = any_caffe.run("python", "-u", "script.py", cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("started\n{'detected': 20} 20\n", "")
    boxes = Hints(tmp_path / "out/alignment.csv").values[:, 10:]
    # These nets correct nothing, and P-Net's windows of that size are 6.6 pixels apart.
    assert boxes[:, :2] + boxes[:, 2:] / 2 == pytest.approx(centres, abs=6.6)
    assert read_image(tmp_path / "out/00.png")[56, 48].tolist() == [255, 255, 255]
