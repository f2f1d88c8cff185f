"""The work of the energy command: read a model's classifiers, and run it on some pairs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from face_eval import energy
from face_eval.result_files import ResultFiles
from face_eval.verification.given_pairs import load_pairs
from face_io.provenance.overlap import Overlaps
from face_io.writing.figures import save_figure
from face_io.writing.ownership import check_free
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import extract_packed, extract_with, locate_pairs
from facecaffe.recognition.runner import FeatureModel


@dataclass(frozen=True)
class EnergyJob:
    """The fields are the options of `facecaffe.energy`."""

    model: ModelChoice
    out: Path
    heads: Sequence[str]
    pairs: Any
    images: Path | None
    keep: Sequence[int]
    allow_overlap: bool
    json: Path | None
    csv: Path | None
    force: bool

    def run(self) -> energy.EnergyProfile:
        overlaps = Overlaps(self.allow_overlap)
        files = ResultFiles(self.json, self.csv, self.force, overlaps)
        check_free(self.out, self.force)
        model = FeatureModel(self.model)
        heads = model.heads(self.heads)

        accuracies = []
        notes: list[str] = []
        if self.pairs is not None:
            pairs = load_pairs(self.pairs, [], runs_a_model=True)
            if self.images is None:
                features, notes = extract_packed(model, pairs)
            else:
                paths = locate_pairs(self.images, [pairs])
                features, notes = extract_with(model, self.images, paths)
            identity_head = next(iter(heads.values()))
            accuracies = energy.accuracies(features, pairs, identity_head, self.keep, overlaps)

        energies = {name: energy.energy_of(head) for name, head in heads.items()}
        profile = energy.EnergyProfile(
            self.out, list(heads), energies, accuracies, [*overlaps.lines(), *notes]
        )
        save_figure(energy.draw(profile), self.out, self.force)
        files.write(overlaps.marked(energy.as_json(profile)), profile.rows())
        return profile
