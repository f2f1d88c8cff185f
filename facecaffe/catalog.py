"""Every public name, and where it lives. Importing this loads none of them."""

from __future__ import annotations

import importlib
from typing import Any, Callable

# For each job, the modules of facecaffe.api and the commands in them.
JOBS: dict[str, dict[str, tuple[str, ...]]] = {
    "Get started": {"starting": ("demo", "check_caffe")},
    "Find and align faces": {
        "alignment": ("download", "align_faces", "crop_patches", "jitter_faces"),
    },
    "List and build training sets": {
        "lists": ("make_list", "split_list", "balance_list", "make_pairs"),
        "datasets": ("import_faces", "build_lmdb", "build_h5"),
    },
    "Train": {
        "recipes": ("make_prototxt",),
        "training": ("train", "deepid2", "contact_sheet"),
    },
    "Extract features": {"features": ("extract_features", "merge_shards")},
    "Score a model": {
        "verification": ("lfw_eval", "cfp_eval", "energy"),
        "identification": ("megaface_eval", "megaface_bin", "ijba_eval", "gallery_eval"),
    },
    "Use a model on photos": {
        "photos": ("fit_scorer", "verify", "identify", "cluster"),
        "prediction": ("classify", "predict_keypoints"),
    },
    "Work with any net": {
        "nets": ("net_summary", "check_net", "convert_prototxt", "export_onnx", "plot_log"),
    },
}

MODULE_OF_COMMAND = {
    command: module
    for modules in JOBS.values()
    for module, commands in modules.items()
    for command in commands
}

# The errors, the results and the other public classes, by the module that defines them.
_CLASSES = {
    "face_io.errors": (
        "Error",
        "InputError",
        "ArgumentError",
        "OutputExists",
        "OverlapError",
        "OutOfMemory",
        "FileError",
        "MissingFile",
    ),
    "face_io.results": ("Result",),
    "data_prep.lists.jobs": ("Split", "BalancedLists", "WrittenList"),
}

MODULE_OF_CLASS = {name: module for module, names in _CLASSES.items() for name in names}


def commands_of(job: str) -> list[str]:
    return [command for commands in JOBS[job].values() for command in commands]


def function_of(command: str) -> Callable[..., Any]:
    module = importlib.import_module(f"facecaffe.api.{MODULE_OF_COMMAND[command]}")
    return getattr(module, command)
