"""Downloading a package, and making a published model run on both Caffes."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from data_prep.downloads import Download, fetch, kept_note
from data_prep.public_files import MOBILEFACENET_PROTOTXT, MOBILEFACENET_WEIGHTS, PACKAGES
from face_io.writing.ownership import set_aside
from face_io.writing.staging import staged
from facecaffe.nets.convert.conversion import convert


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
