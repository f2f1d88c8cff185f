"""Downloading a package, and making a published model run on both Caffes."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from data_prep.downloads import Download, fetch, kept_note
from data_prep.public_files import MOBILEFACENET_PROTOTXT, MOBILEFACENET_WEIGHTS, PACKAGES
from face_io.models import store
from face_io.writing.ownership import set_aside
from face_io.writing.staging import staged
from facecaffe.nets.convert.conversion import convert


def download_named(what: str, folder: Path | None, mirror: str | None, force: bool) -> Download:
    """Get one of PACKAGES or, for "models", the usual models, each in a folder of its name."""
    if what == "models":
        return _download_usual_models(folder or store.models_folder(), mirror, force)
    if folder is None:
        home = store.cache_folder() if what == "lfw" else store.models_folder()
        folder = home / what
    return download_package(what, folder, _mirror_of(what, mirror), force)


def _download_usual_models(folder: Path, mirror: str | None, force: bool) -> Download:
    model, detector = (
        download_package(name, folder / name, _mirror_of(name, mirror), force)
        for name in store.USUAL_MODELS
    )
    return replace(
        model,
        folder=folder,
        terms=f"{model.terms} {detector.terms}",
        files=model.files + detector.files,
        notes=[*model.notes, *detector.notes],
    )


def _mirror_of(name: str, mirror: str | None) -> str | None:
    """Another machine's whole folder of models serves as a mirror of each."""
    if mirror is not None and Path(mirror, name).is_dir() and name != "lfw":
        return str(Path(mirror, name))
    return mirror


def download_package(name: str, folder: Path, mirror: str | None, force: bool) -> Download:
    """Get one of PACKAGES. MobileFaceNet, which was published for a fork, is also converted."""
    download = fetch(PACKAGES[name], folder, mirror, force)
    if name != "mobilefacenet":
        return download
    published = folder / MOBILEFACENET_PROTOTXT.name
    return with_deploy(download, published, folder / MOBILEFACENET_WEIGHTS.name, force)


def with_deploy(download: Download, published: Path, weights: Path, force: bool) -> Download:
    """Convert the `published` prototxt to the folder's deploy.prototxt.

    One that is there already may have been edited. So it stays or, with `force`, is set aside.
    """
    deploy = download.folder / "deploy.prototxt"
    download = replace(download, deploy=deploy, weights=weights)
    if deploy.exists() and not force:
        return download

    text, _ = convert(published, weights)
    with staged(deploy, force) as new:
        new.write_text(text, "utf-8")
        if deploy.is_file() and deploy.read_bytes() != new.read_bytes():
            kept_as = set_aside(deploy)
            notes = [*download.notes, kept_note(deploy, kept_as)]
            download = replace(download, other_deploy_kept_as=kept_as, notes=notes)
    return replace(download, converted=True)
