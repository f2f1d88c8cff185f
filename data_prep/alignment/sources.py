"""The photos and the videos that a job is to align."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from face_io.calls import option
from face_io.errors import ArgumentError, InputError
from face_io.lists.list_files import images_and_listing, media_under
from face_io.lists.listing import Listing
from face_io.text.paths import is_video_name


class Sources(NamedTuple):
    """The files of a job."""

    root: Path  # The folder from which the paths count.
    paths: list[str]
    passed_over: int = 0  # The number of all other files.
    videos_passed_over: int = 0  # How many of those are videos.
    listing: Listing | None = None  # Who is who, if a list says.


def find_sources(root: Path, listed: Path | None, takes_videos: bool) -> Sources:
    """What is `listed`, or else all under `root`, which may also be one video."""
    if is_one_video(root):
        if listed:
            raise ArgumentError(f"{option('list')} needs a folder, and {root} is one video")
        every = Sources(root.parent, [root.name])
    elif listed:
        paths, passed_over, listing = images_and_listing(root, listed)
        every = Sources(root, paths, passed_over, listing=listing)
    else:
        every = Sources(root, *media_under(root))
    if takes_videos:
        return every

    photos = [path for path in every.paths if not is_video_name(path)]
    if not photos:
        raise InputError(f"there are only videos in {listed or root}. {how_to_take_videos()}")
    videos = len(every.paths) - len(photos)
    passed_over = every.passed_over + videos
    return every._replace(paths=photos, passed_over=passed_over, videos_passed_over=videos)


def is_one_video(root: Path) -> bool:
    return is_video_name(root.name) and root.is_file()


def how_to_take_videos() -> str:
    return f"To align their frames, give {option('frame_rate')}."
