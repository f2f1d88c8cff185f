"""Sampling the frames of videos, and listing videos among photos."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest

from face_io import limits
from face_io.lists.list_files import images_under, media_files, media_under
from face_io.pixels import video
from face_io.pixels.images import UnreadableImage
from tests.support.videos import set_matrix, write_video

# Frame n has the brightness 8n, and a white corner at the top left.
PICTURES = [np.full((48, 64, 3), 8 * number, np.uint8) for number in range(25)]
for picture in PICTURES:
    picture[:16, :16] = 255


def times_and_numbers(file, per_second):
    return [
        (frame.seconds, round((np.median(frame.photo.at_least(1).image) + 2) / 8))
        for frame in video.frames(file, per_second)
    ]


@pytest.mark.parametrize("ending", [".mp4", ".avi", ".mkv"])
def test_frames_are_sampled_at_the_rate(tmp_path, ending):
    file = write_video(tmp_path / f"a{ending}", PICTURES)
    assert times_and_numbers(file, 1) == [(0, 0), (1, 10), (2, 20)]
    assert times_and_numbers(file, 0.8) == [(0, 0), (1.3, 13)]
    assert times_and_numbers(file, 100) == [(number / 10, number) for number in range(25)]


def test_a_variable_frame_rate_gives_true_times(tmp_path):
    file = write_video(tmp_path / "a.mkv", PICTURES[:4])
    content = file.read_bytes()
    # A block starts with its track and its time in ms. The third frame is brought forward.
    third = b"\x81" + struct.pack(">h", 200)
    assert content.count(third) == 1
    file.write_bytes(content.replace(third, b"\x81" + struct.pack(">h", 130)))
    assert times_and_numbers(file, 100) == [(0, 0), (0.1, 1), (0.13, 2), (0.3, 3)]


@pytest.mark.parametrize(
    "matrix, shown",
    [
        ((0, 1, -1, 0), lambda stored: np.rot90(stored, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda stored: np.rot90(stored, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((0, 1, 1, 0), lambda stored: stored.transpose(1, 0, 2)),
    ],
)
def test_a_phone_video_comes_upright(tmp_path, matrix, shown):
    file = write_video(tmp_path / "a.mov", PICTURES[:2])
    set_matrix(file, *matrix)
    (frame,) = video.frames(file, 1)
    np.testing.assert_allclose(frame.photo.at_least(1).image, shown(PICTURES[0]), atol=12)


@pytest.mark.parametrize("ending", [".avi", ".mkv"])
def test_a_cut_off_video_gives_its_frames_and_then_raises(tmp_path, ending):
    file = write_video(tmp_path / f"a{ending}", PICTURES)
    os.truncate(file, file.stat().st_size * 3 // 4)
    times = []
    with pytest.raises(UnreadableImage, match="cut off after 1"):
        for frame in video.frames(file, 1):
            times.append(frame.seconds)
    assert times == [0, 1]


def test_nothing_is_printed_even_if_a_video_is_left_open(tmp_path):
    file = write_video(tmp_path / "a.mkv", PICTURES)
    os.truncate(file, file.stat().st_size * 3 // 4)
    program = f"""
from contextlib import suppress
from face_io.pixels import video
with suppress(video.UnreadableImage):
    list(video.frames({str(file)!r}, 1))
left_open = video.frames({str(file)!r}, 1)
next(left_open)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_neither_a_name_nor_a_playlist_leads_to_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.avi", PICTURES[:1])
    own = write_video(tmp_path / "own.avi", PICTURES[5:6])
    variables = dict(os.environ)
    for name in ("file:other.avi", "concat:other.avi", "%d.avi"):
        os.link(own, name)
        assert times_and_numbers(name, 1) == [(0, 5)]
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.avi\n")
    (tmp_path / "empty.mp4").touch()
    for name in ("list.mp4", "empty.mp4"):
        with pytest.raises(UnreadableImage, match="not a video"):
            next(video.frames(name, 1))
    assert os.environ == variables


def test_missing_files_pipes_and_huge_frames_are_refused(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe.mp4")
    write_video(tmp_path / "large.mp4", PICTURES[:1])
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 100)
    for name, reason in [("none", "No such"), ("pipe", "must be a file"), ("large", "the limit")]:
        with pytest.raises(UnreadableImage, match=reason):
            next(video.frames(tmp_path / f"{name}.mp4", 1))


def test_a_live_photo_counts_once(tmp_path):
    names = ["1.HEIC", "1.MOV", "2.JPG", "2.mov", "3.jpg", "3.mp4", "4.MOV", "5.JPG", "5.MOV"]
    for name in [*names, "notes.txt"]:
        (tmp_path / name).touch()
    for name in "1.MOV", "2.mov", "3.mp4":
        write_video(tmp_path / name, PICTURES)
    write_video(tmp_path / "5.MOV", PICTURES, per_second=2)  # A film that has a photo's name.
    for folder in "#recycle", "$RECYCLE.BIN":
        write_video(tmp_path / folder / "deleted.mp4", PICTURES[:1])
    expected = [name for name in names if name not in ("1.MOV", "2.mov")]
    assert media_under(tmp_path) == (expected, 3)
    assert images_under(tmp_path) == (["1.HEIC", "2.JPG", "3.jpg", "5.JPG"], 6)
    assert media_files([tmp_path])[0] == [tmp_path / name for name in expected]
    assert media_files([tmp_path / name for name in names])[0] == media_files([tmp_path])[0]
    assert media_files([tmp_path])[1][0].startswith("3 files were passed over")
    assert media_files([tmp_path / "1.MOV"])[0] == [tmp_path / "1.MOV"]
