"""What extract_features and merge_shards print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:  # merge_shards needs no Caffe.
    from face_io.merged_shards import MergedShards
    from facecaffe.recognition.feature_job import ExtractedFeatures


def extract_features(extracted: ExtractedFeatures) -> None:
    print(extracted.setup)
    print_notes(extracted)
    print(
        f"{extracted.path}: {extracted.dimensions}-d features of {extracted.images:,} images "
        "and their mirror images"
    )


def merge_shards(merged: MergedShards) -> None:
    if merged.holds_features:
        content = f"the features of {merged.images:,} images,"
    else:
        content = f"{merged.images:,} faces"
    print(f"{merged.path}: {content} from {merged.shards} shards")
