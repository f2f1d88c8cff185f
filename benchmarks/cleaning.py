"""Plants faults in CelebA, and measures what clean_faces finds and what that is worth.

    python -m benchmarks.cleaning --work /tmp/work            # precision and recall
    python -m benchmarks.cleaning --work /tmp/work --choose   # the same for other thresholds
    python -m benchmarks.cleaning --work /tmp/work --train 1500 --noise 3

Thresholds are chosen on one half of the sample's people, and reported on the other. CelebA has
faults of its own, which count here as false findings, so the precisions are lower bounds.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterable, NamedTuple, Sequence
from unittest import mock

import numpy as np
from tabulate import tabulate

import facecaffe
from benchmarks import planted_noise as planted
from benchmarks.celeba import CelebA, add_flags
from benchmarks.commands import mobilefacenet
from benchmarks.planted_noise import Image, NoisySet
from face_eval.cleaning import copies, faults, names, thresholds
from face_io.features import Features, read_features, write_features
from face_io.lists.list_files import read_list, write_list
from face_io.lists.listing import listing_of
from face_io.text.lines import write_lines
from facecaffe.recognition.cleaning.results import CleanedFaces, Finding

_FACES = "celeba"  # A link to the real faces, beside the folder of copies.
_SWEEPS = [
    (thresholds, "DEVIATIONS_BELOW", [2.5, 3, 3.5, 4]),
    (copies, "SAME_PIXELS", [0.9, 0.93, 0.95, 0.97]),
    (names, "SHARE_OF_EXPECTED", [0, 0.7, 0.8, 0.9]),
    (None, "far", [1e-4, 1e-3, 1e-2, 1e-1]),
]


class Trial(NamedTuple):
    """A noisy set, whose lists, copies and features are in `folder`."""

    folder: Path
    noisy: NoisySet

    def clean(self, name: str = "cleaned", **options: Any) -> CleanedFaces:
        return facecaffe.clean_faces(
            self.folder / "noisy.txt",
            self.folder / f"{name}.txt",
            features=self.folder / "noisy.h5",
            test=[self.folder / "test.h5"] if self.noisy.test else [],
            force=True,
            **options,
        )


def sample_features(celeba: CelebA, count: int) -> Path:
    """MobileFaceNet's features of all the photos of random people, about `count` in all."""
    file = celeba.work / f"cleaning-sample-{count}.h5"
    if not file.exists():
        paths: list[str] = []
        for person in np.random.default_rng(0).permutation(sorted(celeba.photos)):
            if len(paths) < count:
                paths += celeba.photos[person]
        write_lines(file.with_suffix(".txt"), sorted(paths))
        _extract(celeba.faces, file.with_suffix(".txt"), file)
    return file


def _extract(root: Path, listed: Path, out: Path) -> None:
    deploy, weights = mobilefacenet()
    facecaffe.extract_features(
        model=deploy, weights=weights, images=root, list=listed, out=out, force=True
    )


