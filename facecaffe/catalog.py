"""Every public name, and where it lives. Importing this loads none of them."""

from __future__ import annotations

import importlib
from typing import Any, Callable

VERSION = "0.1.0"  # setup.py reads it here.

# For each job, the modules of facecaffe.api and the commands in them.
JOBS: dict[str, dict[str, tuple[str, ...]]] = {
    "Get started": {"starting": ("demo", "check_caffe")},
    "Find and align faces": {
        "downloads": ("download",),
        "alignment": ("align_faces", "crop_patches", "jitter_faces"),
    },
    "List and build training sets": {
        "lists": ("make_list", "split_list", "balance_list", "make_pairs"),
        "datasets": ("import_faces", "build_lmdb", "build_h5"),
        "cleaning": ("clean_faces",),
    },
    "Train": {
        "recipes": ("make_prototxt",),
        "training": ("train", "deepid2", "contact_sheet"),
        "runs": ("compare_runs",),
    },
    "Extract features": {"features": ("extract_features", "merge_shards")},
    "Score a model": {
        "verification": ("lfw_eval", "cfp_eval", "energy"),
        "identification": ("megaface_eval", "megaface_bin", "ijba_eval", "gallery_eval"),
    },
    "Use a model on photos": {
        "photos": ("fit_scorer", "verify"),
        "galleries": ("identify", "gallery_add", "gallery_list", "gallery_remove"),
        "albums": ("cluster",),
        "prediction": ("classify", "predict_keypoints"),
    },
    "Work with any net": {
        "nets": ("net_summary", "check_net", "convert_prototxt", "plot_log"),
        "export": ("export_onnx",),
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
        "NoUsableFace",
        "OutOfMemory",
        "FileError",
        "MissingFile",
    ),
    "face_eval.matcher": ("OperatingPoint",),
    "facecaffe.recognition.runner": ("ModelSetup",),
    "facecaffe.recognition.prediction.class_scores": ("TaskScore",),
    "face_io.results": ("Result",),
    "data_prep.alignment.results": ("AlignedFaces",),
    "data_prep.building.results": ("BuiltFaces", "BuiltKeypoints"),
    "data_prep.cropping": ("CroppedPatches",),
    "data_prep.downloads": ("DownloadedFile", "Download"),
    "data_prep.importers.job": ("ImportedSet",),
    "data_prep.lists.excluding": ("Exclusion",),
    "data_prep.lists.jobs": ("WrittenList", "SplitLists", "BalancedLists"),
    "data_prep.lists.making": ("MergedSources", "DroppedPeople", "MadeList"),
    "data_prep.lists.pairing": ("MadePairs",),
    "data_prep.offline_jitter": ("JitteredFaces",),
    "face_eval.embeddings": ("Embeddings",),
    "face_eval.energy": ("EnergyProfile",),
    "face_eval.matcher_fitting": ("FittedScorer",),
    "face_eval.megaface.devkit": ("BinConversion",),
    "face_eval.megaface.results": ("MegaFaceScores",),
    "face_eval.protocols.identification": ("GalleryScores",),
    "face_eval.protocols.ijba": ("IjbaScores",),
    "face_eval.verification.results": ("VerificationScores", "CfpScores"),
    "face_io.merged_shards": ("MergedShards",),
    "facecaffe.nets.convert.conversion": (
        "LayerChange",
        "ConvertedNet",
    ),
    "facecaffe.nets.log_plot": (
        "LogCurve",
        "LogPlot",
    ),
    "facecaffe.nets.onnx_export.result": ("Int8Record", "OnnxModel"),
    "facecaffe.nets.problems": (
        "CheckedFile",
        "NetProblem",
        "WeightsUse",
        "CaffeInUse",
        "NetCheck",
    ),
    "facecaffe.nets.summary": (
        "LayerSummary",
        "NetSummary",
    ),
    "facecaffe.recognition.albums.folders": ("FolderAgreement",),
    "facecaffe.recognition.albums.results": ("PhotoClusters",),
    "facecaffe.recognition.cleaning.results": ("CleanedFaces",),
    "facecaffe.recognition.feature_job": ("ExtractedFeatures",),
    "facecaffe.recognition.prediction.classes": ("PredictedClasses",),
    "facecaffe.recognition.prediction.keypoint_job": ("PredictedKeypoints",),
    "facecaffe.recognition.galleries.gallery": ("Gallery",),
    "facecaffe.recognition.galleries.identifying": ("IdentifiedPhotos",),
    "facecaffe.recognition.galleries.results": ("GalleryFaces",),
    "facecaffe.recognition.galleries.searching": ("Match",),
    "facecaffe.recognition.photos.face": ("Box", "Face"),
    "facecaffe.recognition.photos.recognizer": ("Recognizer",),
    "facecaffe.recognition.photos.sightings": ("Appearance", "Sighting"),
    "facecaffe.recognition.photos.verifying": ("PhotoMatch",),
    "facecaffe.training.contact_sheet": ("ContactSheet",),
    "facecaffe.training.deepid2.results": ("DeepId2System",),
    "facecaffe.training.driver.results": ("TrainingCheck", "TrainingStep", "TrainingRun"),
    "facecaffe.training.runs.comparison": ("RunComparison",),
    "facecaffe.training.starting.demo": ("DemoRun",),
    "facecaffe.training.starting.self_check": ("CaffeInstallation",),
    "facecaffe.training.tailoring.results": ("ClassTally", "Recipe"),
}

MODULE_OF_CLASS = {name: module for module, names in _CLASSES.items() for name in names}


def commands_of(job: str) -> list[str]:
    """The names of the commands of one of the JOBS."""
    return [command for commands in JOBS[job].values() for command in commands]


def function_of(command: str) -> Callable[..., Any]:
    """Import the public function of that name."""
    module = importlib.import_module(f"facecaffe.api.{MODULE_OF_COMMAND[command]}")
    return getattr(module, command)
