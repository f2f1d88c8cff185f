"""Task weightings on CMU Faces and Yale B, and the pose-directed net on CFP, over three seeds."""

from __future__ import annotations

import argparse
import re
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from benchmarks.commands import ENGINE, figures, model_flags, real_data, run, tool
from face_eval.protocols.cfp import read_cfp
from face_eval.result_files import write_table
from face_io.lists.label_table import LabelTable
from face_io.text.lines import write_lines

SEEDS = (0, 1, 2)
# Each set's importer, its tasks, and which one image of a held-out person is enrolled.
SMALL_SETS = {
    "cmu_faces": ("cmu-faces", ["pose", "expression"], "straight_neutral_open"),
    "yale_b": ("yale-b", ["azimuth", "elevation"], "A+000E+00"),
}


def train(out: Path, recipe: str, *flags: object) -> str:
    """Returns the log."""
    tool("make_prototxt", recipe, "--net", "small", "--out", out, "--batch-size", 64, *flags)
    return run(
        ENGINE, "caffe", "train", "-solver", out / "solver.prototxt", "-precision", "bf16"
    ).output


def report(title: str, runs: Sequence[dict[str, float]]) -> None:
    print(title)
    for name in runs[0]:
        values = 100 * np.array([one[name] for one in runs])
        print(
            f"  {name}: {values.mean():.1f} ({', '.join(f'{v:.1f}' for v in values)})", flush=True
        )


def weightings(folder: Path, name: str, modes: Sequence[str], settings: Sequence[object]) -> None:
    """Three tenths of the people are held out."""
    (importer, tasks, enrolled), images = SMALL_SETS[name], real_data() / name
    tool("import_faces", importer, images, "--out", folder / name)
    known, held, gallery, data = (folder / n for n in ("train.csv", "held.csv", "gallery", "db"))
    tool(
        "split_list",
        folder / name / "faces.csv",
        known,
        held,
        "--by",
        "person",
        "--val-fraction",
        0.3,
    )
    tool("build_lmdb", images, data, "--list", known)
    paths = LabelTable(held).paths
    write_lines(folder / "held", paths)
    write_lines(gallery, (path for path in paths if enrolled in path))

    def one_run(mode: str, seed: int) -> Iterator[tuple[str, float]]:
        out, flags = (
            folder / f"{mode}{seed}",
            ["--data", data, "--labels", known, "--tasks", *tasks],
        )
        log = train(out, "multitask", *flags, "--weighting", mode, "--seed", seed, *settings)
        model = model_flags(out)
        tool(
            "extract_features",
            *model,
            "--images",
            images,
            "--list",
            folder / "held",
            "--out",
            out / "f.h5",
        )
        yield (
            "rank-1",
            figures("gallery_eval", "--features", out / "f.h5", "--gallery", gallery)["rank1"],
        )
        for result in figures("classify", held, "--root", images, *model)["results"]:
            yield (
                f"{result['task']} (commonest class {100 * result['commonest_class_share']:.1f})",
                result["accuracy"],
            )
        for task, weight in dict(re.findall(r"(\w+)_weight = (\S+)", log)).items():
            yield f"last weight of {task}", float(weight)

    for mode in modes:
        report(f"{name}, {mode}", [dict(one_run(mode, seed)) for seed in SEEDS])


def pose_direction(folder: Path, steps: int) -> None:
    """The people of the last two folds are scored, on those folds' frontal-profile pairs."""
    cfp, faces, pairs_file = real_data() / "cfp", folder / "aligned", folder / "pairs.txt"
    tool("align_faces", cfp / "Data/Images", faces, "--mtcnn", real_data() / "models/mtcnn")
    tool("import_faces", "cfp", faces, "--out", folder / "cfp")
    pairs, table = read_cfp(cfp)["FP"], LabelTable(folder / "cfp/faces.csv")
    scored = pairs.folds >= 8
    write_lines(
        pairs_file,
        (
            f"{pairs.images[a]} {pairs.images[b]} {same:d}"
            for (a, b), same in zip(pairs.members[scored], pairs.same[scored].tolist())
        ),
    )
    assert pairs.names
    tested = {pairs.names[image] for image in pairs.members[scored].ravel()}
    rows = [
        [row.get("path"), row.get("pose")] for row in table.rows if row.get("person") not in tested
    ]
    write_table(known := folder / "train.csv", [["path", "pose"], *rows], False)
    print(tool("build_lmdb", faces, folder / "db", "--list", known).output, f"{scored.sum()} pairs")

    def one_run(recipe: str, seed: int) -> Iterator[tuple[str, float]]:
        out = folder / f"{recipe}{seed}"
        train(
            out,
            recipe,
            "--data",
            folder / "db",
            "--labels",
            known,
            "--seed",
            seed,
            "--max-iter",
            steps,
        )
        for scorer in ["cosine", "routing"][: 1 + (recipe == "pose_directed")]:
            flags = ["--pairs", pairs_file, "--images", faces, "--pca", "none", "--scorer", scorer]
            yield scorer, figures("lfw_eval", *flags, *model_flags(out))["headline"]["accuracy"]

    for recipe in "multitask", "pose_directed":
        report(f"cfp, {recipe}", [dict(one_run(recipe, seed)) for seed in SEEDS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=[*SMALL_SETS, "cfp"])
    parser.add_argument("--modes", nargs="+", default=["single", "fixed", "dynamic"])
    parser.add_argument("--max-iter", type=int, help="default: 400, and 1,200 on CFP")
    flags, others = parser.parse_known_args()  # Those go to make_prototxt, on the small sets.
    for name in flags.sets:
        with tempfile.TemporaryDirectory() as folder:
            if name == "cfp":
                pose_direction(Path(folder), flags.max_iter or 1200)
            else:
                weightings(
                    Path(folder), name, flags.modes, ["--max-iter", flags.max_iter or 400, *others]
                )


if __name__ == "__main__":
    main()
