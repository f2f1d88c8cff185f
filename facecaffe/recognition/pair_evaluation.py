"""What lfw_eval and cfp_eval do once they have their pairs."""

from __future__ import annotations

import argparse
from typing import Any, Mapping

from face_eval.fusion import parse
from face_eval.result_files import ResultFiles
from face_eval.verification import table
from face_eval.verification.pairs import Pairs
from face_eval.verification.rows import AUTO_SIZES, Choices, Evaluation
from face_io.features import read_features
from face_io.provenance.overlap import Overlaps
from face_io.writing.staging import check_free, staged
from facecaffe.recognition.choice import ModelChoice


def evaluate_pairs(flags: argparse.Namespace, protocols: Mapping[str, Pairs]) -> None:
    """With several protocols, the JSON has a key for each."""
    overlaps = Overlaps(flags.allow_overlap)
    files = ResultFiles(flags.json, flags.csv, flags.force, overlaps)
    if flags.report:
        check_free(flags.report, flags.force)
    for text in flags.row:
        parse(text)
    pca = [setting for group in flags.pca or [["auto"]] for setting in group]
    sizes = [size for group in flags.sweep for size in group] if flags.sweep else AUTO_SIZES
    choices = Choices(flags.fusion, flags.row, pca, sizes, flags.scorer)

    models = list(map(read_features, flags.features))
    notes: list[str] = []
    if flags.model:
        from facecaffe.recognition.extraction import (
            extract_for_pairs,  # Feature files need no Caffe.
        )

        features, notes = extract_for_pairs(
            ModelChoice.from_arguments(flags), flags.images, protocols.values()
        )
        models.append(features)
    fit_on = list(map(read_features, flags.fit_on))
    done = {
        name: Evaluation(pairs, choices, [], [*notes], overlaps).run(models, fit_on)
        for name, pairs in protocols.items()
    }

    print(
        *(table.as_text(one, flags.details, flags.show_folds) for one in done.values()), sep="\n\n"
    )
    content: Any = {name: table.as_json(one) for name, one in done.items()}
    records = [
        {"pairs": str(one.pairs.file), **record}
        for one in done.values()
        for record in table.as_records(one)
    ]
    files.write(content if len(done) > 1 else content.popitem()[1], records)
    if flags.report:
        from face_eval.verification.report import as_html

        with staged(flags.report, flags.force) as new:
            new.write_text(as_html(list(done.values()), flags.images), "utf-8", errors="replace")
