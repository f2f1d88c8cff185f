"""What download prints."""

from __future__ import annotations

from data_prep.downloads import Download, DownloadedFile, kept_note


def download(result: Download) -> None:
    """The terms are not among these lines, since the log showed them before the download."""
    for file in result.files:
        _print_downloaded(file)
    if result.deploy and result.other_deploy_kept_as:
        print(kept_note(result.deploy, result.other_deploy_kept_as))
    if result.converted:
        print(f"{result.deploy}: the published net, converted to run on both Caffes")


def _print_downloaded(file: DownloadedFile) -> None:
    if file.other_kept_as:
        print(kept_note(file.path, file.other_kept_as))
    if file.source is None:
        print(f"{file.path}: already there")
    else:
        print(f"{file.path}: from {file.source}")
    if file.unpacked:
        print(f"{file.unpacked}: {file.unpacked_files:,} files unpacked")
