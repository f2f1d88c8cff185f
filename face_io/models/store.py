"""Finds models by name. Each has a folder of that name in the folder of models."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

from face_io import calls
from face_io.calls import option
from face_io.errors import ArgumentError, InputError, MissingFile, first_few

MODELS_VARIABLE = "FACECAFFE_MODELS"
USUAL_MODEL = "mobilefacenet"
USUAL_DETECTOR = "yunet"
USUAL_MODELS = (USUAL_MODEL, USUAL_DETECTOR)  # What `download models` gets.
_PUBLISHED = (*USUAL_MODELS, "mtcnn")
_DEPLOY = "deploy.prototxt"


class ModelFiles(NamedTuple):
    """The two files of a trained net."""

    deploy: Path
    weights: Path


def cache_folder() -> Path:
    """The user's folder for what can be fetched or worked out again."""
    return platformdirs.user_cache_path("facecaffe")


def models_folder() -> Path:
    """Where models are looked up by name, and where download puts them."""
    chosen = os.environ.get(MODELS_VARIABLE)
    return Path(chosen).expanduser() if chosen else cache_folder() / "models"


def model_folder(model: Path) -> Path:
    """The folder of a model, which a user gave by that folder's path or else by its name."""
    if model.is_dir():
        return model
    if str(model) == model.name:
        return stored_folder(model.name)
    if model.name in _PUBLISHED:
        raise MissingFile(f"{model} does not exist. {download_call(model.name, model)} gets it.")
    raise MissingFile(f"{model} does not exist")


def stored_folder(name: str) -> Path:
    """The folder of the model of that name, whatever the working folder holds."""
    folder = models_folder() / name
    if folder.is_dir():
        return folder
    if name in _PUBLISHED:
        raise MissingFile(f"{name} is not in {folder.parent}. {download_call(name)} gets it.")
    raise MissingFile(f"{name} does not exist, and {folder.parent} has no model of that name")


def model_files(model: Path | None, weights: Path | None, choosing: str = "") -> ModelFiles:
    """The files that the options `model` and `weights` stand for.

    `model` is a deploy file, or the name or folder of a model, which then has its own weights.
    `choosing` says how to pick among several there, for a command that has other options.
    """
    if model is None and weights is not None:
        raise ArgumentError(f"{option('weights')} needs {option('model')}, its deploy prototxt")
    model = model or stored_folder(USUAL_MODEL)
    if model.is_file() or model.suffix == ".prototxt":
        if weights is None:
            raise ArgumentError(f"{model} needs {option('weights')}, its caffemodel")
        return ModelFiles(model, weights)
    folder = model_folder(model)
    deploy = folder / _DEPLOY
    if not deploy.is_file():
        raise missing_part(deploy)
    return ModelFiles(deploy, weights or _only_weights(folder, choosing))


def deploy_file(model: Path) -> Path:
    """The prototxt that `model` stands for, where no weights are needed."""
    if model.is_file() or model.suffix:
        return model
    return model_folder(model) / _DEPLOY


def missing_part(file: Path) -> MissingFile:
    """The error for a model's folder that lacks a file, as after a download that was stopped."""
    name = file.parent.name
    if name not in _PUBLISHED:
        return MissingFile(f"{file} does not exist")
    return MissingFile(f"{file} is missing. {download_call(name, file.parent)} gets it.")


def download_call(name: str, folder: Path | None = None) -> str:
    """The one command, or call, that puts a published model into `folder` or its usual place."""
    if folder is None or folder == models_folder() / name:
        words = ["models" if name in USUAL_MODELS else name]
    else:
        words = [name, str(folder)]
    if calls.current().in_python:
        return f"facecaffe.download({', '.join(map(repr, words))})"
    import shlex

    return f"`facecaffe download {shlex.join(words)}`"


def _only_weights(folder: Path, choosing: str) -> Path:
    found = sorted(folder.glob("*.caffemodel"))
    if not found:
        raise missing_part(folder / f"{folder.name}.caffemodel")
    if len(found) > 1:
        names = first_few([file.name for file in found], 3)
        choosing = choosing or f"Choose one with {option('weights')}."
        raise InputError(f"{folder} has {names}. {choosing}")
    return found[0]
