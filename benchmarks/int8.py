"""Scores the usual model in int8 and in float32, on LFW and on CFP's frontal-profile pairs.

    facecaffe align_faces cfp/Data/Images cfp-aligned --detector mtcnn
    python -m benchmarks.int8 celeba/faces lfw cfp/Protocol cfp-aligned

The calibration faces must be of neither test set. benchmarks/speed has the times.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import facecaffe
from face_eval.scorers.base import row_products, unit_rows


def _extract(images: Path, calibration: Path, runtime: Any, folder: Path) -> dict[str, Any]:
    """The features of the images, by their precision."""
    exact = facecaffe.extract_features(images=images, out=folder / "float32.h5", force=True)
    quantised = facecaffe.extract_features(
        images=images,
        out=folder / "int8.h5",
        precision="int8",
        calibration=calibration,
        runtime=runtime,
        force=True,
    )
    cosines = row_products(unit_rows(exact.features), unit_rows(quantised.features))
    print(quantised.setup)
    print(f"{images}: cosine with float32 {cosines.mean():.4f}, at least {np.min(cosines):.4f}")
    return {"float32": exact, "int8": quantised}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calibration", type=Path, help="a folder of aligned faces")
    parser.add_argument("lfw", type=Path, help="the folder with pairs.txt and aligned/")
    parser.add_argument("cfp_protocol", type=Path)
    parser.add_argument("cfp_faces", type=Path, help="CFP's images, aligned")
    parser.add_argument("--runtime", default="openvino")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        settings = (options.calibration, options.runtime, Path(folder))
        for precision, features in _extract(options.lfw / "aligned", *settings).items():
            lfw = facecaffe.lfw_eval(features=features, pairs=options.lfw / "pairs.txt")
            print(f"LFW in {precision}: {lfw.accuracy:.2%}")
        for precision, features in _extract(options.cfp_faces, *settings).items():
            cfp = facecaffe.cfp_eval(features=features, protocol=options.cfp_protocol)
            print(f"CFP frontal-profile in {precision}: {cfp.accuracy:.2%}")


if __name__ == "__main__":
    main()
