"""Holds examples/verify_photos.py against verify, on the pairs of LFW's first fold.

python -m benchmarks.example lfw/pairs.txt lfw/original_fold1
"""

from __future__ import annotations

import argparse
import contextlib
import io
import runpy
import tempfile
from pathlib import Path

import numpy as np

import facecaffe
from benchmarks.commands import CHECKOUT
from data_prep.detection.yunet import MODEL_FILE
from face_io.models.store import stored_folder

_PAIRS_IN_A_FOLD = 600


def _photos_of(line: str, root: Path) -> list[str]:
    words = line.split()
    if len(words) == 3:
        words.insert(2, words[0])
    named = [words[:2], words[2:]]
    return [str(root / name / f"{name}_{int(number):04}.jpg") for name, number in named]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("photos", type=Path, help="LFW's original photos")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth pair")
    options = parser.parse_args()
    lines = options.pairs.read_text().splitlines()[1:][:_PAIRS_IN_A_FOLD][:: options.every]

    example = runpy.run_path(str(CHECKOUT / "examples/verify_photos.py"))["main"]
    detector = str(stored_folder("yunet") / MODEL_FILE)
    recognizer = facecaffe.Recognizer()
    gaps = []
    same_verdicts = 0
    with tempfile.TemporaryDirectory() as folder:
        model = str(facecaffe.export_onnx(fusion="add", out=Path(folder, "model.onnx")).out)
        for line in lines:
            photos = _photos_of(line, options.photos)
            with contextlib.redirect_stdout(io.StringIO()) as shown:
                example(model, detector, *photos)
            _, score, verdict, _ = shown.getvalue().split()
            match = recognizer.verify(photos[0], photos[1])
            gaps.append(abs(float(score) - match.score))
            same_verdicts += (verdict == "same") == match.same

    print(f"{len(gaps)} pairs, of which {same_verdicts} get the same verdict")
    for most in 1e-3, 0.01, 0.05:
        print(f"Scores within {most}: {np.mean(np.array(gaps) <= most):.1%}")
    print(f"The largest difference is {max(gaps):.3f}")


if __name__ == "__main__":
    main()
