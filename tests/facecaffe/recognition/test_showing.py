"""Photos with boxes and names drawn in, and the page of people."""

import base64
import os
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facecaffe
from face_io.lists.list_files import images_under, media_under
from face_io.pixels.images import decode_image, read_image
from face_io.placing import geometry
from facecaffe.recognition.photos.face import Box, Face
from facecaffe.recognition.photos.sightings import Sighting
from facecaffe.recognition.showing import lettering, page
from facecaffe.recognition.showing.outputs import Showing
from tests.support.videos import write_video

TEMPLATE = geometry.frame((56, 48))(geometry.TEMPLATE) + (76 + 72j)
POINTS = np.stack([TEMPLATE.real, TEMPLATE.imag], axis=1)
GPS_TAG = 0x8825


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scene():
    """White above and dark below."""
    image = np.full((200, 200, 3), 40, np.uint8)
    image[:100] = 255
    return image


def seen(name, person="Ann", seconds=None, points=POINTS, problem=None, score=0.5):
    photo = Path(name)
    if not photo.exists():
        photo.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(scene()).save(photo)
    face = Face(Box(70, 70, 60, 60), points, 0.9, np.zeros(2), problem)
    return Sighting(photo, seconds, face, person, score)


def draw(sightings, force=False, folder="out"):
    notes = Showing(Path(folder), None, force).write(sightings)
    files = Path(folder).rglob("*.[jpJ]*[gG]")
    return sorted(file.relative_to(folder).as_posix() for file in files), notes


def report(sightings):
    Showing(None, Path("page.html"), force=True).write(sightings)
    return Path("page.html").read_text("utf-8")


def test_boxes_and_names_are_drawn_on_a_copy_without_its_tags():
    exif = Image.Exif()
    exif[GPS_TAG] = {1: "N"}
    Image.fromarray(scene()).save("a.jpg", exif=exif)
    original = Path("a.jpg").read_bytes()
    draw([seen("a.jpg"), seen("b.png")])
    assert Path("a.jpg").read_bytes() == original
    with Image.open("a.jpg") as before, Image.open("out/a.jpg") as after:
        assert (list(before.getexif()), list(after.getexif())) == ([GPS_TAG], [])

    changed = (read_image("out/b.png") != scene()).any(axis=2)
    assert changed[70, 70:131].all()
    assert changed[70:131, 130].all()
    assert not changed[73:128, 73:128].any()
    assert changed[133:140, 90:110].all()  # The name.


def test_every_picture_gets_a_name_of_its_own_that_browsers_show():
    write_video(Path("x/clip.avi"), [scene()] * 30)
    names = ["x/a.jpg", "x/A.JPG", "y/a.jpg", "y/b.tif", "y/b.tif.jpg"]
    sightings = [*map(seen, names), seen("x/clip.avi", seconds=2.0)]
    files, _ = draw([*sightings, Sighting(Path("y/empty.jpg"), None, None)])
    assert files == [
        "x/A (2).JPG",
        "x/a.jpg",
        "x/clip.avi/00002.000s.jpg",
        "y/a.jpg",
        "y/b.tif (2).jpg",
        "y/b.tif.jpg",
    ]
    assert Path("out/y/b.tif.jpg").read_bytes().startswith(b"\xff\xd8")


def test_taken_outputs_are_refused_at_once_and_force_draws_only_what_changed():
    draw([seen("album/a.png"), seen("album/b.png"), seen("album/c.png")])
    with pytest.raises(facecaffe.OutputExists, match="out exists"):
        Showing(Path("out"), None, force=False)
    with pytest.raises(facecaffe.OutputExists, match="holds other files"):
        Showing(Path("album"), None, force=True)
    with pytest.raises(facecaffe.OutputExists, match=r"a\.png exists"):
        Showing(None, Path("album/a.png"), force=False)

    os.utime("out/a.png", (0, 0))
    as_ann = Path("out/b.png").read_bytes()
    files, _ = draw([seen("album/a.png"), seen("album/b.png", "Bo")], force=True)
    assert files == ["a.png", "b.png"]
    assert os.path.getmtime("out/a.png") == 0
    assert Path("out/b.png").read_bytes() != as_ann

    Path("out/a.png").write_bytes(b"retouched")
    with pytest.raises(facecaffe.OutputExists, match="changed since"):
        Showing(Path("out"), None, force=True)


