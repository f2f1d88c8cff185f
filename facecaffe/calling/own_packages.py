"""Two of our packages have names that users give to files of their own, which then hide ours."""

from __future__ import annotations

import importlib.util
from pathlib import Path

from face_io.errors import InputError

_HOME = Path(__file__).resolve().parents[2]  # The checkout, or the folder of installed packages.

# The commands that import each package. train imports face_eval only if it verifies.
COMMANDS_THAT_NEED = {
    "data_prep": (
        *("demo", "download", "align_faces", "crop_patches", "jitter_faces"),
        *("make_list", "split_list", "balance_list", "make_pairs"),
        *("import_faces", "build_lmdb", "build_h5", "merge_shards", "clean_faces"),
        *("verify", "identify", "gallery_add", "cluster", "classify", "predict_keypoints"),
    ),
    "face_eval": (
        *("demo", "align_faces", "make_pairs", "deepid2", "compare_runs", "extract_features"),
        *("lfw_eval", "cfp_eval", "energy"),
        *("megaface_eval", "megaface_bin", "ijba_eval", "gallery_eval"),
        *("fit_scorer", "verify", "cluster", "classify", "predict_keypoints", "export_onnx"),
        *("identify", "gallery_add", "gallery_list", "gallery_remove", "clean_faces"),
    ),
}


def require_packages_of(command: str) -> None:
    """Raise if a user's file hides a package that the command imports."""
    for package, commands in COMMANDS_THAT_NEED.items():
        if command in commands:
            require_our_own(package)


def require_our_own(package: str) -> None:
    """Raise if a user's file hides `package`. Importing it to find out would run that file."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        return
    if Path(spec.origin).resolve() != _HOME / package / "__init__.py":
        raise InputError(
            f"{spec.origin} hides facecaffe's own package {package}. Give yours another name, "
            f"such as my_{package}, and restart Python if it has imported yours."
        )
