"""What quantising takes and gives. It stands apart so that it can be imported without onnx."""

from __future__ import annotations

from facecaffe.nets.onnx_export.result import Int8Record

__all__ = ["FEWEST_FACES", "MOST_FACES", "Int8Record"]

FEWEST_FACES = 32
MOST_FACES = 320  # No more are used, so a caller need not read more.
