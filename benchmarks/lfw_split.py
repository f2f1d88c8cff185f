"""LFW's development view: training on peopleDevTrain.txt, and scoring pairsDevTest.txt."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from benchmarks.commands import Model, caffe_train, real_data, tool, trained_in
from face_io.digests import digest
from face_io.lists.list_files import images_under
from face_io.lists.listing import person_of
from face_io.text.lines import write_lines


class LfwSplit:
    def __init__(self, folder: Path, precision: str) -> None:
        lfw = real_data() / "lfw"
        self.folder = folder
        self.precision = precision
        self.faces = lfw / "aligned"
        self.pairs = lfw / "pairsDevTest.txt"
        self.train_list = folder / "train.txt"
        self.test_list = folder / "test.txt"
        tool("make_list", self.faces, exclude=lfw / "peopleDevTest.txt", out=self.train_list)
        tool("make_list", self.faces, exclude=lfw / "peopleDevTrain.txt", out=self.test_list)
        self._drop_photos_of_two_people()

    def _drop_photos_of_two_people(self) -> None:
        """LFW files a few photos under two names, by which they would be trained on and tested."""
        paths = images_under(self.faces)[0]
        people_shown = defaultdict(set)
        for path in paths:
            people_shown[digest(self.faces / path)].add(person_of(path))
        kept = []
        for line in self.train_list.read_text().splitlines():
            path, _label = line.split()
            if len(people_shown[digest(self.faces / path)]) == 1:
                kept.append(line)
        write_lines(self.train_list, kept)

    def database(self, listed: Path) -> Path:
        path = listed.with_suffix(".lmdb")
        if not path.exists():
            tool("build_lmdb", self.faces, path, list=listed)
        return path

    def train(self, name: str, recipe: str, *flags: object, **options: Any) -> Model:
        """Train the small net, unless `flags`, for make_prototxt, name another."""
        out = self.folder / name
        data = self.database(self.train_list)
        tool("make_prototxt", recipe, *flags, data=data, out=out, net="small", **options)
        seconds = caffe_train(out, self.precision).seconds
        print(f"{name}: `caffe train` took {seconds:.0f} s", flush=True)
        return trained_in(out)

    def features(self, model: Model, images: Path | None = None) -> Path:
        """The feature file of the test people, unless other images are given."""
        name = model.deploy.parent.name
        listed = None
        if images:
            name += f" on {images.name}"
        else:
            images = self.faces
            listed = self.test_list
        out = self.folder / f"{name}.h5"
        tool("extract_features", *model.flags, images=images, list=listed, out=out)
        return out

    def show(self, features: list[Path]) -> None:
        """Print lfw_eval's table for those feature files."""
        print(tool("lfw_eval", pairs=self.pairs, features=features).output)


@contextmanager
def lfw_split(precision: str = "float32") -> Iterator[LfwSplit]:
    with tempfile.TemporaryDirectory() as folder:
        yield LfwSplit(Path(folder), precision)
