"""What quantising did to a net. It stands apart so that it can be imported without onnx."""

from __future__ import annotations

from dataclasses import dataclass

FEWEST_FACES = 32
MOST_FACES = 320  # More would be no better, so a caller need not read more.


@dataclass(frozen=True)
class Int8Record:
    """Which layers run in int8, and how closely the net then agrees with float32.

    Attributes:
        int8_layers: The convolutions and inner products that run in int8.
        float_layers: Those that stay in float32, with the most sensitive first.
        mean_cosine: The mean cosine with float32's output. Of several outputs, the worst counts.
        least_cosine: The least cosine of any face.
        calibration_faces: The number of faces on which ranges and sensitivities were measured.
        held_out_faces: The number of other faces, on which the cosines were.
    """

    int8_layers: tuple[str, ...]
    float_layers: tuple[str, ...]
    mean_cosine: float
    least_cosine: float
    calibration_faces: int
    held_out_faces: int