def lay_out(folder: Path, noisy: NoisySet, sample: Features, faces: Path) -> Trial:
    """Write the set's files. Only the copies need the model."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _FACES).exists():
        (folder / _FACES).symlink_to(faces)
    write_lines(folder / "copies.txt", noisy.write_copies(folder))
    _extract(folder, folder / "copies.txt", folder / "copies.h5")
    known = Features.join([sample, read_features(folder / "copies.h5")])
    row_of = {path: row for row, path in enumerate(known.paths)}
    for name, images in ("noisy", noisy.images), ("test", noisy.test), ("real", noisy.real):
        if images:
            listing = listing_of(folder, [one.path for one in images], [one.name for one in images])
            write_list(folder / f"{name}.txt", listing)
            part = known.take(np.array([row_of[path] for path in listing.paths]))
            part = replace(part, listed_people=listing.people_by_path())
            write_features(folder / f"{name}.h5", [part], sample.origin, force=True)
    return Trial(folder, noisy)


def _share(hits: Iterable[bool]) -> str:
    answers = list(hits)
    if not answers:
        return "-"
    return f"{100 * np.mean(answers):.1f} ({sum(answers)}/{len(answers)})"


def is_right(finding: Finding, noisy: NoisySet, images: dict[str, Image]) -> bool:
    """Whether the finding is of something that was planted."""
    image = images[finding.path]
    other = images.get(finding.other_path or "", image)
    if finding.kind in (faults.WRONG_LABEL, faults.MIXED_FOLDER):
        return image.person != noisy.owners[image.name]
    if finding.kind == faults.TWO_NAMES:
        return noisy.owners[image.name] == noisy.owners[other.name]
    if finding.kind == faults.TESTED:
        return any(one.person == noisy.owners[image.name] for one in noisy.test)
    is_copy = (image.original or image.path) == (other.original or other.path)
    return is_copy and (finding.kind == faults.DUPLICATE or image.kind == planted.SHARED_COPY)


def precisions(trial: Trial, cleaned: CleanedFaces) -> dict[str, str]:
    images = {image.path: image for image in trial.noisy.images}
    verdicts: dict[str, list[bool]] = {kind: [] for kind in faults.KINDS}
    named_rightly = []
    for finding in cleaned.findings:
        verdicts[finding.kind].append(is_right(finding, trial.noisy, images))
        if finding.other_score is not None:
            person = trial.noisy.owners[str(finding.other_person)]
            named_rightly.append(images[finding.path].person == person)
    verdicts["whom a wrong face looks like"] = named_rightly
    return {kind: _share(hits) for kind, hits in verdicts.items()}


def recalls(trial: Trial, cleaned: CleanedFaces) -> dict[str, str]:
    """The share of each planted fault that the cleaned list is rid of."""
    noisy = trial.noisy
    name_of = read_list(cleaned.path, trial.folder).people_by_path()
    tested = {image.person for image in noisy.test}
    dropped = {one.person for one in cleaned.findings if one.kind == faults.TESTED}
    joined = {
        one.person: one.other_person for one in cleaned.findings if one.kind == faults.TWO_NAMES
    }

    mended: dict[str, list[bool]] = {
        kind: [] for kind in (*planted.WRONG_FACES, planted.SHARED_COPY, planted.COPY)
    }
    kept = []
    copied = {image.original for image in noisy.images}
    for image in noisy.images:
        if image.name in dropped and noisy.owners[image.name] in tested:
            continue  # It is gone whatever was found of it.
        if image.kind == planted.COPY:
            mended[image.kind].append(not {image.path, image.original} <= name_of.keys())
        elif image.kind != planted.REAL:
            mended[image.kind].append(image.path not in name_of)
        elif image.person not in tested and image.path not in copied:
            kept.append(image.path in name_of)
    second_names = [(name, person) for name, person in noisy.owners.items() if name != person]
    mended["Second name"] = [joined.get(a, a) == joined.get(b, b) for a, b in second_names]
    mended["Person in the test set"] = [who in dropped for who in tested & noisy.owners.keys()]
    mended["Real photos that are kept"] = kept
    return {kind: _share(hits) for kind, hits in mended.items()}


def _print_columns(title: str, columns: dict[str, dict[str, str]]) -> None:
    kinds = next(iter(columns.values()))
    rows = [[kind, *(column[kind] for column in columns.values())] for kind in kinds]
    print(tabulate(rows, [title, *columns], tablefmt="github", disable_numparse=True), end="\n\n")


def report(results: dict[str, tuple[Trial, CleanedFaces]]) -> None:
    _print_columns("Precision (%)", {name: precisions(*one) for name, one in results.items()})
    _print_columns("Recall (%)", {name: recalls(*one) for name, one in results.items()})


def sweep(trial: Trial) -> None:
    """Each constant by itself, with the others as they are committed."""
    for module, constant, values in _SWEEPS:
        scores = {}
        for number, value in enumerate(values):
            if module is None:
                cleaned = trial.clean(f"swept{number}", **{constant: value})
            else:
                with mock.patch.object(module, constant, value):
                    cleaned = trial.clean(f"swept{number}")
            scores[f"{constant} {value:g}"] = (trial, cleaned)
        report(scores)


def train(celeba: CelebA, trial: Trial, flags: argparse.Namespace, passed: Sequence[str]) -> None:
    """The same steps on each list, scored on CelebA's held-out people."""
    cleaned = trial.clean()
    report({cleaned.path.name: (trial, cleaned)})
    trials = {"Held-out CelebA": celeba.tuning}
    if flags.lfw:
        trials["LFW"] = celeba.lfw
    rows = []
    for name in "real", "noisy", "cleaned":
        listed = trial.folder / f"{name}.txt"
        data = celeba.database(listed, trial.folder)
        for seed in flags.seeds:
            run = celeba.train(flags.recipe, data, *passed, max_iter=flags.train, seed=seed)
            scores = [run.score(one) for one in trials.values()]
            figures = [f"{100 * one.accuracy:.2f} ± {100 * one.stderr:.2f}" for one in scores]
            rows.append([name, str(read_list(listed, trial.folder)), str(seed), *figures])
            print(", ".join(rows[-1]), flush=True)
    print(tabulate(rows, ["List", "Size", "Seed", *trials], "github", disable_numparse=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    add_flags(parser)
    parser.add_argument("--sample", type=int, default=12_000, help="about how many faces")
    parser.add_argument("--features", type=Path, help="the sample's, if they are extracted already")
    parser.add_argument("--noise", type=float, default=1, help="multiplies the planted faults")
    parser.add_argument("--photos", type=int, nargs="+", default=[30], help="the most of a person")
    parser.add_argument("--choose", action="store_true", help="try thresholds on the other half")
    parser.add_argument(
        "--train", type=int, metavar="STEPS", help="other flags are make_prototxt's"
    )
    parser.add_argument("--recipe", default="cosface")
    flags, passed_on = parser.parse_known_args()
    if passed_on and not flags.train:
        parser.error(f"unrecognized arguments: {' '.join(passed_on)}")

    celeba = CelebA.of(flags)
    sample = read_features(flags.features or sample_features(celeba, flags.sample))
    photos = defaultdict(list)
    for path, person in zip(sample.paths, sample.people()):
        photos[person].append(f"{_FACES}/{path}")
    sample = replace(sample, paths=[f"{_FACES}/{path}" for path in sample.paths])
    people = sorted(photos.keys() - set(celeba.tuning_people))[: flags.people]

    def trial_of(part: str, chosen: list[str], most: int) -> Trial:
        own = {person: photos[person][:most] for person in chosen}
        noisy = NoisySet(own, flags.noise, with_test=not flags.train, seed=0)
        folder = celeba.work / f"cleaning-{part}-{len(chosen)}-{most}-{flags.noise:g}"
        return lay_out(folder, noisy, sample, celeba.faces)

    if flags.train:
        train(celeba, trial_of("train", people, flags.photos[0]), flags, passed_on)
    elif flags.choose:
        sweep(trial_of("choose", people[::2], flags.photos[0]))
    else:
        results = {}
        for most in flags.photos:
            trial = trial_of("report", people[1::2], most)
            cleaned = trial.clean()
            print(f"{cleaned.page}: {cleaned.images_read:,} images, {cleaned.people_read:,} names")
            results[f"Up to {most} photos"] = (trial, cleaned)
        report(results)


if __name__ == "__main__":
    main()
