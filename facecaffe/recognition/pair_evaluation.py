"""The work of lfw_eval and cfp_eval: get the features, score the pairs, and write the files."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

from face_eval.embeddings import require_same_columns
from face_eval.fusion import parse
from face_eval.protocols.cfp import PROTOCOLS, read_cfp
from face_eval.result_files import ResultFiles
from face_eval.sources import load_models, split_into_models
from face_eval.verification import results
from face_eval.verification.given_pairs import load_pairs
from face_eval.verification.pairs import Pairs
from face_eval.verification.results import CfpScores, VerificationScores
from face_eval.verification.rows import Choices, Evaluation
from face_io.calls import option
from face_io.errors import ArgumentError
from face_io.features import Features
from face_io.provenance.overlap import Overlaps
from face_io.writing.ownership import check_free_for_text
from face_io.writing.staging import staged
from facecaffe.recognition.choice import ModelChoice


@dataclass(frozen=True)
class PairEvaluation:
    """Everything but the pairs. The fields are lfw_eval's options, or are made from them.

    `model`, if there is one, is run on `images` or on those that the pairs' file holds. It comes
    after the models in `features`.
    """

    features: Any
    fit_on: Any
    model: ModelChoice | None
    images: Path | None
    choices: Choices
    details: bool
    show_folds: bool
    allow_overlap: bool
    json: Path | None
    csv: Path | None
    report: Path | None
    force: bool

    def score_pairs(self, pairs: Any) -> VerificationScores:
        """`pairs` is a pairs file, or rows in memory."""
        return self._score({"pairs": pairs})["pairs"]

    def score_cfp(self, protocol: Any) -> CfpScores:
        """`protocol` is CFP's folder, or a mapping with the pairs of "FF" and "FP"."""
        if isinstance(protocol, Path):
            protocol = read_cfp(protocol)
        if not isinstance(protocol, Mapping) or set(protocol) != set(PROTOCOLS):
            raise ArgumentError(
                f"{option('protocol')} must be CFP's Protocol folder, or a dict of pairs with the "
                "keys 'FF' and 'FP'. lfw_eval scores one list of pairs."
            )
        scores = self._score({name: protocol[name] for name in PROTOCOLS})
        frontal = scores["FF"]
        profile = scores["FP"]
        notes = list(dict.fromkeys([*frontal.notes, *profile.notes]))
        return CfpScores(profile.accuracy, frontal.accuracy, frontal, profile, notes)

    def _score(self, given_pairs: Mapping[str, Any]) -> dict[str, VerificationScores]:
        # Whatever can be refused is refused before the model runs.
        overlaps = Overlaps(self.allow_overlap)
        files = ResultFiles(self.json, self.csv, self.force, overlaps)
        if self.report:
            check_free_for_text(self.report, self.force)
        for text in self.choices.expressions:
            parse(text)
        scored_models = split_into_models(self.features, "features")
        for scored, fitted in zip(scored_models, split_into_models(self.fit_on, "fit_on")):
            require_same_columns(features=scored, fit_on=fitted)
        models = load_models(self.features, "features")
        fit_on = load_models(self.fit_on, "fit_on")
        protocols = {}
        for name, given in given_pairs.items():
            protocols[name] = load_pairs(given, models, runs_a_model=self.model is not None)

        extracted, notes = self._extract(list(protocols.values()))
        evaluations = {}
        for name, pairs in protocols.items():
            evaluation = Evaluation(pairs, self.choices, notes=list(notes), overlaps=overlaps)
            evaluations[name] = evaluation.run(models + extracted, fit_on)
        # Only now are the overlaps of all the protocols known.
        scores = {
            name: results.scores_of(evaluation, self.details, self.show_folds)
            for name, evaluation in evaluations.items()
        }

        if files.are_wanted:
            _write_figures(scores, files, overlaps)
        if self.report:
            self._write_report(self.report, list(scores.values()))
        return scores

    def _extract(self, protocols: Sequence[Pairs]) -> tuple[list[Features], list[str]]:
        """The features of the model, if there is one, and notes on how they were made."""
        if self.model is None:
            return [], []
        # This import brings in Caffe, which stored features do not need.
        from facecaffe.recognition.extraction import extract_for_pairs, extract_packed
        from facecaffe.recognition.runner import FeatureModel

        if self.images is None:
            [pairs] = protocols
            features, notes = extract_packed(FeatureModel(self.model), pairs)
        else:
            features, notes = extract_for_pairs(self.model, self.images, protocols)
        return [features], list(notes)

    def _write_report(self, path: Path, scores: Sequence[VerificationScores]) -> None:
        from face_eval.verification.report import as_html  # Matplotlib is slow to import.

        with staged(path, self.force) as new:
            new.write_text(as_html(scores, self.images), "utf-8", errors="replace")


def _write_figures(
    protocols: Mapping[str, VerificationScores], files: ResultFiles, overlaps: Overlaps
) -> None:
    """Write the JSON and CSV files. With several protocols, the JSON has a key for each."""
    content = {}
    records = []
    for name, scores in protocols.items():
        content[name] = overlaps.marked(results.as_json(scores))
        source = scores.pairs.file or name
        records += [{"pairs": str(source), **record} for record in results.as_records(scores)]
    if len(content) == 1:
        (content,) = content.values()
    files.write(content, records)