def test_drawn_copies_inside_the_album_are_passed_over():
    draw([seen("album/2020/a.png"), seen("album/b.png")], folder="album/new/drawn")
    for scan in media_under, images_under:
        assert scan(Path("album")) == (["2020/a.png", "b.png"], 3)
    assert images_under(Path("album/new/drawn"))[0] == ["2020/a.png", "b.png"]


def test_a_photo_that_has_gone_since_is_counted():
    sightings = [seen("a.png"), seen("b.png")]
    os.remove("b.png")
    files, notes = draw(sightings)
    assert (files, notes[-1]) == (["a.png"], "1 could not be read again: b.png")
    assert "b.png could not be read again" in report(sightings)


def test_a_name_is_drawn_in_its_own_letters_or_else_in_latin_ones(monkeypatch):
    monkeypatch.setattr(lettering, "_system_fonts", list)
    drawable = lettering.drawable.__wrapped__
    names = ["Zoe\u0308 Đặng", "Ωμέγα", "王小明", "two\nlines"]
    assert [drawable(name)[0] for name in names] == [
        "Zoë Đặng",
        "Ωμέγα",
        "WangXiaoMing",
        "two lines",
    ]
    monkeypatch.setattr(lettering.features, "check", lambda _: False)
    assert drawable("محمد")[0] == "mhmd"


def test_names_and_paths_stay_text_and_the_page_loads_nothing():
    name = '<script>alert("x")</script>'
    html = report([seen('javascript:a"<b> #1.png', name), seen("b.png", None, problem="blurred")])
    assert "<script" not in html
    assert "<b>" not in html
    assert name in unescape(html)
    assert "Not judged: blurred" in html
    links = set(re.findall(r'href="([^"]*)"', html))
    assert links == {"javascript%3Aa%22%3Cb%3E%20%231.png", "b.png"}
    assert set(re.findall(r'src="(.{5})', html)) == {"data:"}


def test_a_photo_on_its_side_gives_an_upright_thumbnail():
    Image.fromarray(np.rot90(scene())).save("side.png")
    turned = np.stack([POINTS[:, 1], 199 - POINTS[:, 0]], axis=1)
    [encoded] = re.findall(r'base64,([^"]*)', report([seen("side.png", points=turned)]))
    thumbnail = decode_image(base64.b64decode(encoded), "thumbnail")
    assert thumbnail[:30].min() > 200
    assert thumbnail[-30:].max() < 100


def test_the_page_says_when_a_person_appears_in_a_video():
    write_video(Path("clip.avi"), [scene()] * 70, per_second=1)
    html = report([seen("clip.avi", seconds=float(time)) for time in (0, 1, 2, 65)])
    assert "clip.avi: 0:00 to 0:02, 1:05" in re.sub("<[^>]*>", "", html)
    assert html.count("<img") == 4


def test_a_large_page_is_capped_and_says_so(monkeypatch):
    monkeypatch.setattr(page, "MOST_PEOPLE", 1)
    monkeypatch.setattr(page, "FACES_OF_A_GROUP", 5)
    monkeypatch.setattr(page, "MOST_FILES", 2)
    ann = [seen(f"{number % 3}.png", score=number / 100) for number in range(30)]
    html = report([*(seen("0.png", f"person {number}") for number in range(20)), *ann])
    assert html.count("<img") == 12 + 5
    assert re.findall(r"0\.\d\d", re.sub("<[^>]*>", "", html))[:12:11] == ["0.29", "0.00"]
    for words in ["30 faces, of which 12 are shown", "3 files, of which 2", "20 other people"]:
        assert words in html
