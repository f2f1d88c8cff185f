"""Each formula once, over NumPy arrays (on stock Caffe) or tensors (on the engine)."""

from typing import Any

Array = Any  # What array-api-compat accepts; there is no common type to name.
