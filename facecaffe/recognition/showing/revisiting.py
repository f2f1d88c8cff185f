"""Opens again the photos and frames in which faces were seen."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence, TypeVar

from face_io.parallel import map_chunks
from face_io.pixels import video
from face_io.pixels.images import UnreadableImage
from face_io.pixels.photo import Photo
from facecaffe.recognition.photos.sightings import Sighting

Done = TypeVar("Done")


class Place(NamedTuple):
    """Which photo, or which frame of which video."""

    file: Path
    seconds: float | None


def by_place(sightings: Iterable[Sighting]) -> dict[Place, list[Sighting]]:
    """The sightings of each picture."""
    grouped = defaultdict(list)
    for sighting in sightings:
        grouped[Place(sighting.photo, sighting.seconds)].append(sighting)
    return dict(grouped)


def revisit(
    places: Sequence[Place], frame_rate: float, work: Callable[[Place, Photo], Done], title: str
) -> Iterator[tuple[Place, Done]]:
    """`work` for each picture, on all cores. One that can no longer be read is passed over."""

    def visit(chunk: Sequence[tuple[Place, Photo | None]]) -> list[tuple[Place, Done]]:
        [(place, frame)] = chunk
        try:
            return [(place, work(place, frame or Photo.from_file(place.file)))]
        except UnreadableImage:
            return []

    for done in map_chunks(visit, _with_frames(places, frame_rate), 1, title, "picture"):
        yield from done


def _with_frames(places: Sequence[Place], rate: float) -> Iterator[tuple[Place, Photo | None]]:
    """A video is read here, once and in order. A photo is left for its worker to read."""
    times = defaultdict(set)
    for place in places:
        if place.seconds is None:
            yield place, None
        else:
            times[place.file].add(place.seconds)
    for file, wanted in times.items():
        last = max(wanted)
        with suppress(UnreadableImage):
            for frame in video.frames(file, rate):
                if frame.seconds in wanted:
                    yield Place(file, frame.seconds), frame.photo
                if frame.seconds >= last:
                    break
