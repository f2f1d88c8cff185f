"""Each formula once, over NumPy arrays (on stock Caffe) or tensors (on the engine).

`xp` is the library that an array belongs to. M is the size of the batch and D that of a feature.
`d_x` is the loss's gradient for x. Nothing here branches on an array's values, since reading one
makes a GPU wait; a mask of truth values multiplies instead.
"""

from typing import Any

Array = Any  # What array-api-compat accepts; there is no common type to name.
