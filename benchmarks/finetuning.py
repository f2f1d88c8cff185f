"""Fine-tunes MobileFaceNet on some of Yale B's people, and says what it gains and what it forgets.

Of the 38 people in sorted order, every fourth from the first is tested, and every fourth from the
third serves for tuning. Other flags go to make_prototxt.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from tabulate import tabulate

import facecaffe
from benchmarks.celeba import CelebA, Faces, Run, Trial
from benchmarks.commands import mobilefacenet, real_data
from face_io.lists.list_files import images_under
from face_io.lists.listing import person_of
from face_io.text.lines import write_lines


def yale_list(work: Path, name: str, places: tuple[int, ...]) -> Path:
    """The list of the people who have these places in each run of four."""
    paths, _ = images_under(real_data() / "yale_b")
    people = sorted({person_of(path) for path in paths})
    chosen = {person for place, person in enumerate(people) if place % 4 in places}
    file = work / f"yale-{name}.txt"
    write_lines(file, [path for path in paths if person_of(path) in chosen])
    return file


def yale_trial(work: Path, name: str, place: int) -> Trial:
    root = real_data() / "yale_b"
    listed = yale_list(work, name, (place,))
    pairs = work / f"yale-{name}-pairs.txt"
    if not pairs.exists():
        facecaffe.make_pairs(listed, pairs, root=root)
    return Trial(Faces(f"yale-{name}", root, listed), pairs)


def features_before(work: Path, faces: Faces) -> Path:
    file = work / f"mobilefacenet-{faces.name}.h5"
    if not file.exists():
        deploy, weights = mobilefacenet()
        facecaffe.extract_features(
            model=deploy, weights=weights, images=faces.root, list=faces.listed, out=file
        )
    return file


def row_of(title: str, trial: Trial, run: Run, work: Path) -> list[str]:
    row = [title]
    for features in features_before(work, trial.faces), run.features(trial.faces):
        scores = facecaffe.lfw_eval(trial.pairs, features=features, pca="none")
        row.append(f"{100 * scores.accuracy:.2f} ± {100 * scores.stderr:.2f}")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--recipe", default="cosface")
    parser.add_argument("--work", type=Path, required=True, help="keeps the sets and the runs")
    parser.add_argument("--faces", type=Path, help="CelebA's faces, if they are unpacked already")
    parser.add_argument("--test", action="store_true", help="score the test people, and LFW")
    flags, passed_on = parser.parse_known_args()

    celeba = CelebA(flags.work, flags.faces, precision="float32")
    work = celeba.work
    data = work / "yale.lmdb"
    if not data.exists():
        listed = yale_list(work, "train", (1, 3))
        facecaffe.build_lmdb(real_data() / "yale_b", data, list=listed, resize=(112, 96))
    deploy, weights = mobilefacenet()
    run = celeba.train(flags.recipe, data, *passed_on, net=deploy, finetune=weights)

    if flags.test:
        trials = {"Other people of Yale B": yale_trial(work, "test", 0), "LFW": celeba.lfw}
    else:
        trials = {"Yale B, for tuning": yale_trial(work, "tuning", 2), "CelebA": celeba.tuning}
    rows = [row_of(title, trial, run, work) for title, trial in trials.items()]
    print(f"{run.steps} steps in {run.seconds / 60:.1f} minutes")
    print(tabulate(rows, ["Scored on", "Before", "After"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
