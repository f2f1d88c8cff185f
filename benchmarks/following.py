"""Measures how well align_faces keeps to a video's subject, on videos made up of photos' features.

    facecaffe extract_features --images lfw/aligned --out lfw.h5
    python -m benchmarks.following lfw.h5

Each person with ten photos or more is the subject of one video. It has a frame for each of ten of
those, in half of which a bystander is foremost too, and ten frames of other people alone. Photos
differ more than the frames of one recording do, so real videos should lose fewer of the subject's.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from data_prep.alignment.following import SAME_PERSON, follow
from face_eval.scorers.base import unit_rows
from face_io.features import read_features
from face_io.lists.listing import indices_by_label, person_of

FRAMES = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path, help="MobileFaceNet's, of a folder per person")
    stored = read_features(parser.parse_args().features)
    features = unit_rows(stored.features)
    _, labels = np.unique(list(map(person_of, stored.paths)), return_inverse=True)
    subjects = [own for own in indices_by_label(labels) if len(own) >= FRAMES]

    random = np.random.default_rng(0)
    kept = 0
    wrong = 0
    for own in subjects:
        label = labels[own[0]]
        subject = random.choice(own, FRAMES, replace=False)
        others = random.choice(np.flatnonzero(labels != label), 2 * FRAMES, replace=False)
        frames = [[other] for other in others[:FRAMES]]
        for number, (face, bystander) in enumerate(zip(subject, others[FRAMES:])):
            frames.append([bystander, face] if number % 2 else [face, bystander])
        chosen = follow([features[frame] for frame in frames], [1] * len(frames))
        taken = [labels[frame[index]] for frame, index in zip(frames, chosen) if index is not None]
        kept += taken.count(label)
        wrong += len(taken) - taken.count(label)

    print(f"{len(subjects):,} videos, at a cosine of {SAME_PERSON}")
    print(f"The subject's faces kept: {kept / (FRAMES * len(subjects)):.1%}")
    print(f"Other people's faces taken: {wrong:,} of {2 * FRAMES * len(subjects):,}")


if __name__ == "__main__":
    main()
