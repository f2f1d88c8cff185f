"""Faces that are green blocks with a red forehead, and a detector for them with YuNet's faults."""

import cmath
import math

import numpy as np

from data_prep.detection.faces import FoundFace
from face_io.pixels.opencv import cv2
from face_io.placing import geometry
from face_io.placing.geometry import Similarity

_BLOCK = np.zeros((190, 190, 3), np.uint8)
_BLOCK[..., 0] = np.kron(np.random.default_rng(0).integers(0, 2, (19, 19)), np.ones((10, 10))) * 255
_BLOCK[..., 1] = 255
_BLOCK[:40, :, 2] = 255


def points_of(centre, side, roll=0):
    factor = cmath.rect(side / geometry.BOX_SIDE, math.radians(roll))
    return geometry.as_pairs(centre + factor * (geometry.TEMPLATE - geometry.BOX_CENTRE))


def scene(size, *faces):
    """A black picture with each face, which is a centre (x + iy), a side, and perhaps a roll."""
    image = np.zeros((*size, 3), np.uint8)
    for centre, side, *roll in faces:
        factor = cmath.rect(len(_BLOCK) / side, -math.radians(sum(roll)))
        to_block = Similarity(factor, geometry.middle_of(_BLOCK.shape) - factor * centre)
        image |= geometry.warp(_BLOCK, to_block, size)
    return image


class BlockDetector:
    """It misses small, huge and sideways faces, and sees only part of a roll. One that is upside
    down it takes for an upright one, less surely. `sizes` has those of the images that it saw."""

    description = "blocks"

    def __init__(self):
        self.sizes = []

    def detect(self, image):
        self.sizes.append(image.shape[:2])
        _, labels, stats, centres = cv2.connectedComponentsWithStats(np.uint8(image[..., 1] > 127))
        rows, columns = np.nonzero(image[..., 2] > 127)
        faces = []
        for label in range(1, len(stats)):
            side = math.sqrt(stats[label, cv2.CC_STAT_AREA])
            forehead = (columns + 1j * rows)[labels[rows, columns] == label]
            if not (12 <= side <= 400 and len(forehead)):
                continue
            centre = complex(*centres[label])
            roll = math.degrees(cmath.phase((forehead.mean() - centre) * 1j))
            box = np.array([*(centres[label] - (side - 1) / 2), side, side])
            if abs(roll) < 50:
                faces.append(FoundFace(box, points_of(centre, side, 0.65 * roll), 0.93))
            elif abs(roll) > 130:
                faces.append(FoundFace(box, points_of(centre, side), 0.89))
        return faces
