"""Detection and alignment with facenet-pytorch's MTCNN, in batches. Arguments: ROOT OUT."""

from __future__ import annotations

import sys
from pathlib import Path

import cv2
import numpy as np
from facenet_pytorch import MTCNN

TEMPLATE = np.array([[30.3, 51.7], [65.5, 51.5], [48.0, 71.7], [33.5, 92.4], [62.7, 92.2]])


def main() -> None:
    root, out = map(Path, sys.argv[1:])
    detector = MTCNN(min_face_size=20, thresholds=[0.6, 0.7, 0.7], factor=0.709)
    files = sorted(root.glob("*/*"))
    out.mkdir()
    for start in range(0, len(files), 16):
        photos = np.stack([np.asarray(cv2.imread(str(file))) for file in files[start : start + 16]])
        _, _, found = detector.detect(photos[..., ::-1], landmarks=True)
        for number, (photo, faces) in enumerate(zip(photos, found), start):
            if faces is not None:
                warp, _ = cv2.estimateAffinePartial2D(
                    faces[0].astype(float), TEMPLATE, method=cv2.LMEDS
                )
                cv2.imwrite(str(out / f"{number}.jpg"), cv2.warpAffine(photo, warp, (96, 112)))


if __name__ == "__main__":
    main()
